#include <fmt/format.h>

#include <array>

#include "barq/env/reader.hpp"
#include "barq/env/split.hpp"
#include "env/findings.hpp"
#include "env/random_bars.hpp"
#include "support/catch.hpp"

using namespace barq;
using namespace barq::env;
using test::findings_of;
using test::has;
using test::warning_codes_of;

namespace {

const Time a_monday = make_time({2024, 1, 8});
const std::string price_header = "time,open,high,low,close\n";

/// A random walk at these times, each followed by `ending`.
std::string walk_at(const std::vector<Time>& times, const std::string& ending = "") {
  const Bars walk = test::random_bars(times.size());
  std::string rows;
  for (std::size_t bar = 0; bar < times.size(); ++bar) {
    rows += fmt::format("{}{},{:.5f},{:.5f},{:.5f},{:.5f}\n", format_time(times[bar]), ending, walk.open[bar],
                        walk.high[bar], walk.low[bar], walk.close[bar]);
  }
  return rows;
}

std::vector<Time> weekday_times(Time first, Time step, std::size_t count, std::vector<Time> times = {}) {
  for (Time at = first; count > 0; at += step) {
    if (weekday(at) >= 5) continue;
    times.push_back(at);
    --count;
  }
  return times;
}

std::string column_for(const BarFile& file, const std::string& role) {
  for (const auto& [used_as, name] : file.format.columns) {
    if (used_as == role) return name;
  }
  return "";
}

}  // namespace

TEST_CASE("columns are found by what they hold, not by a word in their name", "[misreads]") {
  const auto read = [](const std::string& header, const std::string& numbers) {
    return parse_bars(fmt::format("{}\n2024-01-08,{}\n", header, numbers));
  };
  const BarFile exchange = read(
      "Date,Open Price,High Price,Low Price,Close Price,Deliverable Quantity,No.of Shares,Spread High-Low,Spread "
      "Close-Open",
      "2,3,1,2,5,70,2,0");
  CHECK(exchange.bars.spread.empty());
  CHECK(exchange.bars.volume == std::vector{70.0});
  CHECK(read("Date,Open,High,Low,Ltp,Total Traded Quantity", "2,3,1,2.5,70").bars.volume == std::vector{70.0});
  CHECK(read("Ngày,Lần cuối,Mở,Cao,Thấp,KL", "2.5,2,3,1,70").bars.close == std::vector{2.5});
  CHECK(read("Date,X.Open,X.High,X.Low,X.Close,X.Adjusted", "2,3,1,2,1").bars.adjustment == std::vector{0.5});
  CHECK(read("date,peaks_max,median_low,bidhigh,bidlow,bidclose,bidopen,tickqty", "9,9,3,1,2,2,7").bars.high ==
        std::vector{3.0});
  const BarFile quotes =
      read("time,mid_o,mid_h,mid_l,mid_c,bid_o,bid_h,bid_l,bid_c,ask_o,ask_h,ask_l,ask_c", "3,4,2,3,2,3,1,2,4,5,3,4");
  CHECK(column_for(quotes, "open") == "bid_o");
  CHECK(quotes.warnings.empty());
  CHECK(column_for(
            read("timeOpen,timeHigh,open,high,low,close,timestamp", "2024-01-08 05:00,2,3,1,2,2024-01-08 23:59:59"),
            "date") == "timeOpen");

  const std::string range =
      "time,open,high,low,close,spread\n2024-01-08,2,3,1.5,2,1.5\n2024-01-09,2,4,1.5,3,2.5\n2024-01-10,3,4,2,3,2\n";
  CHECK(parse_bars(range).bars.spread.empty());
  CHECK(warning_codes_of(parse_bars(range)) == "range_as_spread");
  CHECK(parse_bars(range, {.columns = {{"spread", "spread"}}}).bars.spread.size() == 3);
}

TEST_CASE("columns that change places are noticed", "[misreads]") {
  const std::string rows = walk_at(weekday_times(a_monday, 3600, 30));
  const BarFile swapped = parse_bars("time,close,high,low,open\n" + rows);
  CHECK(warning_codes_of(swapped) == "swapped_open_close");
  CHECK_THAT(swapped.warnings.at(0).message, has("data.columns"));

  const std::string more = "2024-01-09T06:00:00,1.1,1.2,1.0,1.1\n";
  CHECK_THROWS_WITH(parse_bars(price_header + rows + "time,close,high,low,open\n" + more),
                    has("line 32") && has("second header"));
  CHECK(parse_bars(price_header + rows + "Date,Open,High,Low,Close\n" + more).bars.size() == 31);
}

TEST_CASE("a daily bar keeps its written date", "[misreads]") {
  const std::vector<Time> days = weekday_times(a_monday, seconds_per_day, 8);
  for (const char* offset : {"+09:00", "+01:00", "-05:00"}) {
    const Bars bars = parse_bars(walk_at(days, offset)).bars;
    CHECK(bars.time == days);
    CHECK(to_clock(*parse_given_time(format_time(days[1]) + offset), bars.clock, "it") == days[1]);
    CHECK_THROWS_WITH(to_clock(*parse_given_time("2024-01-08T15:00Z"), bars.clock, "it"), has("date alone"));
  }
  CHECK(parse_bars(walk_at(days), {.time_zone = "Asia/Tokyo"}).bars.time == days);
  CHECK(parse_bars(walk_at(days, "+09:00"), {.to_time_zone = "UTC"}).bars.time.at(0) == a_monday - 9 * 3600);
  CHECK(parse_bars(walk_at(weekday_times(a_monday, 3600, 8), "+09:00")).bars.time.at(0) == a_monday - 9 * 3600);
}

TEST_CASE("a bar's time is its open", "[misreads]") {
  for (const Time period : {Time{300}, seconds_per_day}) {
    const BarFile file = parse_bars(walk_at(weekday_times(a_monday + period - 1, period, 8)));
    CHECK(file.bars.time == weekday_times(a_monday, period, 8));
    CHECK(warning_codes_of(file) == "close_times");
  }
  CHECK(parse_bars("close_" + price_header + walk_at(weekday_times(a_monday + 3600, 3600, 8))).bars.time.at(0) ==
        a_monday);
}

TEST_CASE("rarer spellings of a time read, and patterns mean the same on every machine", "[misreads]") {
  const auto first_time = [](const std::string& times, const std::string& format = "") {
    return format_time(parse_bars(times + ",2,3,1,2\n", {.time_format = format}).bars.time.at(0));
  };
  CHECK(first_time("105/11/01") == "2016-11-01T00:00:00");
  CHECK(first_time("99/12/31,2,3,1,2\n100/01/03") == "2010-12-31T00:00:00");
  CHECK(first_time("98/11/02", "taiwan") == "2009-11-02T00:00:00");
  CHECK(warning_codes_of(parse_bars("13/03/2567,2,3,1,2")) == "other_calendar");
  CHECK(first_time("20111031.0") == "2011-10-31T00:00:00");
  CHECK(first_time("20240102 01:00:00 US/Eastern") == "2024-01-02T06:00:00");
  CHECK(first_time("20240702  09:00:00 Europe/Berlin") == "2024-07-02T07:00:00");
  CHECK(first_time("02.01.68", "%d.%m.%y") == "1968-01-02T00:00:00");
  CHECK(first_time("02.01.49", "%d.%m.%y") == "2049-01-02T00:00:00");
  CHECK(first_time("1704672000", "%s") == "2024-01-08T00:00:00");
  CHECK(first_time("Mon Jan  8 14:05:07 2024", "%c") == "2024-01-08T14:05:07");
  CHECK(first_time("08012024020507PM", "%d%m%Y%I%M%S%p") == "2024-01-08T14:05:07");
  CHECK(first_time("01/08/2024 12:05:07 AM", "%m/%d/%Y %r") == "2024-01-08T00:05:07");
  CHECK(first_time("2024-01-08 PM 2:05:07", "%F %p %I:%M:%S") == "2024-01-08T14:05:07");
  CHECK(first_time("2024-01-08 14:05:07", "%F %T") == "2024-01-08T14:05:07");
  CHECK_THROWS_WITH(first_time("2024-01-08 14:05:", "%F %T"), has("data.time_format"));
  CHECK(first_time("2024-03", "%Y-%m") == "2024-03-01T00:00:00");
  CHECK(first_time("8 jan 2024 2:05 pm", "%-d %b %Y %l:%M %p") == "2024-01-08T14:05:00");
  CHECK(first_time("2024-01-08 14:05:01.250+02:00", "%F %T.%f%z") == "2024-01-08T12:05:01");
}

TEST_CASE("a user's times go to the bars' clock", "[misreads]") {
  const std::vector<Time> hours = weekday_times(a_monday, 3600, 100);
  const GivenTime given = *parse_given_time("2024-01-11T10:00+01:00");
  const ReadOptions from{.to_time_zone = "Europe/Athens", .from = given.time, .from_offset = given.offset};
  CHECK(parse_bars(walk_at(hours, "+02:00"), from).bars.time.at(0) == make_time({2024, 1, 11}, 11));
  CHECK_THROWS_WITH(parse_bars(walk_at(hours), {.from = given.time, .from_offset = given.offset}),
                    has("data.from is 2024-01-11T10:00:00+01:00") && has("data.time_zone"));
  const Bars bars = parse_bars(walk_at(hours, "+02:00"), {.to_time_zone = "Europe/Athens"}).bars;
  const Split split = make_splits(bars, {.test = given.time, .test_offset = given.offset}, {.window = 2}).at(0);
  CHECK(bars.time.at(split.test.begin) == make_time({2024, 1, 11}, 11));
}

TEST_CASE("a change of period is noticed, and gaps are not taken for one", "[misreads]") {
  const Time change = make_time({2024, 2, 19});
  const std::vector<Time> days = weekday_times(a_monday, seconds_per_day, 30);
  const std::string finer = walk_at(weekday_times(change, 3600, 48, days));
  CHECK_THAT(parse_bars(finer).warnings.back().message, has("from 1d to 1h at 2024-02-19T00:00:00"));
  CHECK(parse_bars(finer, {.resample = parse_duration("1d")}).warnings.empty());
  const std::string coarser =
      walk_at(weekday_times(change, 3600, 30, weekday_times(change - 3 * seconds_per_day, 900, 96)));
  CHECK_THAT(parse_bars(coarser).warnings.back().message, has("from 15min to 1h at 2024-02-19T00:00:00"));

  kernels::RandomStream random(1, 1);
  std::vector<Time> thin{a_monday};
  while (thin.size() < 20'000)
    thin.push_back(thin.back() + 60 * static_cast<Time>(1 + random.below(1 + random.below(8))));
  CHECK(parse_bars(walk_at(thin)).warnings.empty());

  std::vector<Time> weeks = weekday_times(a_monday, 7 * seconds_per_day, 5);
  weeks.push_back(weeks.back() + 4 * seconds_per_day + 74'460);
  CHECK(findings_of(parse_bars(walk_at(weeks))) == "stray_last_row:6");
}

TEST_CASE("weekend filler goes without volumes too", "[misreads]") {
  std::string rows = "2024-01-12 19:00,2,3,1,2\n2024-01-12 20:00,2,3,1,2.5\n";
  for (int hour = 0; hour < 24; ++hour) rows += fmt::format("2024-01-13 {}:00,2.5,2.5,2.5,2.5\n", hour);
  const BarFile file = parse_bars(rows + "2024-01-14 22:00,2.5,3,1,2\n");
  CHECK(file.bars.size() == 3);
  CHECK(file.findings.at(0).code == "weekend_filler");
}

TEST_CASE("one bad price touches only its row", "[misreads]") {
  for (std::size_t bad = 0; bad < 6; ++bad) {
    std::string rows;
    for (std::size_t row = 0; row < 6; ++row)
      rows += fmt::format("2024-01-08 {}:00,37814,37844,37794,{}\n", row, row == bad ? 37 : 37824);
    const BarFile file = parse_bars(rows);
    CHECK(findings_of(file) == fmt::format("stray_price:{}", bad + 1));
    CHECK(file.bars.close == std::vector(5, 37824.0));
    CHECK(file.bars.dropped == std::vector{a_monday + static_cast<Time>(bad) * 3600});
  }
  std::string new_unit = "2024-01-01,37.8,37.9,37.7,37.8\n";
  for (int day = 2; day < 6; ++day) new_unit += fmt::format("2024-01-0{},37814,37844,37794,37824\n", day);
  CHECK(findings_of(parse_bars(new_unit)) == "suspect_jump:2");
  CHECK(findings_of(parse_bars("2024-01-08,0.14,0.14,0.14,0.14\n2024-01-09,14.5,14.5,14.5,14.5\n")) ==
        "suspect_jump:2");
}

TEST_CASE("night bars under the next day's date are refused, not sorted", "[misreads]") {
  std::vector<Time> times;
  for (const Time day : weekday_times(a_monday, seconds_per_day, 3)) {
    for (const int hour : {21, 22, 9, 10, 14}) times.push_back(day + hour * 3600);
  }
  CHECK_THROWS_WITH(parse_bars(walk_at(times)), has("line 3") && has("next trading day"));
  std::sort(times.begin(), times.end());
  std::swap(times[0], times[1]);
  CHECK(findings_of(parse_bars(walk_at(times))) == "out_of_order:2");
}

TEST_CASE("of rows with one time the fullest is kept", "[misreads]") {
  const std::array<std::string, 2> rows{"2024-01-08,EQ,99,101,98,100,900\n", "2024-01-08,EQ,104,104,97,97,200\n"};
  const std::string header = "Date,Series,Open,High,Low,Close,Volume\n";
  for (const std::size_t first : {0, 1}) {
    const BarFile file = parse_bars(header + rows[first] + rows[1 - first]);
    CHECK(file.bars.close == std::vector{100.0});
    CHECK_THAT(file.warnings.at(0).message, has("disagree"));
  }
  CHECK(parse_bars(header + "2024-01-08,IL,104,104,104,104,5000\n" + rows[0] + "2024-01-09,EQ,99,101,98,99,9\n")
            .bars.close == std::vector{100.0, 99.0});
  CHECK(parse_bars("2024-01-08 10:00,2,3,1,2\n2024-01-08 10:00,2,4,1,3\n").bars.close == std::vector{3.0});
}

TEST_CASE("a row that lacks only its volume is kept", "[misreads]") {
  const BarFile file =
      parse_bars("Date,Open,High,Low,Close,Volume\n2024-01-08,2,3,1,2\n2024-01-09,2,3,1,2,7\n2024-01-10,2,3,1,2");
  CHECK(findings_of(file) == "unreadable_row:4 missing_volume:2");
}

TEST_CASE("volumes follow a split unless they are adjusted already", "[misreads]") {
  const auto adjusted_volume = [](int before, double adjusted_close) {
    return parse_bars(fmt::format("Date,Open,High,Low,Close,Adj Close,Volume\n2024-01-08,500,506,499,503.85,{},{}\n"
                                  "2024-01-09,99,101,98,100,100,5000\n",
                                  adjusted_close, before),
                      {.adjusted = true})
        .bars.volume.at(0);
  };
  CHECK(adjusted_volume(1000, 100.5) == 5000);
  CHECK(adjusted_volume(4000, 100.5) == 4000);
  CHECK(adjusted_volume(1000, 490) == 1000);
}

TEST_CASE("raw bars remember their adjustment and their dropped rows", "[misreads]") {
  const std::string rows =
      "Date,Open,High,Low,Close,Adj "
      "Close\n2024-01-08,2,3,1,2,1\n2024-01-09,2,3,-4,-3,1\n2024-01-10,2,3,1,2,\n2024-01-15,2,3,1,2,2\n";
  CHECK(parse_bars(rows).bars.adjustment == std::vector{0.5, 0.5, 1.0});
  CHECK(parse_bars(rows, {.adjusted = true}).bars.adjustment.empty());
  const Bars weeks = parse_bars(rows + "2024-01-16,2,3,1,2,2\n", {.resample = parse_duration("1w")}).bars;
  CHECK(weeks.adjustment == std::vector{0.5, 1.0});
  CHECK(weeks.dropped == std::vector{make_time({2024, 1, 9})});
  CHECK(weeks.dropped_low == std::vector{-4.0});
  CHECK(column_for(parse_bars("Date,Open,High,Low,Close,Adj Close\n2024-01-08,2,3,1,2,\n"), "adjusted_close").empty());
}

TEST_CASE("resampling follows a market's own hours", "[misreads]") {
  const Time opening = a_monday + 9 * 3600 + 900;
  const ReadOptions hours{.resample = parse_duration("1h"), .resample_offset = parse_duration("15min")};
  CHECK(parse_bars(walk_at(weekday_times(opening, 900, 8)), hours).bars.time == std::vector{opening, opening + 3600});

  std::vector<Time> times;
  for (const Time week : {a_monday, a_monday + 7 * seconds_per_day}) {
    for (Time at = week - 7200; at < week + 5 * seconds_per_day - 7200; at += 7200) times.push_back(at);
  }
  ReadOptions weeks{.resample = parse_duration("1w")};
  CHECK_THAT(parse_bars(walk_at(times, "Z"), weeks).warnings.at(0).message,
             has("data.to_time_zone: America/New_York+7"));
  weeks.to_time_zone = "America/New_York+7";
  const BarFile file = parse_bars(walk_at(times, "Z"), weeks);
  CHECK(file.bars.size() == 2);
  CHECK(warning_codes_of(file) == "partial_last_bar");
}

TEST_CASE("ticks become bars of their bids", "[misreads]") {
  const std::string ticks =
      "<DATE>\t<TIME>\t<BID>\t<ASK>\t<LAST>\t<VOLUME>\t<FLAGS>\n"
      "2024.03.04\t00:00:01.359\t1.08000\t1.08010\t\t\t6\n2024.03.04\t00:00:01.399\t1.08007\t\t\t\t2\n"
      "2024.03.04\t00:00:01.438\t1.07999\t1.08009\t\t\t6\n2024.03.04\t00:00:59.000\t\t1.08020\t\t\t4\n"
      "2024.03.04\t00:01:04.543\t1.08003\t\t\t\t2\n";
  CHECK_THROWS_WITH(parse_bars(ticks), has("ticks") && has("data.resample"));
  const BarFile file = parse_bars(ticks, {.resample = parse_duration("1min")});
  const Bars& bars = file.bars;
  CHECK(bars.time == std::vector{make_time({2024, 3, 4}), make_time({2024, 3, 4}, 0, 1)});
  CHECK(std::vector{bars.open[0], bars.high[0], bars.low[0], bars.close[0]} ==
        std::vector{1.08, 1.08007, 1.07999, 1.07999});
  CHECK(bars.volume == std::vector{3.0, 1.0});
  CHECK(bars.spread == std::vector{10.0, 17.0});
  CHECK(file.findings.empty());
}
