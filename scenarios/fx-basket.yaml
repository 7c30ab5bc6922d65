# Currency pairs in one USD account, with the costs of a typical raw-spread broker. Name each file like EURJPY_H4.csv.
#
#   barq run fx-basket --data fx/ --out runs/fx
data:
  files: [fx/*.csv]
market:
  currency: USD                  # a cross such as EURJPY needs USDJPY, traded or under `rates`
  cash: 100000
  size: {volatility: 0.1}        # a yearly target for the whole account
  commission: {rate: 0.00006}    # on each side; it stands for the spread too, where the files have none
  swap: {long: -1, short: -1, unit: percent}  # the broker's mark-up; interest differences are left out
  leverage: 30
  # symbols:                     # any of these keys, for one symbol
  #   XAUUSD_H4: {contract_size: 100, lot_step: 0.01, swap: {long: -35, short: 20, unit: points}}
