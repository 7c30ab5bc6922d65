#pragma once

// The part of MQL5 that an exported Expert Advisor uses, with the reference's signatures. Whatever needs a terminal
// goes on by name to tests/python/terminal.py.

#include <string>
#include <type_traits>

using string = std::string;
using datetime = long;
using uchar = unsigned char;
using uint = unsigned int;
using ulong = unsigned long;

// The test sets an input through its symbol.
#define input

struct Request {
  const char* function;
  const char* text;
  double numbers[4];
  const void* arrays[4];
};

extern "C" {
double (*terminal)(const Request*);
double _Point;
int _Digits;
int OnInit();
void OnDeinit(int reason);
void OnTick();
}

inline double Ask(const Request& request) { return terminal(&request); }
inline string _Symbol = "CHART";

enum ENUM_TIMEFRAMES { PERIOD_M1 = 1, PERIOD_M15 = 15, PERIOD_H1 = 16385, PERIOD_H4 = 16388, PERIOD_D1 = 16408 };
ENUM_TIMEFRAMES _Period;

enum { INVALID_HANDLE = -1, INIT_SUCCEEDED = 0, INIT_FAILED = 1 };
enum ENUM_POSITION_TYPE { POSITION_TYPE_BUY, POSITION_TYPE_SELL };
enum ENUM_ACCOUNT_MARGIN_MODE { ACCOUNT_MARGIN_MODE_RETAIL_HEDGING = 2 };
enum ENUM_ONNX_FLAGS { ONNX_NO_CONVERSION = 1, ONNX_USE_CPU_ONLY = 2 };
inline constexpr uint TRADE_RETCODE_PLACED = 10008, TRADE_RETCODE_DONE = 10009, TRADE_RETCODE_DONE_PARTIAL = 10010,
                      TRADE_RETCODE_TIMEOUT = 10012;

// Each kind of property is a type of its own, so that asking the wrong function does not compile.
#define PROPERTIES(kind) \
  struct kind {          \
    const char* name;    \
  };                     \
  inline constexpr kind
#define NAMED(name) \
  name { #name }
PROPERTIES(ENUM_SYMBOL_INFO_DOUBLE)
NAMED(SYMBOL_BID), NAMED(SYMBOL_ASK), NAMED(SYMBOL_TRADE_TICK_SIZE), NAMED(SYMBOL_TRADE_TICK_VALUE),
    NAMED(SYMBOL_TRADE_CONTRACT_SIZE), NAMED(SYMBOL_VOLUME_MIN), NAMED(SYMBOL_VOLUME_MAX), NAMED(SYMBOL_VOLUME_STEP);
PROPERTIES(ENUM_SYMBOL_INFO_INTEGER) NAMED(SYMBOL_TRADE_STOPS_LEVEL);
PROPERTIES(ENUM_SERIES_INFO_INTEGER) NAMED(SERIES_SYNCHRONIZED);
PROPERTIES(ENUM_ACCOUNT_INFO_DOUBLE) NAMED(ACCOUNT_EQUITY);
PROPERTIES(ENUM_ACCOUNT_INFO_INTEGER) NAMED(ACCOUNT_LOGIN), NAMED(ACCOUNT_MARGIN_MODE);
PROPERTIES(ENUM_POSITION_PROPERTY_DOUBLE) NAMED(POSITION_PRICE_OPEN), NAMED(POSITION_SL), NAMED(POSITION_TP);
PROPERTIES(ENUM_POSITION_PROPERTY_INTEGER) NAMED(POSITION_TYPE), NAMED(POSITION_MAGIC);
PROPERTIES(ENUM_POSITION_PROPERTY_STRING) NAMED(POSITION_SYMBOL);

inline double SymbolInfoDouble(string, ENUM_SYMBOL_INFO_DOUBLE id) { return Ask({"info", id.name}); }
inline long SymbolInfoInteger(string, ENUM_SYMBOL_INFO_INTEGER id) { return long(Ask({"info", id.name})); }
inline long SeriesInfoInteger(string, ENUM_TIMEFRAMES, ENUM_SERIES_INFO_INTEGER id) {
  return long(Ask({"info", id.name}));
}
inline double AccountInfoDouble(ENUM_ACCOUNT_INFO_DOUBLE id) { return Ask({"info", id.name}); }
inline long AccountInfoInteger(ENUM_ACCOUNT_INFO_INTEGER id) { return long(Ask({"info", id.name})); }

inline int PositionsTotal() { return int(Ask({"PositionsTotal"})); }
inline ulong PositionGetTicket(int index) { return ulong(Ask({"PositionGetTicket", nullptr, {double(index)}})); }
inline double PositionGetDouble(ENUM_POSITION_PROPERTY_DOUBLE id) { return Ask({"position", id.name}); }
inline long PositionGetInteger(ENUM_POSITION_PROPERTY_INTEGER id) { return long(Ask({"position", id.name})); }
inline string PositionGetString(ENUM_POSITION_PROPERTY_STRING id) {
  return Ask({"position", id.name}) != 0 ? _Symbol : "OTHER";
}

struct MqlRates {
  datetime time;
  double open, high, low, close;
  long tick_volume;
  int spread;
  long real_volume;
};

inline datetime TimeCurrent() { return datetime(Ask({"TimeCurrent"})); }
inline int Bars(string, ENUM_TIMEFRAMES) { return int(Ask({"Bars"})); }
inline datetime iTime(string, ENUM_TIMEFRAMES, int shift) { return datetime(Ask({"iTime", nullptr, {double(shift)}})); }
template <int size>
int CopyRates(string, ENUM_TIMEFRAMES, int start_pos, int count, MqlRates (&rates)[size]) {
  return int(Ask({"CopyRates", nullptr, {double(start_pos), double(count), size}, {rates}}));
}

inline bool GlobalVariableCheck(string name) { return Ask({"GlobalVariableCheck", name.c_str()}) != 0; }
inline double GlobalVariableGet(string name) { return Ask({"GlobalVariableGet", name.c_str()}); }
inline datetime GlobalVariableSet(string name, double value) {
  return datetime(Ask({"GlobalVariableSet", name.c_str(), {value}}));
}
inline void GlobalVariablesFlush() { Ask({"GlobalVariablesFlush"}); }

/// What `#resource` declares.
struct Resource {
  const char* file;
};

inline long OnnxCreateFromBuffer(Resource buffer, ulong) { return long(Ask({"OnnxCreateFromBuffer", buffer.file})); }
inline bool OnnxRelease(long) { return Ask({"OnnxRelease"}) != 0; }
inline bool OnnxSetInputShape(long, long index, const ulong (&shape)[1]) {
  return Ask({"set_shape", "input", {double(index), double(shape[0])}}) != 0;
}
inline bool OnnxSetOutputShape(long, long index, const ulong (&shape)[1]) {
  return Ask({"set_shape", "output", {double(index), double(shape[0])}}) != 0;
}
template <int... sizes>
bool OnnxRun(long, ulong, double (&... arrays)[sizes]) {
  return Ask({"OnnxRun", nullptr, {sizes...}, {arrays...}}) != 0;
}
inline int GetLastError() { return int(Ask({"GetLastError"})); }

template <typename A, typename B>
std::common_type_t<A, B> MathMin(A a, B b) {
  return a < b ? a : b;
}
template <typename A, typename B>
std::common_type_t<A, B> MathMax(A a, B b) {
  return a > b ? a : b;
}
inline double MathAbs(double x) { return __builtin_fabs(x); }
inline double MathCeil(double x) { return __builtin_ceil(x); }
inline double MathFloor(double x) { return __builtin_floor(x); }
inline double MathRound(double x) { return __builtin_round(x); }
inline double MathLog(double x) { return __builtin_log(x); }
inline double MathSqrt(double x) { return __builtin_sqrt(x); }
inline double MathPow(double base, double exponent) { return __builtin_pow(base, exponent); }
inline bool MathIsValidNumber(double x) { return __builtin_isfinite(x); }
inline double NormalizeDouble(double x, int digits) { return MathRound(x * MathPow(10, digits)) / MathPow(10, digits); }
template <typename Struct>
void ZeroMemory(Struct& variable) {
  variable = {};
}

inline string IntegerToString(long number) { return std::to_string(number); }
inline string DoubleToString(double value, int) { return std::to_string(value); }
inline string TimeToString(datetime time) { return std::to_string(time); }

inline string Text(const string& text) { return text; }
inline string Text(uint number) { return std::to_string(number); }
template <typename... Parts>
void Print(const Parts&... parts) {
  Ask({"Print", (Text(parts) + ...).c_str()});
}
template <typename... Parts>
void Alert(const Parts&... parts) {
  Print(parts...);
}
