// The market in fp32, as functions for an agent's own kernels. barq::env::Account is its twin in double precision, and
// barq/env/device_market.hpp uploads its bars and rules.
//
// `bars` is always the whole of DeviceMarkets::bars(), and `bar` an index into the agent's own bars.

#include "barq/env/device_structs.h"

#define MARKET_BUY 0
#define MARKET_SELL 1
#define MARKET_FLAT 2
#define MARKET_OPEN_PROFIT_LIMIT 4.0f

// Prices lie on a grid, so a bar often ends exactly on a stop. Rounding must not decide that it fell short.
#define MARKET_TOUCH (1.0f - 2e-6f)

typedef struct {
  float reward;
  int terminated;  // ruin
  int truncated;   // the state has reached last_bar
} MarketStep;

float market_direction(int position) { return (float)((position == MARKET_BUY) - (position == MARKET_SELL)); }

int market_allowed(global const MarketRules* rules, int action) {
  return rules->long_only && action == MARKET_SELL ? MARKET_FLAT : action;
}

float market_spread(global const MarketRules* rules, global const MarketBar* bar) {
  return fmax(bar->spread_points * rules->point, rules->min_spread);
}

float market_commission(global const MarketRules* rules, global const MarketBar* bar, float price) {
  const float fixed = rules->commission * bar->money;
  return rules->commission_rate * price + fixed;
}

// What closing costs per unit beyond `quote`, which is the bid for a long and the ask for a short.
float market_exit_cost(global const MarketRules* rules, global const MarketBar* bar, int position, float quote) {
  return rules->slippage + market_commission(rules, bar, quote - market_direction(position) * rules->slippage);
}

// The entry price minus the open.
float market_entry_offset(global const MarketRules* rules, int position, float spread) {
  return position == MARKET_BUY ? spread + rules->slippage : -rules->slippage;
}

// The change in a position's worth per unit from the close of `now` to the next open, without swap.
float market_gap_gain(global const MarketRules* rules, global const MarketBar* now, int position) {
  const float widening = market_spread(rules, now + 1) - market_spread(rules, now);
  return position == MARKET_BUY ? now[1].gap : -now[1].gap - widening;
}

float market_swap(global const MarketRules* rules, global const MarketBar* next, int position) {
  return next->nights * (position == MARKET_BUY ? rules->swap_long : rules->swap_short);
}

// The open position's profit per unit at the close of `now`.
float market_gain(global const MarketRules* rules, global const MarketBar* now, const MarketState* state) {
  const float rise = (now->close - state->entry) + (now->close_rest - state->entry_rest);
  return state->position == MARKET_BUY ? rise : -rise - market_spread(rules, now);
}

// `change` is the step's profit per unit.
float market_reward_of(global const MarketRules* rules, global const MarketBar* now, int action, float change) {
  if (!rules->candle) return change * now->reward_scale;
  const float body = now[1].body;
  const float sided = market_direction(action) * body > 0.0f ? rules->right : rules->wrong;
  return (action == MARKET_FLAT ? rules->flat : sided) * fabs(body) * now->reward_scale;
}

// A flat market with all its cash at `bar`, where first_bar <= bar < last_bar.
MarketState market_start(global const MarketRules* rules, int bar) {
  const MarketState state = {bar, MARKET_FLAT, rules->cash, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
  return state;
}

// What the network sees of the open position: its profit in stop distances, else in target distances, else 0.
float market_open_profit(global const MarketRules* rules, global const MarketBar* bars, const MarketState* state) {
  global const MarketBar* now = bars + rules->table + state->bar;
  const float stop = rules->stop + rules->stop_atr * now->atr;
  const float distance = stop > 0.0f ? stop : rules->target + rules->target_atr * now->atr;
  if (state->position == MARKET_FLAT || distance <= 0.0f) return 0.0f;
  return clamp(market_gain(rules, now, state) / distance, -MARKET_OPEN_PROFIT_LIMIT, MARKET_OPEN_PROFIT_LIMIT);
}

// The reward of market_step when no stop and no ruin intervenes. The next position is market_allowed(action).
float market_reward(global const MarketRules* rules, global const MarketBar* bars, int bar, int position, int action) {
  global const MarketBar* now = bars + rules->table + bar;
  global const MarketBar* next = now + 1;
  const float open = now->close + next->gap;
  const float spread = market_spread(rules, next);
  action = market_allowed(rules, action);

  float change = market_direction(action) * next->body;
  if (position != MARKET_FLAT) {
    change += market_gap_gain(rules, now, position) + market_swap(rules, next, position);
    if (action != position)
      change -= market_exit_cost(rules, next, position, position == MARKET_BUY ? open : open + spread);
  }
  if (action != position && action != MARKET_FLAT) {
    change -=
        spread + rules->slippage + market_commission(rules, next, open + market_entry_offset(rules, action, spread));
  }
  return market_reward_of(rules, now, action, change);
}

// The equity at or below which the open position ruins the account.
float market_floor(global const MarketRules* rules, const MarketState* state) {
  return rules->floor_share * state->units * (state->entry + state->entry_rest);
}

// Closes the position where its profit per unit is `gain`, and gives the cost per unit.
float market_leave(global const MarketRules* rules, global const MarketBar* bar, MarketState* state, float gain) {
  const float quote = state->entry + (state->entry_rest + market_direction(state->position) * gain);
  const float cost = market_exit_cost(rules, bar, state->position, quote);
  state->balance += state->units * (gain - cost);
  state->position = MARKET_FLAT;
  return cost;
}

// Opens a position at the open after `now`, and gives the commission per unit.
float market_enter(global const MarketRules* rules, global const MarketBar* now, MarketState* state, int side) {
  state->position = side;
  state->entry = now->close;
  state->entry_rest = now->close_rest + now[1].gap + market_entry_offset(rules, side, market_spread(rules, now + 1));
  const float price = state->entry + state->entry_rest;
  const float affordable = state->balance / price;
  state->units = rules->units + rules->fraction * affordable;
  if (rules->leverage > 0.0f) state->units = fmin(state->units, rules->leverage * affordable);

  const float stop = rules->stop + rules->stop_atr * now->atr;
  const float target = rules->target + rules->target_atr * now->atr;
  state->stop = stop > 0.0f ? stop : MAXFLOAT;
  state->target = target > 0.0f ? target : MAXFLOAT;

  const float commission = market_commission(rules, now + 1, price);
  state->balance -= state->units * commission;
  return commission;
}

// Carries the position through `bar`, at whose open its profit per unit is `gain`. Gives the change per unit.
float market_ride(global const MarketRules* rules, global const MarketBar* bar, MarketState* state, float gain,
                  int* ruined) {
  const int is_long = state->position == MARKET_BUY;
  const float worst = gain + (is_long ? bar->low : -bar->high);
  const float best = gain + (is_long ? bar->high : -bar->low);
  const float ruin = (market_floor(rules, state) - state->balance) / state->units;
  const float stop = fmax(-state->stop, ruin);

  float exit_gain;
  if (gain >= state->target * MARKET_TOUCH) {
    exit_gain = gain;
  } else if (worst <= stop * MARKET_TOUCH) {
    exit_gain = fmin(gain, stop);
    *ruined = exit_gain <= ruin;
  } else if (best >= state->target * MARKET_TOUCH) {
    exit_gain = state->target;
  } else {
    return is_long ? bar->body : -bar->body;
  }
  return exit_gain - gain - market_leave(rules, bar, state, exit_gain);
}

// Fills `action` at the next open and moves the state to that bar's close. Once it is terminated or truncated, the
// state may still be observed, but must be started again before the next step.
MarketStep market_step(global const MarketRules* rules, global const MarketBar* bars, MarketState* state, int action) {
  global const MarketBar* now = bars + rules->table + state->bar;
  global const MarketBar* next = now + 1;
  action = market_allowed(rules, action);

  float change = 0.0f;  // the step's profit per unit
  float gain = 0.0f;    // the position's profit per unit at the open
  int ruined = 0;
  if (state->position != MARKET_FLAT) {
    const float gap = market_gap_gain(rules, now, state->position);
    const float swap = market_swap(rules, next, state->position);
    gain = market_gain(rules, now, state) + gap;
    change = gap + swap;
    state->balance += state->units * swap;
    ruined = state->balance + state->units * gain <= market_floor(rules, state);
    if (ruined || action != state->position) change -= market_leave(rules, next, state, gain);
  }
  if (!ruined && state->position == MARKET_FLAT && action != MARKET_FLAT && state->balance > 0.0f) {
    gain = -market_spread(rules, next) - rules->slippage;
    change += gain - market_enter(rules, now, state, action);
  }
  if (state->position != MARKET_FLAT) change += market_ride(rules, next, state, gain, &ruined);
  ruined = ruined || (state->position == MARKET_FLAT && state->balance <= 0.0f);

  state->bar += 1;
  const MarketStep step = {market_reward_of(rules, now, action, change), ruined,
                           !ruined && state->bar >= rules->last_bar};
  return step;
}
