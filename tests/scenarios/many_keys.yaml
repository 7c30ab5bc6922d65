# Every form that a value can take; also a seed for the fuzzer.
seed: 18446744073709551615
data: {file: ../bars of 2024.csv}
split:
  validation: 2023-03-01
  test: 2024.03.01
  walk_forward: {train: 1y, anchored: true}
features: {window: &twenty 20, set: [candle, atr], extra: ["yes", "a: b"]}
market:
  size: {lots: 0.1}
  swap: {long: -7, short: +2, rollover: "22:00", triple: friday}
  leverage: 30
  stop_loss: {atr: 2}
  take_profit: 0.005
agent:
  vmin: -10
  vmax: auto
  target: {tau: 0.01}
  replay: {capacity: 200_000}
network:
  encoder: layers
  layers:
    - conv: {width: 16, kernel: 3}
    - residual: [layer_norm, {dense: 16}, relu]
    - max_pool: 2
    - flatten
  head_width: [64, 32]
training: {learning_rate: 1.0e-5, batch: *twenty, schedule: {kind: cosine}}
tune:
  space:
    agent.gamma: [0, 0.90]
    training.learning_rate: {min: 0.0001, max: 0.003, log: true, steps: 3}
    market.size: [{units: 1}, {lots: 2}]
    agent.replay: [{prioritised: true}, {capacity: 5000}]
