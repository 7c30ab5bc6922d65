#include <fmt/format.h>

#include <sstream>

#include "barq/env/reader.hpp"
#include "env/findings.hpp"
#include "env/random_bars.hpp"
#include "support/catch.hpp"

using namespace barq;
using namespace barq::env;
using test::findings_of;
using test::has;
using test::warning_codes_of;

namespace {

BarFile written_and_read(const Bars& bars, const ReadOptions& options = {}) {
  std::ostringstream out;
  write_bars(out, bars);
  return parse_bars(out.str(), options);
}

}  // namespace

TEST_CASE("every dropped or repaired row is counted with its line", "[cleaning]") {
  const std::string content =
      "time,open,high,low,close,volume,spread\n"
      "2024-03-08 10:00,1.0551,1.0570,1.0540,1.0561,10,7\n"
      "2024-03-08 11:00,null,null,null,null,null,null\n"
      "\n"
      "2024-03-08 12:00,1.0561,1057,1.0540,1.0552,-,\n"
      "2024-03-08 12:00,1.0561,1.0599,1.0540,1.0590,10,8\n"
      "2024-03-08 14:00,1.0552,1.0560,1.0540,1.0565,10,8\n"
      "2024-03-08 13:00,1056,1056,1056,1056,10,8\n"
      "2024-03-08 15:00,1.0565,1.05x,1.0540,1.0550,10,8\n"
      "2024-03-08 16:00,1.0565,1.0570,0,1.0550,10,8\n"
      "2024-03-08 23:00,1.0550,1.0550,1.0550,1.0550,0,8\n"
      "2024-03-11 00:00,1.0550,1.0550,1.0550,1.0550,0,8\n"
      "2024-03-18 00:00,1.0550,1.0570,1.0540,1.0560,10,8\n"
      "2024-03-18 01:00,2.1120,2.1140,2.1100,2.1130,10,8\n"
      "2024-02-30 02:00,2.1120,2.1140,2.1100,2.1130,10,8\n"
      "2024-03-18 03:00,2.1120,2.1140,2.1100,2.1";
  const BarFile file = parse_bars(content);
  CHECK(findings_of(file) ==
        "unreadable_row:9,15,16 null_row:3 out_of_order:8 nonpositive_price:10 duplicate_time:6 weekend_filler:11 "
        "lost_decimal_point:5,8 price_outside_range:7 missing_volume:5 missing_spread:5 long_gap:13 suspect_jump:14");
  CHECK_THAT(file.warnings.at(0).message, has("lines 9, 15, 16") && has("the high '1.05x' is not a number"));
  CHECK(file.read.rows == 10);
  CHECK(file.bars.high == std::vector{1.057, 1.057, 1.056, 1.0565, 1.055, 1.057, 2.114});
  CHECK(file.bars.volume.at(1) == 0);
  CHECK(file.bars.spread.at(1) == 7);
  CHECK(file.bars.point == 0.0001);
  CHECK_NOTHROW(validate(file.bars));

  CHECK_THROWS_WITH(parse_bars(content, {.strict = true}),
                    has("data.strict") && has("duplicate time, at line 6") && !has("gap"));
}

TEST_CASE("real moves and dead markets are not mistaken for faults", "[cleaning]") {
  const BarFile reverse_split = parse_bars("2024-03-07,10,10.5,9.5,10\n2024-03-08,100,105,95,100\n", {.strict = true});
  CHECK(reverse_split.bars.close == std::vector{10.0, 100.0});
  CHECK(parse_bars("2024-03-08,5,5,5,5,0\n2024-03-09,5,5,5,5,0\n", {.strict = true}).bars.size() == 2);
  CHECK(parse_bars("2024-03-09,5,6,4,5,7\n2024-03-10,5,5,5,5,0\n", {.strict = true}).bars.size() == 2);
  // A weekend and a holiday.
  CHECK(
      parse_bars("2024-03-06,2,3,1,2\n2024-03-07,2,3,1,2\n2024-03-08,2,3,1,2\n2024-03-12,2,3,1,2\n").warnings.empty());
  CHECK(written_and_read(test::random_bars(2000)).warnings.empty());
}

TEST_CASE("faults in most rows are refused, since the columns must be wrong", "[cleaning]") {
  std::string swapped = "date,open,high,low,close\n";
  std::string two_symbols = swapped;
  for (int day = 10; day < 25; ++day) {
    swapped += fmt::format("2024-03-{},2,1,3,2\n", day);
    two_symbols += fmt::format("2024-03-{0},2,3,1,2\n2024-03-{0},5,6,4,5\n", day);
  }
  CHECK_THROWS_WITH(parse_bars(swapped), has("15 rows") && has("data.columns"));
  CHECK_THROWS_WITH(parse_bars(two_symbols), has("one symbol a file"));
}

TEST_CASE("a date that does not exist in the file's order drops only its row", "[cleaning]") {
  const std::vector<std::string> good{"14/03/2024,2,9,1,2\n", "15/03/2024,2,9,1,3\n", "18/03/2024,2,9,1,4\n"};
  for (const char* format : {"", "day_first"}) {
    for (std::size_t at = 0; at <= good.size(); ++at) {
      std::vector<std::string> lines = good;
      lines.insert(lines.begin() + static_cast<std::ptrdiff_t>(at), "31/02/2024,2,9,1,8\n");
      const BarFile file = parse_bars(fmt::to_string(fmt::join(lines, "")), {.time_format = format});
      CHECK(findings_of(file) == fmt::format("unreadable_row:{}", at + 1));
      CHECK(file.bars.close == std::vector{2.0, 3.0, 4.0});
      CHECK(file.bars.time.back() == make_time({2024, 3, 18}));
    }
  }
  CHECK_THROWS_WITH(parse_bars(good[0] + good[1], {.time_format = "month_first"}), has("most dates do not exist"));
}

TEST_CASE("the point and the spread column are checked", "[cleaning]") {
  CHECK(parse_bars("time,open,high,low,close,spread\n2024-03-08,1.13980,1.14000,1.13900,1.13950,21\n").bars.point ==
        1e-5);
  CHECK(parse_bars("2024-03-08,1.0886700000000002,1.09,1.08,1.089\n").bars.point == 1e-5);

  Bars bars = test::random_bars(400);
  bars.high[100] += 1e-7;
  const BarFile finer_later = written_and_read(bars);
  CHECK(finer_later.bars.point == 1e-5);
  CHECK(warning_codes_of(finer_later) == "point_uncertain");

  bars = test::random_bars(400);
  std::fill_n(bars.spread.begin(), 39, 0);
  CHECK(warning_codes_of(written_and_read(bars)).empty());
  std::fill_n(bars.spread.begin(), 100, 0);
  CHECK(warning_codes_of(written_and_read(bars)) == "zero_spread");
  std::fill(bars.spread.begin(), bars.spread.end(), 0.00012);
  CHECK(warning_codes_of(written_and_read(bars)) == "spread_not_in_points");
}

TEST_CASE("adjusted prices undo a split", "[cleaning]") {
  const std::string content =
      "Date,Open,High,Low,Close,Adj Close\n2024-03-07,100,104,98,102,51\n2024-03-08,51,52,50,52,52\n";
  CHECK(findings_of(parse_bars(content)) == "suspect_jump:3");
  const BarFile file = parse_bars(content, {.adjusted = true});
  CHECK(file.bars.open == std::vector{50.0, 51.0});
  CHECK(file.bars.low == std::vector{49.0, 50.0});
  CHECK(file.read.first_open == 100);
  CHECK(file.findings.empty());
  CHECK_THROWS_WITH(parse_bars("2024-03-07,2,3,1,2\n", {.adjusted = true}), has("data.columns.adjusted_close"));
}

TEST_CASE("bars are resampled and cut to a range", "[cleaning]") {
  const std::string content =
      "time,open,high,low,close,volume,spread,signal\n"
      "2024-03-08 09:30,10,12,9,11,1,3,7\n"
      "2024-03-08 10:00,11,15,10,14,2,4,8\n"
      "2024-03-08 10:30,14,14,8,9,4,5,9\n"
      "2024-03-08 13:00,9,10,8,10,8,6,1\n";
  const Duration hour{.seconds = 3600};
  const BarFile file = parse_bars(content, {.resample = hour, .extra = {"signal"}});
  const Bars& bars = file.bars;
  const auto at = [](int hours) { return make_time({2024, 3, 8}, hours); };
  CHECK(bars.time == std::vector{at(9), at(10), at(13)});
  CHECK(std::vector{bars.open[1], bars.high[1], bars.low[1], bars.close[1], bars.volume[1], bars.spread[1],
                    bars.extra[0].values[1]} == std::vector<double>{11, 15, 8, 9, 6, 4, 9});
  CHECK(warning_codes_of(file) == "partial_last_bar");

  CHECK(parse_bars(content, {.resample = hour, .from = at(10), .to = at(10)}).bars.close == std::vector{9.0});
  CHECK(parse_bars(content, {.from = at(10), .to = at(13)}).bars.size() == 3);
  CHECK(parse_bars(content, {.resample = parse_duration("1w")}).bars.time.at(0) == make_time({2024, 3, 4}));
  CHECK(parse_bars(content, {.resample = parse_duration("3mo")}).bars.time.at(0) == make_time({2024, 1, 1}));
  CHECK_THROWS_WITH(parse_bars(content, {.resample = parse_duration("45min")}), has("data.resample") && has("30min"));
  CHECK_THROWS_WITH(parse_bars(content, {.from = at(14)}), has("data.from") && has("2024-03-08T13:00:00"));
}

TEST_CASE("an extra column that foretells the next move gets a warning", "[cleaning]") {
  Bars bars = test::random_bars(1000);
  bars.extra = {{"next_move", {}}, {"next_close", {}}, {"last_move", {}}, {"last_close", {}}};
  for (std::size_t bar = 0; bar < bars.size(); ++bar) {
    const double next = bars.close[std::min(bar + 1, bars.size() - 1)];
    bars.extra[0].values.push_back(bars.close[bar] - next);
    bars.extra[1].values.push_back(next);
    bars.extra[2].values.push_back(bar == 0 ? std::nan("") : bars.close[bar] - bars.close[bar - 1]);
    bars.extra[3].values.push_back(bars.close[bar]);
  }
  CHECK(warning_codes_of(written_and_read(bars, {.extra = {"next_move", "next_close"}})) ==
        "suspect_leak suspect_leak");
  CHECK(warning_codes_of(written_and_read(bars, {.extra = {"last_move", "last_close"}})) == "missing_extra");
  CHECK_THROWS_WITH(written_and_read(bars, {.extra = {"absent"}}), has("features.extra") && has("next_move"));
}
