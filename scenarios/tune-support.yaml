# Searches Vmin, Vmax, N and gamma on EURUSD hourly bars. Returns are in basis points: an hour moves about 10, and a
# discounted sum about 10 / sqrt(1 - gamma^2). Halving trains the 36 trials briefly and only the best 4 in full.
#
#   barq tune tune-support --data EURUSD_H1.csv --out runs/tuned
data:
  file: EURUSD_H1.csv
market:
  size: {lots: 0.1}
  contract_size: 100000
  min_spread: 0.00002
  commission: {per_lot: 3.5}
  swap: {long: -7, short: 2}
seeds: 3
features: {window: 16}
tune:
  method: halving
  space:
    agent.vmin: [-50, -100, -200]
    agent.vmax: [50, 100, 200]
    agent.atoms: [21, 51]
    agent.gamma: [0.5, 0.9]
