# The classic MetaTrader set-up: convolutions and wide dense layers read 20 hourly bars, and the agent is paid for
# calling the next candle. That reward knows no costs, but the held-out result is counted with them.
#   barq run metatrader --data EURUSD_H1.csv --out runs/classic
data:
  file: EURUSD_H1.csv
features:
  window: 20
  set: [candle, volume, clock, rsi, cci, atr, macd]
market:           # as in eurusd-h1.yaml
  size: {lots: 0.1}
  contract_size: 100000
  min_spread: 0.00002
  commission: {per_lot: 3.5}
  swap: {long: -7, short: 2}
reward: {kind: candle}
agent:
  forecast: false # the network reads the bars itself
  atoms: 15       # 5 basis points apart
  vmin: -35
  vmax: 35
  gamma: 0.5      # a longer horizon would carry the returns past so narrow a support
  choice: mode
network:
  layers:
    - conv: {width: 16, kernel: 3}
    - leaky_relu
    - conv: {width: 16, kernel: 3}
    - leaky_relu
    - conv: {width: 16, kernel: 3, stride: 2}
    - leaky_relu
    - flatten
    - dense: 1000
    - tanh
    - dense: 1000
    - tanh
  head_width: 1000  # the third dense layer, which also reads the position
training:
  learning_rate: 0.0003
