#include "barq/env/table.hpp"

#include <cmath>

#include "support/catch.hpp"

using namespace barq;
using namespace barq::env;
using test::has;

namespace {

Table table_of_five_rows() {
  const auto at = [](int hour) { return make_time({2024, 3, 8}, hour); };
  return {.time = {at(10), at(12), at(11), missing_time, at(13)},
          .columns = {{"Open", {2, 3, 4, 5, 6}},
                      {"High", {3, 4, 3.5, 6, 7}},
                      {"Low", {1, 2, 3, 4, 5}},
                      {"Close", {2.5, 3, 4, 5, std::nan("")}},
                      {"Volume", {10, std::nan(""), 30, 40, 50}},
                      {"signal", {7, 8, 9, 1, 2}}}};
}

}  // namespace

TEST_CASE("a table in memory is cleaned as its rows in a file are", "[table]") {
  const ReadOptions options{.extra = {"signal"}};
  const BarFile table = clean_bars(table_of_five_rows(), options);
  const BarFile file = parse_bars(
      "time,Open,High,Low,Close,Volume,signal\n2024-03-08 10:00,2,3,1,2.5,10,7\n2024-03-08 12:00,3,4,2,3,,8\n"
      "2024-03-08 11:00,4,3.5,3,4,30,9\n,5,6,4,5,40,1\n2024-03-08 13:00,6,7,5,,50,2\n",
      options);
  const auto columns = [](const Bars& b) {
    return std::tie(b.time, b.open, b.high, b.low, b.close, b.volume, b.extra.at(0).values, b.point);
  };
  CHECK((columns(table.bars) == columns(file.bars)));
  CHECK(table.bars.high == std::vector{3.0, 4.0, 4.0});
  REQUIRE(table.findings.size() == file.findings.size());
  for (std::size_t at = 0; at < table.findings.size(); ++at) {
    CHECK(table.findings[at].code == file.findings[at].code);
    CHECK(table.findings[at].lines.at(0) + 1 == file.findings[at].lines.at(0));
  }
  CHECK_THAT(table.warnings.at(0).message, has("at row 4 (it has no time)"));
}

TEST_CASE("a table's offsets put its times on the wanted clock", "[table]") {
  Table table = table_of_five_rows();
  CHECK_THROWS_WITH(clean_bars(table, {.to_time_zone = "UTC"}), has("row 1") && has("data.time_zone"));
  table.utc_offset.assign(5, 2 * 3600);
  CHECK(clean_bars(table).bars.time.at(0) == make_time({2024, 3, 8}, 8));
  CHECK(clean_bars(table, {.to_time_zone = "Asia/Tokyo"}).bars.time.at(0) == make_time({2024, 3, 8}, 17));
}

TEST_CASE("a faulty table is refused with its name and the column", "[table]") {
  Table table = table_of_five_rows();
  table.columns[3].name = "x";
  CHECK_THROWS_WITH(clean_bars(table, {}, "frame"), has("frame: ") && has("data.columns.close") && has("Low | x"));
  CHECK(clean_bars(table, {.columns = {{"close", "x"}}}).bars.close.at(0) == 2.5);
  table.columns[0].values.pop_back();
  CHECK_THROWS_WITH(clean_bars(table), has("'Open' has 4 values for 5 times"));
  CHECK_THROWS_WITH(clean_bars({}), has("no rows"));
}
