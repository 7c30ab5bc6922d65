// The standard library's CTrade, as far as an exported Expert Advisor uses it.
class CTrade {
 public:
  void SetExpertMagicNumber(ulong magic) { magic_ = magic; }
  void SetDeviationInPoints(ulong) {}
  void SetMarginMode() {}
  bool SetTypeFillingBySymbol(string) { return true; }

  bool Buy(double volume, string, double price, double sl, double tp, string) { return Send("Buy", volume, price, sl, tp); }
  bool Sell(double volume, string, double price, double sl, double tp, string) { return Send("Sell", volume, price, sl, tp); }
  bool PositionClose(ulong ticket) { return Send("PositionClose", double(ticket), 0, 0, 0); }
  bool PositionModify(ulong ticket, double sl, double tp) { return Send("PositionModify", double(ticket), sl, tp, 0); }

  uint ResultRetcode() const { return retcode_; }
  string ResultRetcodeDescription() const { return "refused"; }

 private:
  // As in the terminal, true does not mean filled: here a plain rejection gives it too.
  bool Send(const char* function, double a, double b, double c, double d) {
    retcode_ = uint(Ask({function, std::to_string(magic_).c_str(), {a, b, c, d}}));
    return retcode_ == 10006 || (retcode_ >= TRADE_RETCODE_PLACED && retcode_ <= TRADE_RETCODE_DONE_PARTIAL);
  }

  ulong magic_ = 0;
  uint retcode_ = 0;
};
