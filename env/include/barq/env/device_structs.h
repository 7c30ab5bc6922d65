// The structs that env/market.cl and the host exchange. Both C++ and OpenCL C include this file.

#ifdef __OPENCL_VERSION__
#define BARQ_ZERO
typedef struct DeviceBar MarketBar;
typedef struct DeviceRules MarketRules;
typedef struct DeviceMarketState MarketState;
#else
#pragma once
#define BARQ_ZERO = 0
namespace barq::env {
#endif

// One bar. Differences are taken in double on the host, so fp32 loses nothing to the price level.
struct DeviceBar {
  float close BARQ_ZERO;
  float close_rest BARQ_ZERO;  // what rounding `close` to a float left out
  float gap BARQ_ZERO;         // open - the close before
  float body BARQ_ZERO;        // close - open
  float low BARQ_ZERO;         // low - open
  float high BARQ_ZERO;        // high - open
  float spread_points BARQ_ZERO;
  float nights BARQ_ZERO;  // times Market::swap_scale()
  float atr BARQ_ZERO;
  float reward_scale BARQ_ZERO;
  float money BARQ_ZERO;  // a unit of the account's currency in the quote currency, at the open
};

// One agent's bars and rules. Money is per unit traded.
struct DeviceRules {
  int table BARQ_ZERO;      // where bar 0 lies in the buffer of bars
  int first_bar BARQ_ZERO;  // decisions are taken on first_bar <= bar < last_bar
  int last_bar BARQ_ZERO;
  int long_only BARQ_ZERO;
  int candle BARQ_ZERO;
  float right BARQ_ZERO;
  float wrong BARQ_ZERO;
  float flat BARQ_ZERO;
  float point BARQ_ZERO;  // spread = max(spread_points * point, min_spread)
  float min_spread BARQ_ZERO;
  float slippage BARQ_ZERO;
  float commission_rate BARQ_ZERO;
  float commission BARQ_ZERO;
  float swap_long BARQ_ZERO;
  float swap_short BARQ_ZERO;
  float cash BARQ_ZERO;
  float fraction BARQ_ZERO;  // one of these two is 0
  float units BARQ_ZERO;
  float leverage BARQ_ZERO;     // 0 when unset
  float floor_share BARQ_ZERO;  // ruin is equity at or below this share of the position's value at entry
  float stop BARQ_ZERO;         // distance = stop + stop_atr * atr; both 0 when unset
  float stop_atr BARQ_ZERO;
  float target BARQ_ZERO;
  float target_atr BARQ_ZERO;
};

// One market being stepped.
struct DeviceMarketState {
  int bar BARQ_ZERO;       // whose close the next decision sees
  int position BARQ_ZERO;  // MARKET_BUY, MARKET_SELL or MARKET_FLAT
  float balance BARQ_ZERO;
  float units BARQ_ZERO;
  float entry BARQ_ZERO;  // the entry price is entry + entry_rest
  float entry_rest BARQ_ZERO;
  float stop BARQ_ZERO;
  float target BARQ_ZERO;
};

#undef BARQ_ZERO
#ifndef __OPENCL_VERSION__
}  // namespace barq::env
#endif
