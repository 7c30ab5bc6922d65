#include "barq/env/reader.hpp"

#include <fmt/format.h>

#include <sstream>

#include "env/random_bars.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using namespace barq;
using namespace barq::env;
using test::has;

namespace {

/// The two bars that every dialect below spells.
void check_the_two_bars(const std::string& content, const ReadOptions& options = {}) {
  CAPTURE(content);
  const BarFile file = parse_bars(content, options);
  CHECK(file.bars.time == std::vector{make_time({2024, 3, 13}, 9), make_time({2024, 3, 14}, 14, 30)});
  CHECK(file.bars.open == std::vector{1200.5, 1210.25});
  CHECK(file.bars.high == std::vector{1215.0, 1220.75});
  CHECK(file.bars.low == std::vector{1198.25, 1205.0});
  CHECK(file.bars.close == std::vector{1210.0, 1207.5});
  CHECK(file.bars.volume == std::vector{1500.0, 2000.0});
  CHECK(file.findings.empty());
}

const std::string first_bar_numbers = "1200.5,1215,1198.25,1210,1500";
const std::string second_bar_numbers = "1210.25,1220.75,1205,1207.5,2000";

std::string with_times(const std::string& first, const std::string& second) {
  return fmt::format("{},{}\n{},{}\n", first, first_bar_numbers, second, second_bar_numbers);
}

const std::string two_plain_rows = with_times("2024-03-13 09:00", "2024-03-14 14:30");
const std::string plain_header = "time,open,high,low,close,volume\n";

std::vector<std::string> times_read(const std::vector<std::string>& times, const ReadOptions& options = {}) {
  std::string content;
  for (const std::string& time : times) content += time + ",2,3,1,2\n";
  std::vector<std::string> result;
  for (const Time time : parse_bars(content, options).bars.time) result.push_back(format_time(time));
  return result;
}

std::string as_utf16(const std::string& ascii, bool little_endian) {
  std::string bytes;
  for (const char c : ascii) bytes += little_endian ? std::string{c, '\0'} : std::string{'\0', c};
  return bytes;
}

}  // namespace

TEST_CASE("times read in every spelling, with and without a header", "[reader]") {
  const std::vector<std::pair<std::string, std::string>> spellings{
      {"2024-03-13T09:00:00", "2024-03-14T14:30:00"},
      {"2024.03.13 09:00", "2024.03.14 14:30"},
      {"2024/3/13 9:00", "2024/3/14 14:30"},
      {"20240313 090000", "20240314 143000"},
      {"202403130900", "20240314143000"},
      {"13.03.2024 09:00:00.000", "14.03.2024 14:30:00.000"},
      {"3/13/2024 9:00 AM", "3/14/2024 2:30:00\u202FPM"},
      {"13/03/24 09:00", "14/03/24 14:30"},
      {"240313 090000", "240314 143000"},
      {"2024-03-13 09-AM", "2024-03-14 02:30-PM"},
      {"13-Mar-24 09:00", "14-MAR-24 14:30"},
      {"\"Wed, March 13, 2024 9:00\"", "14. März 2024 14:30"},
      {"2024年3月13日 9:00", "2024年3月14日 14:30"},
      {"2024-03-13T02:00:00-07:00", "2024-03-14 20:00:00+0530"},
      {"13.03.2024 11:00:00.000 GMT+0200", "14.03.2024 14:30:00Z"},
      {"1710320400", "1710426600.0"},
      {"1710320400000", "1710426600000000"},
      {"1710320400000000000", "1710426600000000000"},
      {"45364.375", "45365.6041666667"}};
  for (const auto& [first, second] : spellings) {
    check_the_two_bars(with_times(first, second));
    check_the_two_bars(plain_header + with_times(first, second));
  }
  for (const auto& [first, second] :
       std::vector<std::pair<std::string, std::string>>{{"2024.03.13,09:00", "2024.03.14,14:30"},
                                                        {"20240313,090000", "20240314,143000"},
                                                        {"20240313,90000", "20240314,143000"},
                                                        {"20240313,0900", "20240314,1430"},
                                                        {"45364,0.375", "45365,0.6041666667"}}) {
    check_the_two_bars(with_times(first, second));
    check_the_two_bars("Date," + plain_header + with_times(first, second));
  }
}

TEST_CASE("headers read in any case, order and language", "[reader]") {
  for (const std::string header :
       {"<DATE>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>", " Date , Open Price ,High Price,Low Price,Close Price,Volume (BTC)",
        "Index,X.Open,X.High,X.Low,X.Close,X.Volume", "date,1. open,2. high,3. low,4. close,5. volume",
        "DateTime,BidOpen,BidHigh,BidLow,BidClose,TickVolume", ",o,h,l,c,v",
        "Datum,Eröffnung,Hoch,Tief,Schluss,Volumen", "Data,Otwarcie,Najwyższy,Najniższy,Zamknięcie,Wolumen",
        "ДАТА,Откр.,Макс.,Мин.,Цена,Объём", "日期,开盘价,最高价,最低价,收盘价,成交量(手)",
        "Price,Open,High,Low,Close,Volume\nTicker,X,X,X,X,X\nDate,,,,,",
        "My bars: open and close\nExported,2024-05-01\n\n,,,\ntime,open,high,low,close,volume\n,USD,USD,USD,USD,lots",
        "\xC8\xD5\xC6\xDA,\xBF\xAA\xC5\xCC,\xD7\xEE\xB8\xDF,\xD7\xEE\xB5\xCD,\xCA\xD5\xC5\xCC,vol"}) {  // GBK
    check_the_two_bars(fmt::format("{}\n{}", header, two_plain_rows));
  }
  check_the_two_bars(
      ",Symbol,Vol.,Prev Close,Price,Open Interest,Low,Date,High,Open,Volume MA\n"
      "0,X,2K,1,1207.5,7,1205,2024-03-14 14:30,1220.75,1210.25,9\n"
      "1,X,1.5K,1,1210,7,1198.25,2024-03-13 09:00,1215,1200.5,9\n");
  // A spreadsheet has rounded the first column.
  check_the_two_bars("unix," + plain_header +
                     with_times("1.71032E+12,2024-03-13 09:00", "1.71043E+12,2024-03-14 14:30"));

  check_the_two_bars("unix," + plain_header +
                     with_times("1710000000000,2024-03-13 09:00", "1710000000000,2024-03-14 14:30"));
  check_the_two_bars("Date,Open,High,Low,Close Close price adjusted for splits.,Volume\n" + two_plain_rows);
  // No header, and a volume-weighted price before the volume.
  check_the_two_bars(
      "1710320400,1200.5,1215,1198.25,1210,1205.1,1500,7\n1710426600,1210.25,1220.75,1205,1207.5,1211.3,2000,9\n");

  const BarFile unknown = parse_bars("aika,avaus,ylin,alin,sulku,vaihto\n" + two_plain_rows);
  CHECK(unknown.bars.close == std::vector{1210.0, 1207.5});
  CHECK(unknown.warnings.at(0).code == "unknown_header");
}

TEST_CASE("a spreadsheet's separators, numbers, line ends and encodings change nothing", "[reader]") {
  const std::string plain = plain_header + two_plain_rows;
  check_the_two_bars("\xEF\xBB\xBF" + plain);
  check_the_two_bars("\xFF\xFE" + as_utf16(plain, true));
  check_the_two_bars("\xFE\xFF" + as_utf16(plain, false));
  check_the_two_bars(as_utf16(plain, true));
  check_the_two_bars("２０２４－０３－１３ ０９：００,１２００．５,1215,1198.25,1210,1500\n2024-03-14 14:30," +
                     second_bar_numbers);
  check_the_two_bars(
      "sep=;\r\ntime;open;high;low;close;volume;\r\n2024-03-13 09:00;1200,5;1215;1198,25;1210;1500;\r\n;;;;;;\r\n"
      "2024-03-14 14:30\u00A0;1.210,25;1 220,75;1\u00A0205,00;1207,5 €;2.000;");
  check_the_two_bars(
      "2024-03-13 09:00\t1200,5\t1215\t1198,25\t1210\t1500\r"
      "2024-03-14 14:30\t1210,25\t1220,75\t1205\t1207,5\t2000\r");
  check_the_two_bars(
      "2024-03-13 09:00  1200.5 1215 1198.25 1210 1500\n"
      "2024-03-14 14:30 1210.25   1220.75 1205 1207.5 2000\n");
  check_the_two_bars(
      "2024-03-13 09:00|1'200.5|1215|1198.25|1.21e3|1500\r\r\n"
      "2024-03-14 14:30|1210.25|1220.75|1205|1207.5|2E3\r\r\n");
  check_the_two_bars(
      "\"2024-03-13 09:00\",\"1,200.50\",\"1,215\",\"$1,198.25\", $1210,\"1,500\"\n  \n"
      "=\"2024-03-14 14:30\", \"1,210.25\" ,1220.75,1205,1207.5,2000\n");
  check_the_two_bars(
      fmt::format("\"2024-03-13 09:00,{}\"\n\"2024-03-14 14:30,{}\"\n", first_bar_numbers, second_bar_numbers));
}

TEST_CASE("what is ambiguous is refused with the key that settles it", "[reader]") {
  using Times = std::vector<std::string>;
  const Times either{"01/02/2024", "01/03/2024"};
  CHECK_THROWS_WITH(times_read(either), has("line 1") && has("2024-02-01 or 2024-01-02") && has("data.time_format"));
  CHECK(times_read(either, {.time_format = "day_first"}).back() == "2024-03-01T00:00:00");
  CHECK(times_read(either, {.time_format = "month_first"}).back() == "2024-01-03T00:00:00");
  CHECK(times_read(either, {.time_format = "%m/%d/%Y"}).back() == "2024-01-03T00:00:00");
  CHECK(times_read({"01/01/2024 10:00", "01/01/2024 11:00"}).back() == "2024-01-01T11:00:00");
  CHECK_THROWS_WITH(times_read({"13/01/2024", "01/14/2024"}), has("mix two orders") && has("line 2"));
  CHECK_THROWS_WITH(times_read({"15/01/21 10:00", "15/01/21 11:00"}), has("day_first or year_first"));
  CHECK_THROWS_WITH(times_read({"13/01/2024"}, {.time_format = "month_first"}), has("data.time_format"));

  Times late_proof;  // further down than the rows that the layout is detected from
  for (int minute = 0; minute < 1440; ++minute)
    late_proof.push_back(fmt::format("01/12/2024 {}:{:02}", minute / 60, minute % 60));
  late_proof.emplace_back("01/13/2024 0:00");
  CHECK(times_read(late_proof).front() == "2024-01-12T00:00:00");

  const std::string commas = R"(2024-03-13,"1,234","1,240","1,230","1,235")";
  CHECK_THROWS_WITH(parse_bars(commas), has("1,235") && has("data.decimal"));
  CHECK(parse_bars(commas, {.decimal = ','}).bars.open.at(0) == 1.234);
  CHECK(parse_bars(commas, {.decimal = '.'}).bars.open.at(0) == 1234);

  const std::string two_symbols = "Date,Close,Close,High,High,Low,Low,Open,Open\n2024-03-13,2,20,3,30,1,10,2,20\n";
  CHECK_THROWS_WITH(parse_bars(two_symbols), has("columns 8") && has("data.columns"));
  CHECK(parse_bars(two_symbols, {.columns = {{"open", "9"}, {"high", "5"}, {"low", "7"}, {"close", "3"}}})
            .bars.low.at(0) == 10);
}

TEST_CASE("columns and time forms can be named", "[reader]") {
  check_the_two_bars(
      "when,a,b,d,e,f\n" + with_times("073/2024 09h00", "074/2024 14h30"),
      {.columns = {{"time", "When"}, {"open", "a"}, {"high", "b"}, {"low", "4"}, {"close", "e"}, {"volume", "f"}},
       .time_format = "%j/%Y %Hh%M"});
  CHECK(parse_bars(plain_header + two_plain_rows, {.columns = {{"volume", "none"}}}).bars.volume.empty());
  CHECK_THROWS_WITH(parse_bars(plain_header + two_plain_rows, {.columns = {{"close", "last"}}}),
                    has("data.columns.close") && has("time | open"));
  CHECK(times_read({"-86400"}, {.time_format = "unix"}).at(0) == "1969-12-31T00:00:00");
}

TEST_CASE("time zones follow their clock changes", "[reader]") {
  using Times = std::vector<std::string>;
  CHECK(times_read({"2024-01-15 12:00", "2024-07-15 12:00"}, {.time_zone = "America/New_York"}) ==
        Times{"2024-01-15T17:00:00", "2024-07-15T16:00:00"});
  CHECK(times_read({"2024-11-03 00:30", "2024-11-03 01:30", "2024-11-03 01:30", "2024-11-03 02:30"},
                   {.time_zone = "America/New_York"}) ==
        Times{"2024-11-03T04:30:00", "2024-11-03T05:30:00", "2024-11-03T06:30:00", "2024-11-03T07:30:00"});
  CHECK(times_read({"2024-03-10 01:00", "2024-03-10 03:00"}, {.time_zone = "America/New_York"}) ==
        Times{"2024-03-10T06:00:00", "2024-03-10T07:00:00"});
  CHECK(times_read({"2024-01-15 22:00Z", "2024-03-12 21:00Z"}, {.to_time_zone = "America/New_York+7"}) ==
        Times{"2024-01-16T00:00:00", "2024-03-13T00:00:00"});
  CHECK(times_read({"2024-01-15 12:00"}, {.time_zone = "-05:00", .to_time_zone = "UTC+2"}).at(0) ==
        "2024-01-15T19:00:00");
  CHECK_THROWS_WITH(times_read({"2024-01-15"}, {.time_zone = "Mars/Olympus"}), has("data.time_zone") && has("Mars"));
  CHECK_THROWS_WITH(times_read({"2024-01-15"}, {.to_time_zone = "UTC"}), has("data.time_zone"));
  CHECK_THROWS_WITH(times_read({"2024-01-15 12:00+02:00", "2024-01-15 13:00"}), has("line 2") && has("data.time_zone"));
}

TEST_CASE("a file that holds no bars is refused with its name and the cause", "[reader]") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "empty"},
      {plain_header, "header but no bars"},
      {"PK\x03\x04....", "Excel workbook"},
      {R"({"Note": "call limit reached"})", "JSON"},
      {"Date,Close\n2024-03-13,5\n", "four numbers"},
      {"Date,Open,High,Low,Volume\n2024-03-13,2,3,1,100\n", "data.columns.close"},
      {"2024-03-13,1,3,2,2\n2024-03-14,1,3,2,2\n", "usual order"},
      {plain_header + "soon,2,3,1,2,5\n", "data.time_format"},
      {plain_header + "2024-03-13,2,5,3,5,1,5,2,5,7\n", "10 cells, not 6"},
      {plain_header + two_plain_rows + std::string(max_bar_line_bytes + 1, '7'), "line 4 is longer than the limit"}};
  for (const auto& [content, cause] : cases) {
    CHECK_THROWS_AS(parse_bars(content), InputError);
    CHECK_THROWS_WITH(parse_bars(content, {}, "x.csv"), has("x.csv: ") && has(cause));
  }
  const test::TempDir folder;
  CHECK_THROWS_WITH(read_bars(folder.path() / "absent.csv"), has("absent.csv") && has("No such file"));
  CHECK_THROWS_WITH(read_bars(folder.path()), has("is a folder"));
  const auto sparse = folder.write("huge.csv", two_plain_rows);
  std::filesystem::resize_file(sparse, max_bar_file_bytes + 1);
  CHECK_THROWS_WITH(read_bars(sparse), has("limit of 8 GiB"));
}

TEST_CASE("written bars read back exactly", "[reader][property]") {
  const test::TempDir folder;
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    kernels::RandomStream random(seed, 1);
    // The first is longer than one piece of the reader's input.
    Bars bars = test::random_bars(seed == 0 ? 12'000 : 1 + random.below(300), seed, 1 + random.below(100'000));
    if (seed % 2 == 1) bars.volume.clear();
    if (seed % 3 == 1) bars.spread.clear();
    const bool on_grid = seed % 4 != 3;
    if (!on_grid) {
      const double factor = std::exp(8 * random.normal());
      for (auto* prices : {&bars.open, &bars.high, &bars.low, &bars.close}) {
        for (double& price : *prices) price *= factor;
      }
    }
    bars.extra.push_back({"my, signal", bars.close});
    for (double& value : bars.extra[0].values) value = random.normal() * 1e-7;

    write_bars(folder.path() / "bars.csv", bars);
    const Bars read = read_bars(folder.path() / "bars.csv", {.strict = true, .extra = {"my, signal"}}).bars;
    const auto columns = [](const Bars& b) {
      return std::tie(b.time, b.open, b.high, b.low, b.close, b.volume, b.spread, b.extra.at(0).values);
    };
    CHECK((columns(read) == columns(bars)));
    if (on_grid) CHECK(read.point == bars.point);
  }
}

TEST_CASE("a character or a line end may straddle two pieces of the input", "[reader]") {
  std::ostringstream out;
  write_bars(out, test::random_bars(5000));
  std::string text;
  for (const char c : out.str() + "junk\n") text += c == '\n' ? "\r\n" : std::string(1, c);
  constexpr std::size_t piece_characters = std::size_t{1} << 18;
  const std::size_t line_end = text.rfind('\r', piece_characters - 8);
  for (std::size_t before = 0; before < 4; ++before) {
    const std::string padded = std::string(piece_characters - line_end - before, ' ') + text;
    const BarFile file = parse_bars(as_utf16(padded, true));
    CHECK(file.bars.size() == 5000);
    CHECK(file.findings.at(0).lines == std::vector<std::size_t>{5002});
  }
}
