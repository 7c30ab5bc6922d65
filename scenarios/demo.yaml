# A made-up market with a known edge. A regime that lasts about 40 bars shows in the candles' shadows and drifts the
# price by 2.5 basis points a bar, while each side of a trade costs 5. Only an agent that looks past the next bar trades.
#
#   barq run demo --out runs/demo
data:
  synthetic: {kind: toll, bars: 30000}
seeds: 2
features: {window: 16}
training: {updates: 1000}
