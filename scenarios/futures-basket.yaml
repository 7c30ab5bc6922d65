# Daily futures in one account. The prices must be adjusted for rolls by ratio, so that they stay above 0.
#
#   barq run futures-basket --data futures/ --out runs/futures
data:
  files: [futures/*.csv]
market:
  cash: 100000
  size: {volatility: 0.1}      # a yearly target for the whole account
  commission: {rate: 0.0002}   # on each side, for the spread too; adjusted prices allow no cost in points
