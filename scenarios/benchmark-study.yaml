# The benchmark study: 64 trials x 4 seeds x 3,000 updates of the attention reference network. It is meant for a GPU.
#
#   barq tune benchmark-study --data EURUSD_H1.csv --out runs/study
data:
  file: EURUSD_H1.csv
market:
  size: {lots: 0.1}
  contract_size: 100000
  min_spread: 0.00002
  commission: {per_lot: 3.5}
  swap: {long: -7, short: 2}
seeds: 4
features: {window: 32, set: [candle, volume, clock, rsi, cci, atr, macd]}
agent: {forecast: false, atoms: 51, double_q: true, all_actions: false, replay: {capacity: 100000}}
network: {encoder: attention, width: 64, heads: 4, blocks: 2, head_width: 128}
training: {updates: 3000, batch: 128, envs: 16, optimizer: adamw, clip_norm: 10, validate_every: 250}
tune:
  method: grid
  space:
    agent.gamma: [0, 0.5, 0.9, 0.99]
    agent.vmin: [-100, -250]
    agent.vmax: [100, 250]
    training.learning_rate: {min: 0.0001, max: 0.003, log: true, steps: 4}
