// An Expert Advisor from barq @VERSION@, for @PERIOD@ charts. See @NAME@.install.md.
// Verdict: @VERDICT@
// Only "edge" means that the agent passed barq's tests, and no verdict promises a profit.
#property description "A barq agent. It only logs its signals until AllowTrading is on."
#include <Trade/Trade.mqh>
#include "@NAME@.examples.mqh"
#resource "@NAME@.onnx" as uchar ModelFile[]

#define TRAINED_PERIOD PERIOD_@PERIOD@
#define BAR_COUNT @BARS@
#define BAR_COLUMNS 7
#define STATE_COUNT 5
#define DECISION_COUNT 5
#define PROBABILITY_COUNT @PROBABILITIES@
#define VOLATILITY_BARS @VOLATILITY_BARS@

enum SizeKind {
  SIZE_FRACTION,   // Value over equity
  SIZE_LOTS,       // Lots
  SIZE_UNITS,      // Units
  SIZE_VOLATILITY  // Yearly volatility
};

// The terminal shows each comment as the input's name. Distances are prices, not points.
input bool AllowTrading = false;  // AllowTrading: off only logs
input double ClockOffset = 0;  // ClockOffset: hours of the server ahead of the training bars
input int MagicNumber = @MAGIC@;  // MagicNumber
input SizeKind SizeRule = @SizeRule@;  // SizeRule
input double Size = @Size@;  // Size
input double ContractSize = @ContractSize@;  // ContractSize: units in the scenario's lot
input double MaxLeverage = @MaxLeverage@;  // MaxLeverage: 0 for no cap
input bool LongOnly = @LongOnly@;  // LongOnly
input double StopLoss = @StopLoss@;  // StopLoss: a price distance
input double StopLossAtr = @StopLossAtr@;  // StopLossAtr: in average true ranges
input double TakeProfit = @TakeProfit@;  // TakeProfit: a price distance
input double TakeProfitAtr = @TakeProfitAtr@;  // TakeProfitAtr: in average true ranges
input int MaxDeviation = 20;  // MaxDeviation: of a fill, in points
input bool UseRealVolume = false;  // UseRealVolume: off reads tick volume
input double FixedSpread = @FixedSpread@;  // FixedSpread: -1 reads each bar's own
input double MinSpread = @MinSpread@;  // MinSpread
input double Slippage = @Slippage@;  // Slippage
input double CommissionRate = @CommissionRate@;  // CommissionRate
input double CommissionPerLot = @CommissionPerLot@;  // CommissionPerLot

// The side is +1 long, -1 short or 0 flat. The levels are those that the broker holds, 0 for none.
struct Holding {
  int side;
  ulong ticket;
  double entry, stop, target;
};

CTrade Trader;
long Model = INVALID_HANDLE;
MqlRates Rates[BAR_COUNT], LongRates[VOLATILITY_BARS];
double ModelBars[BAR_COUNT * BAR_COLUMNS], ModelState[STATE_COUNT];
double Decision[DECISION_COUNT], Probabilities[PROBABILITY_COUNT];

Holding Paper;  // The position while trading is off.
Holding Seen;   // The position after the last tick, when SeenBar was the newest closed bar.
datetime SeenBar, DecidedBar, WarnedBar, NextTry;
int Wanted, RetrySeconds;
bool OrderDue, StopsDue;
double StopDistance, TargetDistance;  // From the entry price.

// ---- The model

bool LoadModel() {
  const ulong bars[] = {BAR_COUNT * BAR_COLUMNS};
  const ulong state[] = {STATE_COUNT};
  const ulong decision[] = {DECISION_COUNT};
  const ulong probabilities[] = {PROBABILITY_COUNT};
  Model = OnnxCreateFromBuffer(ModelFile, ONNX_USE_CPU_ONLY);
  return Model != INVALID_HANDLE && OnnxSetInputShape(Model, 0, bars) && OnnxSetInputShape(Model, 1, state) &&
         OnnxSetOutputShape(Model, 0, decision) && OnnxSetOutputShape(Model, 1, probabilities);
}

bool RunModel() { return OnnxRun(Model, ONNX_NO_CONVERSION, ModelBars, ModelState, Decision, Probabilities); }

bool IsNear(double value, double wanted, double room) {
  return MathIsValidNumber(value) && MathAbs(value - wanted) <= room;
}

bool AgreesWithExample(int example) {
  for (int i = 0; i < BAR_COUNT * BAR_COLUMNS; i++) ModelBars[i] = ExampleBars[example * BAR_COLUMNS + i];
  for (int i = 0; i < STATE_COUNT; i++) ModelState[i] = ExampleStates[example * STATE_COUNT + i];
  if (!RunModel()) return false;
  for (int i = 0; i < PROBABILITY_COUNT; i++) {
    if (!IsNear(Probabilities[i], ExampleProbabilities[example * PROBABILITY_COUNT + i], 1e-4)) return false;
  }
  double action = ExampleDecisions[2 * example], atr = ExampleDecisions[2 * example + 1];
  return (action < 0 || Decision[0] == action) && IsNear(Decision[1], atr, 1e-9 * atr);
}

// ---- Prices

double Quote(bool ask) { return SymbolInfoDouble(_Symbol, ask ? SYMBOL_ASK : SYMBOL_BID); }

double BarSpread(int bar) { return MathMax(FixedSpread >= 0 ? FixedSpread : Rates[bar].spread * _Point, MinSpread); }

// What one lot earns when the price rises by 1, in the account's currency.
double LotValue() {
  double tick = SymbolInfoDouble(_Symbol, SYMBOL_TRADE_TICK_SIZE);
  return tick > 0 ? SymbolInfoDouble(_Symbol, SYMBOL_TRADE_TICK_VALUE) / tick : 0;
}

// Over 13 weeks and at least 60 bars; 0 without enough history.
double YearlyVolatility() {
  int count = MathMin(VOLATILITY_BARS, Bars(_Symbol, _Period) - 1);
  int last = count > 0 ? CopyRates(_Symbol, _Period, 1, count, LongRates) - 1 : 0;
  if (last < 20) return 0;
  int first = 0;
  while (first + 60 < last && LongRates[first].time + 91 * 86400 < LongRates[last].time) first++;
  double squares = 0;
  for (int i = first + 1; i <= last; i++) squares += MathPow(MathLog(LongRates[i].close / LongRates[i - 1].close), 2);
  double years = (double)(LongRates[last].time - LongRates[first].time) / (365.25 * 86400);
  return MathMax(MathSqrt(squares / years), 0.01);
}

// ---- The position

string SideName(int side) { return side > 0 ? "buy" : side < 0 ? "sell" : "flat"; }

void WarnOnce(string text) {
  if (WarnedBar != iTime(_Symbol, _Period, 1)) Print(text);
  WarnedBar = iTime(_Symbol, _Period, 1);
}

// The terminal keeps its global variables over a restart.
string StoredName(string what) {
  string login = IntegerToString(AccountInfoInteger(ACCOUNT_LOGIN));
  return "barq" + what + login + "." + IntegerToString(MagicNumber) + _Symbol;
}

void Store() {
  if (!AllowTrading) return;
  if (!OrderDue) GlobalVariableSet(StoredName("B"), (double)DecidedBar);
  GlobalVariableSet(StoredName("S"), StopDistance);
  GlobalVariableSet(StoredName("T"), TargetDistance);
  GlobalVariablesFlush();
}

double Stored(string what) {
  return AllowTrading && GlobalVariableCheck(StoredName(what)) ? GlobalVariableGet(StoredName(what)) : 0;
}

// Selects a position on this symbol that is this expert's, or with `own` false someone else's. 0 if there is none.
ulong SelectTicket(bool own) {
  for (int i = PositionsTotal() - 1; i >= 0; i--) {
    ulong ticket = PositionGetTicket(i);
    if (ticket == 0 || PositionGetString(POSITION_SYMBOL) != _Symbol) continue;
    if ((PositionGetInteger(POSITION_MAGIC) == MagicNumber) == own) return ticket;
  }
  return 0;
}

void FindHolding(Holding &held) {
  held = Paper;
  if (!AllowTrading) return;
  held.ticket = SelectTicket(true);
  if (held.ticket == 0) return;
  held.side = PositionGetInteger(POSITION_TYPE) == POSITION_TYPE_BUY ? 1 : -1;
  held.entry = PositionGetDouble(POSITION_PRICE_OPEN);
  held.stop = PositionGetDouble(POSITION_SL);
  held.target = PositionGetDouble(POSITION_TP);
}

// ---- Orders

// Whether the last request was, or may yet be, carried out. After a refusal each wait is twice the one before.
bool WasAccepted(bool sent, string what) {
  uint code = Trader.ResultRetcode();
  bool done = code == TRADE_RETCODE_DONE || code == TRADE_RETCODE_DONE_PARTIAL || code == TRADE_RETCODE_PLACED;
  if (sent && done) return true;
  RetrySeconds = MathMin(2 * RetrySeconds, 300);
  NextTry = TimeCurrent() + RetrySeconds;
  Print("Could not ", what, ": ", Trader.ResultRetcodeDescription(), " (", code, ")");
  return code == TRADE_RETCODE_TIMEOUT;
}

// Rounded down to the broker's step; 0 if that is below its least.
double LotsAt(double price) {
  double lot = price * LotValue();
  double affordable = lot > 0 ? AccountInfoDouble(ACCOUNT_EQUITY) / lot : 0;
  double lots = Size;
  if (SizeRule == SIZE_UNITS) lots = Size / SymbolInfoDouble(_Symbol, SYMBOL_TRADE_CONTRACT_SIZE);
  if (SizeRule == SIZE_FRACTION) lots = Size * affordable;
  if (SizeRule == SIZE_VOLATILITY) {
    double volatility = YearlyVolatility();
    lots = volatility > 0 ? Size * affordable / volatility : 0;
  }
  if (MaxLeverage > 0) lots = MathMin(lots, MaxLeverage * affordable);
  lots = MathMin(lots, SymbolInfoDouble(_Symbol, SYMBOL_VOLUME_MAX));
  double step = SymbolInfoDouble(_Symbol, SYMBOL_VOLUME_STEP);
  lots = NormalizeDouble(MathFloor(lots / step * (1 + 1e-12)) * step, 8);
  return lots < SymbolInfoDouble(_Symbol, SYMBOL_VOLUME_MIN) ? 0 : lots;
}

// The level `distance` above (way +1) or below (-1) the entry, moved outwards to where the broker accepts it.
double BrokerLevel(int side, double entry, int way, double distance) {
  if (distance <= 0) return 0;
  double tick = MathMax(SymbolInfoDouble(_Symbol, SYMBOL_TRADE_TICK_SIZE), _Point);
  double room = (double)SymbolInfoInteger(_Symbol, SYMBOL_TRADE_STOPS_LEVEL) * _Point + tick;
  double outwards = MathMax(way * entry + distance, way * Quote(side < 0) + room);
  return MathMax(NormalizeDouble(way * MathCeil(outwards / tick - 1e-6) * tick, _Digits), 0.0);
}

void ClosePosition(Holding &held) {
  Paper.side = 0;
  if (AllowTrading && WasAccepted(Trader.PositionClose(held.ticket), "close")) NextTry = TimeCurrent() + 2;
  FindHolding(held);
  if (held.side == 0) NextTry = 0;
}

// False if it is to be tried again. An order whose fate is unknown is never sent twice.
bool OpenPosition() {
  double price = Quote(Wanted > 0);
  StopDistance = StopLoss + StopLossAtr * Decision[1];
  TargetDistance = TakeProfit + TakeProfitAtr * Decision[1];
  if (!AllowTrading) {
    Paper.side = Wanted;
    Paper.entry = price;
    return true;
  }
  if (AccountInfoInteger(ACCOUNT_MARGIN_MODE) != ACCOUNT_MARGIN_MODE_RETAIL_HEDGING && SelectTicket(false) != 0) {
    Print("No order: this netting account holds a position in ", _Symbol, " that is not this expert's.");
    return true;
  }
  double lots = LotsAt(price);
  if (lots <= 0) {
    Print("No order: the size is below the broker's least. Raise Size.");
    return true;
  }
  Store();
  StopsDue = true;
  double stop = BrokerLevel(Wanted, price, -Wanted, StopDistance);
  double target = BrokerLevel(Wanted, price, Wanted, TargetDistance);
  if (Wanted > 0) return WasAccepted(Trader.Buy(lots, _Symbol, price, stop, target, "barq"), "buy");
  return WasAccepted(Trader.Sell(lots, _Symbol, price, stop, target, "barq"), "sell");
}

// Closes first, so that netting and hedging accounts end alike.
void FollowDecision(Holding &held) {
  if (held.side != 0 && held.side != Wanted) ClosePosition(held);
  if (held.side != 0 && held.side != Wanted) return;
  if (held.side != Wanted && !OpenPosition()) return;
  OrderDue = false;
  Store();
  FindHolding(held);
}

// The broker's level stays unless it is missing or the new one lies nearer to the scenario's.
double BetterLevel(const Holding &held, double placed, int way, double distance) {
  double level = BrokerLevel(held.side, held.entry, way, distance), exact = held.entry + way * distance;
  bool nearer = MathAbs(level - exact) < MathAbs(placed - exact) - _Point / 2;
  return distance > 0 && (placed == 0 || nearer) ? level : placed;
}

// The broker's levels may be further out than the scenario's, or deleted overnight, so each tick is checked here too.
void KeepStops(Holding &held) {
  double gain = held.side * (Quote(held.side < 0) - held.entry), touch = 1e-12 * held.entry;
  if ((StopDistance > 0 && gain <= touch - StopDistance) || (TargetDistance > 0 && gain >= TargetDistance - touch)) {
    Print("The price has reached the ", gain < 0 ? "stop" : "target", ".");
    Wanted = 0;
    OrderDue = true;
    FollowDecision(held);
    return;
  }
  if (!AllowTrading || !StopsDue) return;
  StopsDue = false;
  double stop = BetterLevel(held, held.stop, -held.side, StopDistance);
  double target = BetterLevel(held, held.target, held.side, TargetDistance);
  if ((stop != held.stop || target != held.target) && !Trader.PositionModify(held.ticket, stop, target)) {
    Print("Could not move the stops: ", Trader.ResultRetcodeDescription());
  }
}

// ---- Deciding

bool HandOverBars(datetime bar) {
  int copied = CopyRates(_Symbol, _Period, 1, BAR_COUNT, Rates);
  if (copied != BAR_COUNT || Rates[BAR_COUNT - 1].time != bar ||
      SeriesInfoInteger(_Symbol, _Period, SERIES_SYNCHRONIZED) == 0) {
    WarnOnce("Waiting for history: a decision reads the last " + IntegerToString(BAR_COUNT) + " closed bars.");
    return false;
  }
  double lot = LotValue();
  for (int i = 0; i < BAR_COUNT; i++) {
    int row = i * BAR_COLUMNS;
    ModelBars[row] = (double)Rates[i].time - MathRound(3600 * ClockOffset);
    ModelBars[row + 1] = Rates[i].open;
    ModelBars[row + 2] = Rates[i].high;
    ModelBars[row + 3] = Rates[i].low;
    ModelBars[row + 4] = Rates[i].close;
    ModelBars[row + 5] = (double)(UseRealVolume ? Rates[i].real_volume : Rates[i].tick_volume);
    ModelBars[row + 6] =
        BarSpread(i) / 2 + Slippage + CommissionRate * Rates[i].close + (lot > 0 ? CommissionPerLot / lot : 0);
  }
  return true;
}

// A position whose distances were not stored takes those of the broker's levels, or else new ones.
double KnownDistance(double stored, double entry, double placed, double fresh) {
  return stored > 0 || fresh <= 0 ? stored : placed > 0 ? MathAbs(placed - entry) : fresh;
}

void Decide(datetime bar, const Holding &held) {
  if (!HandOverBars(bar)) return;
  double quote = Rates[BAR_COUNT - 1].close + (held.side < 0 ? BarSpread(BAR_COUNT - 1) : 0);
  bool has_stop = StopLoss > 0 || StopLossAtr > 0;
  ModelState[0] = held.side > 0 ? 0 : held.side < 0 ? 1 : 2;
  ModelState[1] = held.side * (quote - held.entry);
  ModelState[2] = has_stop ? StopLoss : TakeProfit;
  ModelState[3] = has_stop ? StopLossAtr : TakeProfitAtr;
  ModelState[4] = LongOnly ? 1 : 0;
  if (!RunModel()) {
    WarnOnce("The model failed with error " + IntegerToString(GetLastError()) + ".");
    return;
  }
  Wanted = Decision[0] == 0 ? 1 : Decision[0] == 1 ? -1 : 0;
  Print(TimeToString(bar), " signal: ", SideName(Wanted), ", holding ", SideName(held.side), ". Scores: buy ",
        DoubleToString(Decision[2], 3), ", sell ", DoubleToString(Decision[3], 3), ", flat ",
        DoubleToString(Decision[4], 3));
  StopDistance = KnownDistance(StopDistance, held.entry, held.stop, StopLoss + StopLossAtr * Decision[1]);
  TargetDistance = KnownDistance(TargetDistance, held.entry, held.target, TakeProfit + TakeProfitAtr * Decision[1]);
  DecidedBar = bar;
  OrderDue = Wanted != held.side;
  StopsDue = true;
  NextTry = 0;
  RetrySeconds = 1;
  Store();
}

// ---- Events

int Refuse(string reason) {
  Alert("@NAME@ has stopped. ", reason);
  return INIT_FAILED;
}

int OnInit() {
  if (_Period != TRAINED_PERIOD) return Refuse("It was trained on @PERIOD@ bars: attach it to a chart of that period.");
  if (Size <= 0 || MagicNumber <= 0 || StopLoss < 0 || StopLossAtr < 0 || TakeProfit < 0 || TakeProfitAtr < 0) {
    return Refuse("Size and MagicNumber must be above 0, and no stop or target below 0.");
  }
  double contract = SymbolInfoDouble(_Symbol, SYMBOL_TRADE_CONTRACT_SIZE);
  if (SizeRule == SIZE_LOTS && contract > 0 && contract != ContractSize) {
    return Refuse("A lot here has " + DoubleToString(contract, 2) + " units. Set ContractSize, and check Size.");
  }
  if (!LoadModel()) return Refuse("The model does not load: error " + IntegerToString(GetLastError()) + ".");
  for (int example = 0; example < EXAMPLE_COUNT; example++) {
    if (!AgreesWithExample(example)) return Refuse("The model disagrees with barq's worked examples. Export it again.");
  }
  Trader.SetExpertMagicNumber(MagicNumber);
  Trader.SetDeviationInPoints(MaxDeviation);
  Trader.SetTypeFillingBySymbol(_Symbol);
  Trader.SetMarginMode();

  // A change of inputs calls this again without resetting the variables.
  ZeroMemory(Paper);
  SeenBar = NextTry = 0;
  WarnedBar = 1;
  OrderDue = false;
  StopsDue = true;
  RetrySeconds = 1;
  DecidedBar = (datetime)Stored("B");
  StopDistance = Stored("S");
  TargetDistance = Stored("T");
  Print("The model agrees with barq's worked examples. Trading is ", AllowTrading ? "on." : "off: it only logs.");
  if (!AllowTrading && SelectTicket(true) != 0) Alert("@NAME@ has a position open, and leaves it alone.");
  return INIT_SUCCEEDED;
}

void OnDeinit(const int reason) {
  if (Model != INVALID_HANDLE) OnnxRelease(Model);
  Model = INVALID_HANDLE;
}

void OnTick() {
  datetime bar = iTime(_Symbol, _Period, 1);
  Holding held;
  FindHolding(held);
  if (bar == 0 || bar > DecidedBar) {
    OrderDue = OrderDue && Wanted == 0;
    // As in barq, the decision sees the position at the close, even if the next bar's open has just stopped it out.
    if (SeenBar == 0 || SeenBar != iTime(_Symbol, _Period, 2) || held.side != 0) Seen = held;
    Decide(bar, Seen);
  }
  if (OrderDue && TimeCurrent() >= NextTry) FollowDecision(held);
  if (held.side != 0 && !OrderDue) KeepStops(held);
  Seen = held;
  SeenBar = bar;
}
