// The symbols that one agent learns from. Their bars are numbered end to end, so a bar names its symbol too.

#include "common/random.cl"
#include "env/market.cl"

typedef struct {
  global const MarketRules* rules;  // [count], in rising order of first_bar
  global const int* starts;         // [count]: the bars to start on in this symbol and the earlier ones
  int count;
} Pool;

global const MarketRules* rules_at(const Pool pool, int bar) {
  int low = 0;
  for (int high = pool.count - 1; low < high;) {
    const int middle = (low + high + 1) / 2;
    if (pool.rules[middle].first_bar <= bar) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return pool.rules + low;
}

// Every training bar of every symbol is as likely.
MarketState start_episode(const Pool pool, uint word) {
  const int start = (int)random_below(word, pool.starts[pool.count - 1]);
  int low = 0;
  for (int high = pool.count - 1; low < high;) {
    const int middle = (low + high) / 2;
    if (start < pool.starts[middle]) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return market_start(pool.rules + low, pool.rules[low].last_bar - (pool.starts[low] - start));
}
