# EURUSD hourly bars from MetaTrader 5, with the costs of a typical raw-spread account.
#
#   barq run eurusd-h1 --data EURUSD_H1.csv --out runs/eurusd
data:
  file: EURUSD_H1.csv
market:
  cash: 10000
  size: {lots: 0.1}
  contract_size: 100000
  spread: auto                 # the file's column, which holds each bar's narrowest spread
  min_spread: 0.00002
  commission: {per_lot: 3.5}   # on each side
  swap: {long: -7, short: 2}   # money per lot and night; take yours from the symbol's specification
