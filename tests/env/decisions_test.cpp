#include "barq/env/decisions.hpp"

#include <array>

#include "barq/env/reader.hpp"
#include "support/catch.hpp"

using namespace barq;
using namespace barq::env;
using test::has;

namespace {

Bars four_hours(const std::string& offset = "", const ReadOptions& options = {}) {
  std::string rows;
  for (const char hour : {'5', '6', '7', '8'})
    rows += std::string("2019-01-08T0") + hour + ":00" + offset + ",2,3,1,2\n";
  return parse_bars(rows, options).bars;
}

/// The actions' first letters, with a dash for a bar without one, and a space after each symbol.
std::string letters_of(const DecisionFile& file) {
  std::string letters;
  for (const auto& decisions : file.by_symbol) {
    for (const auto& action : decisions) letters += action ? to_string(*action).front() : '-';
    letters += ' ';
  }
  return letters;
}

DecisionFile decide(const std::string& text, const Bars& bars = four_hours(), const std::string& time_format = "") {
  return parse_decisions(text, std::array{SymbolBars{"bars", &bars}}, time_format, "d.csv");
}

}  // namespace

TEST_CASE("decisions read in any form that bars do", "[decisions]") {
  std::string utf16 = "\xFF\xFE";
  for (const char c :
       std::string("time,action\r\n2019-01-08T05:00,buy\r\n2019-01-08T06:00,sell\r\n2019-01-08T08:00,flat"))
    utf16 += std::string{c, '\0'};
  for (const std::string& text : std::vector<std::string>{
           utf16, "time,action\r2019-01-08T05:00:00,buy\r2019-01-08T06:00:00,sell\r2019-01-08T08:00:00,flat\r",
           "My buy signals\n\nDate;Signal\n08.01.2019 08:00;FLAT\n08.01.2019 05:00;Long\n08.01.2019 06:00;short\n",
           ",score,action,time\n0,1,1.0,2019.01.08 05:00\n1,1,-1.0,2019.01.08 06:00\n2,1,0.0,2019.01.08 08:00\n",
           ",0\n1/8/19 5:00 AM,1\n1/8/19 6:00 AM,-1\n1/8/19 8:00 AM,0\n",
           "20190108\t05:00\tbuy\tmy note\n20190108\t06:00\tsell\n20190108\t08:00\tflat\n",
           "time,ticker,side\n20190108 0500,X,buy\ntime,ticker,side\n20190108 0600,X,sell\n20190108 0800,X,flat\n",
           R"([{"time": "2019-01-08 05:00", "action": "buy"}, {"time": "2019-01-08 06:00", "action": "sell"},
               {"time": "2019-01-08 08:00", "action": "flat"}])"}) {
    CAPTURE(text);
    const DecisionFile file = decide(text);
    CHECK(letters_of(file) == "bs-f ");
    CHECK(file.first_time == make_time({2019, 1, 8}, 5));
    CHECK(file.warnings.empty());
  }
  CHECK(letters_of(decide("008/2019 05h,buy\n", four_hours(), "%j/%Y %Hh")) == "b--- ");
  CHECK(decide("2019-01-08 05:00,buy\nEnd of report\n").warnings.at(0).code == "unreadable_row");
}

TEST_CASE("a signal may be empty until its first decision", "[decisions]") {
  const DecisionFile file = decide("time,signal\n2019-01-08 05:00,\n2019-01-08 06:00,NaN\n2019-01-08 07:00,-1\n");
  CHECK(letters_of(file) == "--s- ");
  CHECK_THAT(file.warnings.at(0).message, has("2 rows") && has("no action yet"));
  CHECK_THROWS_WITH(decide("2019-01-08 05:00,-1\n2019-01-08 06:00,\n"), has("line 2: '' is not an action"));
}

TEST_CASE("a decision's offset goes to the bars' clock", "[decisions]") {
  const Bars athens = four_hours("+02:00", {.to_time_zone = "Europe/Athens"});
  CHECK(letters_of(decide("2019-01-08T07:00+02:00,buy\n2019-01-08T06:00Z,flat", athens)) == "--bf ");
  CHECK_THROWS_WITH(decide("2019-01-08T07:00+02:00,buy"), has("d.csv, line 1") && has("zone is unknown"));
  CHECK(decide("2019-01-08T05:00,buy", four_hours("+02:00")).warnings.at(0).code == "assumed_clock");
}

TEST_CASE("decisions that are in doubt are refused with their line", "[decisions]") {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "no decision"},
           {"time,action\n", "no decision"},
           {"2019-01-08T05:30,buy\n", "Cleaning may have dropped that row"},
           {"2019-01-08T05:00,1\n2019-01-08T06:00,0\n", "MarketEnv"},
           {"2019-01-08T05:00,-1\n2019-01-08T06:00,2\n", "line 2: '2' is not an action"},
           {"2019-01-08T05:00,byu\n2019-01-08T06:00,buy\n", "line 1: 'byu' is not an action"},
           {"2019-13-08T05:00,1\n2019-01-08T06:00,-1\n", "line 1: '2019-13-08T05:00' is not a time"},
           {"2019-01-08T05:00,buy\n2019-01-08T06:00,buy\n2019-01-08T07:00;sell\n", "line 3"},
           {"time,signal,position\n2019-01-08T05:00,-1,0\n", "several columns"},
           {"time,symbol,action\n2019-01-08T05:00,A,buy\n2019-01-08T06:00,B,buy\n",
            "line 3: 'B' is a second symbol"}}) {
    CHECK_THROWS_WITH(decide(text), has("d.csv") && has(cause));
  }
  const Bars either = parse_bars("2019-01-02,2,3,1,2\n2019-02-01,2,3,1,2\n").bars;
  CHECK_THROWS_WITH(decide("01/02/2019,buy", either), has("ambiguous") && has("data.time_format"));
  CHECK(letters_of(decide("01/02/2019,buy", either, "%d/%m/%Y")) == "-b ");
}

TEST_CASE("a symbol column sends each decision to its own bars", "[decisions]") {
  const Bars early = four_hours();
  const Bars late = early.slice({2, 4});
  const std::array symbols{SymbolBars{"A", &early}, SymbolBars{"B", &late}};
  const std::string rows = "2019-01-08T07:00,B,sell\n2019-01-08T07:00,A,buy\n";
  CHECK(letters_of(parse_decisions("time,symbol,action\n" + rows, symbols)) == "--b- s- ");
  CHECK(letters_of(parse_decisions(rows, symbols)) == "--b- s- ");
  CHECK(letters_of(parse_decisions(rows + "2019-01-08T05:00,a,ｆｌａｔ", symbols)) == "f-b- s- ");
  CHECK_THROWS_WITH(parse_decisions(rows + "2019-01-08T05:00,B,buy", symbols), has("no bar of B"));
  CHECK_THROWS_WITH(parse_decisions(rows + "2019-01-08T05:00,C,buy", symbols), has("'C'") && has("A and B"));
  CHECK_THROWS_WITH(parse_decisions("2019-01-08T07:00,buy", symbols), has("time,symbol,action"));
}
