#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <memory>

#include "barq/env/table.hpp"
#include "env/findings.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using namespace barq;
using namespace barq::env;
using test::findings_of;
using test::has;

namespace {

const std::string two_days = "time,open,high,low,close,volume\n2024-03-13,2.5,3,1,2,10\n2024-03-14,2,4,1.5,3,20\n";

void check_two_days(const BarFile& file) {
  const Bars& bars = file.bars;
  CHECK(bars.time == std::vector{make_time({2024, 3, 13}), make_time({2024, 3, 14})});
  CHECK(std::vector{bars.open, bars.high, bars.low, bars.close, bars.volume} ==
        std::vector<std::vector<double>>{{2.5, 2}, {3, 4}, {1, 1.5}, {2, 3}, {10, 20}});
  CHECK(file.warnings.empty());
}

/// Each file holds its text `repeats` times.
std::string packed(int format, int filter, const std::vector<std::pair<std::string, std::string>>& files,
                   std::size_t repeats = 1) {
  std::string bytes(1 << 20, '\0');
  std::size_t used = 0;
  const std::unique_ptr<archive, int (*)(archive*)> out(archive_write_new(), archive_write_free);
  archive_write_set_format(out.get(), format);
  archive_write_add_filter(out.get(), filter);
  archive_write_set_bytes_in_last_block(out.get(), 1);
  archive_write_open_memory(out.get(), bytes.data(), bytes.size(), &used);
  for (const auto& [name, text] : files) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(text.size() * repeats));
    archive_write_header(out.get(), entry.get());
    for (std::size_t count = 0; count < repeats; ++count) archive_write_data(out.get(), text.data(), text.size());
  }
  REQUIRE(archive_write_close(out.get()) == ARCHIVE_OK);
  return bytes.substr(0, used);
}

std::string zipped(const std::vector<std::pair<std::string, std::string>>& files) {
  return packed(ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, files);
}

std::string symbols_of(const std::vector<SymbolFile>& files) {
  std::string text;
  for (const SymbolFile& one : files) text += fmt::format("{}:{} ", one.symbol, one.file.bars.size());
  return text;
}

}  // namespace

TEST_CASE("a compressed file reads as the plain one, and a cut one is refused", "[sources]") {
  const test::TempDir folder;
  for (const int filter : {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD}) {
    CAPTURE(filter);
    const std::string bytes = packed(ARCHIVE_FORMAT_RAW, filter, {{"x", two_days}});
    check_two_days(parse_bars(bytes));
    CHECK(symbols_of(read_symbols(folder.write("BRK.B.csv.gz", bytes))) == "BRK.B:2 ");
    CHECK_THROWS_AS(parse_bars(bytes.substr(0, bytes.size() - 20)), InputError);
  }
  std::string damaged = packed(ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP, {{"x", two_days}});
  damaged[damaged.size() - 6] ^= 1;
  CHECK_THROWS_WITH(read_bars(folder.write("x.csv.gz", damaged)), has("checksum"));
}

TEST_CASE("an archive holds one table beside its readme, or a basket", "[sources]") {
  check_two_days(parse_bars(zipped({{"README.txt", two_days}, {"a/x.csv", two_days}, {"__MACOSX/a/._x.csv", "junk"}})));
  const BarFile noted = parse_bars(zipped({{"x.csv", two_days}, {"status.txt", "No gaps found"}}));
  CHECK_THAT(noted.warnings.at(0).message, has("status.txt"));

  const std::string basket =
      packed(ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_XZ, {{"fx/GBP.txt", two_days}, {"fx/EUR.csv", two_days}});
  CHECK(symbols_of(parse_symbols(basket)) == "EUR:2 GBP:2 ");
  CHECK_THROWS_WITH(parse_bars(basket), has("GBP and EUR") && has("basket"));
  CHECK_THROWS_WITH(parse_symbols(zipped({{"a.csv", two_days}, {"b.csv", "junk"}})), has("b.csv: found no bars"));
  CHECK_THROWS_WITH(parse_symbols(zipped({{"1/a.csv", two_days}, {"2/a.csv", two_days}})), has("two tables name"));
  CHECK_THROWS_WITH(parse_bars(zipped({{"readme", "hello"}})), has("no table"));
  CHECK_THROWS_WITH(parse_bars(zipped({{"[Content_Types].xml", "<a/>"}})), has("Excel workbook"));
  CHECK_THROWS_WITH(parse_bars("PAR1...."), has("Parquet") && has("Python"));
}

TEST_CASE("the limits hold for what a file unpacks to", "[sources]") {
  std::string rows;
  while (rows.size() < 1 << 20) rows += "2024-03-13 00:00:00,2.00000,3.00000,1.00000,2.00000,100\n";
  CHECK_THROWS_WITH(parse_bars(packed(ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_ZSTD, {{"x", rows}}, 520)),
                    has("unpacks to more than the limit"));
}

TEST_CASE("JSON reads in the shapes that programs write", "[sources]") {
  const std::string first = R"("open": 2.5, "high": 3, "low": 1, "close": 2, "volume": 10)";
  const std::string second = R"("volume": "20", "open": "2", "high": "4", "low": "1.5", "close": "3")";
  const std::string arrays = "[[1710288000000, 2.5, 3, 1, 2, 10], [1710374400000, 2, 4, 1.5, 3, 2e1]]";
  const std::string columns = R"("o": [2.5, 2], "h": [3, 4], "l": [1, 1.5], "c": [2, 3], "v": [10, 20])";
  const std::vector<std::string> shapes{
      arrays,
      "\xEF\xBB\xBF\n " + arrays + "\r\n",
      R"({"error": [], "result": {"XBT": )" + arrays + R"(, "last": 1}})",
      R"([{"date": "2024-03-13", )" + first + R"(}, {"date": "2024-03-14", )" + second + "}]",
      R"({"date": "2024-03-13", )" + first + "}\n" + R"({"date": "2024-03-14", )" + second + "}\n",
      R"({"Meta": {"1. Name": "x"}, "Daily": {"2024-03-14": {)" + second + R"(}, "2024-03-13": {)" + first + "}}}",
      R"({"s": "ok", "t": [1710288000, 1710374400], )" + columns + "}",
      R"({"result": [{"timestamp": [1710288000, 1710374400], "quote": [{)" + columns + "}]}]}",
      R"({"open": {"1710288000": 2.5, "1710374400": 2}, "high": {"1710288000": 3, "1710374400": 4},
               "low": {"1710288000": 1, "1710374400": 1.5}, "close": {"1710288000": 2, "1710374400": 3},
               "volume": {"1710288000": 10, "1710374400": 20}})",
      R"({"columns": ["close", "high", "low", "open", "volume"], "index": ["2024-03-13", "2024-03-14"],
               "data": [[2, 3, 1, 2.5, 10], [3, 4, 1.5, 2, 20]]})",
      R"({"candles": [{"time": "2024-03-13", "volume": 10, "bid": {"o": "2.5", "h": "3", "l": "1", "c": "2"}},
                           {"time": "2024-03-14", "volume": 20, "bid": {"o": "2", "h": "4", "l": "1.5", "c": "3"}}]})"};
  for (const std::string& json : shapes) {
    CAPTURE(json);
    check_two_days(parse_bars(json));
  }
  check_two_days(parse_bars(zipped({{"x.json", arrays}})));
  check_two_days(parse_bars("[Date],[Open],[High],[Low],[Close],[Volume]" + two_days.substr(two_days.find('\n'))));
  CHECK(symbols_of(parse_symbols(R"({"B": )" + arrays + R"(, "A": )" + arrays + "}")) == "A:2 B:2 ");

  const BarFile holed =
      parse_bars(R"([{"date": "2024-03-13", )" + first + R"(}, {"date": "2024-03-14", "open": null}])");
  CHECK_THAT(holed.warnings.at(0).message, has("null or empty price, at row 2"));
  CHECK_THROWS_WITH(parse_bars(arrays.substr(0, 50)), has("not valid JSON") && has("column 51"));
  CHECK_THROWS_WITH(parse_bars(R"({"t": [1710288000], )" + columns + "}"), has("'t' and 'o'"));
  CHECK_THROWS_WITH(parse_bars(std::string(1000, '[')), has("deep"));
}

TEST_CASE("a symbol column parts a file into histories", "[sources]") {
  const std::string rows =
      ",Open,High,Low,Close\n2024-03-13,B,2,3,1,2\n2024-03-14,B,,3,1,2\n2024-03-14,A,5,6,4,5\n2024-03-15,A,5,6,4,6\n";
  CHECK_THROWS_WITH(parse_bars("Date,Ticker" + rows), has("'Ticker'") && has("B and A"));
  const std::vector<SymbolFile> files = parse_symbols("Date,Ticker" + rows);
  CHECK(symbols_of(files) == "A:2 B:1 ");
  CHECK(files[0].file.bars.close == std::vector{5.0, 6.0});
  CHECK(findings_of(files[1].file) == "null_row:3");
  CHECK(parse_bars("Date,Ticker" + rows, {.columns = {{"symbol", "none"}}}).bars.size() == 3);
  CHECK(parse_bars("Date,Name" + rows).warnings.at(0).code == "mixed_symbols");
  CHECK(symbols_of(parse_symbols("Date,Name" + rows, {.columns = {{"symbol", "Name"}}})) == "A:2 B:1 ");
  CHECK(parse_symbols("Date,Ticker" + rows, {.from = make_time({2024, 3, 14})}).at(0).file.warnings.at(0).code ==
        "symbol_left_out");
  CHECK_THROWS_WITH(parse_symbols("Date,Ticker" + rows + "2024-03-16,,2,3,1,2\n"), has("line 6 has no symbol"));

  CHECK(symbols_of(parse_symbols("Date,Ticker" + rows + "2024-03-18,a.,5,6,4,6\n")) == "A:3 B:1 ");
  CHECK(symbols_of(parse_symbols("Date,Ticker" + rows + "2024-03-15,a.,5,6,4,6\n")) == "A:2 B:1 a.:1 ");

  const Table table{.time = {0, 0},
                    .columns = {{"open", {2, 5}}, {"high", {3, 6}}, {"low", {1, 4}}, {"close", {2, 5}}},
                    .texts = {{"symbol", {"B", "A"}}}};
  CHECK(clean_symbols(table).at(0).file.bars.close == std::vector{5.0});
  CHECK_THROWS_WITH(clean_bars(table), has("B and A"));
}
