#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>

#include "report/html.hpp"
#include "report/progress.hpp"
#include "report/summary.hpp"
#include "report/text.hpp"
#include "report/thinning.hpp"
#include "support/catch.hpp"

namespace barq::scenarios {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using test::has;

/// `count` minute bars, with the equity at 10,000 or just above but for a fall to 5,000 on one bar.
Result result_over(std::size_t count) {
  env::Bars bars;
  Result result;
  result.ledger.range = {0, count};
  for (std::size_t bar = 0; bar < count; ++bar) {
    const double wave = std::abs(std::sin(static_cast<double>(bar)));
    bars.time.push_back(1'600'000'020 + 60 * static_cast<env::Time>(bar));
    bars.close.push_back(1 + wave / 3);
    result.ledger.equity.push_back(bar == count / 3 ? 5000 : 10000 + wave);
    result.ledger.positions.push_back(env::every_action.at(bar % 3));
  }
  result.command = "run";
  result.data_name = "bars.csv";
  result.bars = std::make_shared<const env::Bars>(std::move(bars));
  for (const char* name : {"flat", "buy_and_hold", "short", "random"}) {
    result.assessment.baselines.push_back({name, {}, result.ledger.equity});
  }
  return result;
}

/// Adds more of everything than the page keeps.
void overfill(Result& result) {
  const Track track{0, {}, result.ledger.equity};
  result.informed = track;
  result.seeds = {track, track};
  for (std::size_t bar = 0; bar < 20'000; ++bar) {
    const double price = result.bars->close[bar];
    result.ledger.trades.push_back({env::Action::buy, bar, bar, 1e4 / price, price, price, 0, 0, {price}, price - 1.2});
  }
  AgentTraining trained;
  for (std::size_t update = 0; update < 1000; ++update) {
    trained.curve.push_back({.update = 250 * update, .loss = 1 / 0.3, .validation_profit = -1e4 / 3});
  }
  result.training.assign(32, trained);

  const std::vector<float> probabilities(1024, 1.0F / 1024);
  PolicyView& policy = result.policy.emplace(PolicyView{.support = {-10, 10, 1024}, .attention_heads = 8});
  policy.glimpses.assign(400, {.probabilities = {probabilities, probabilities, probabilities},
                               .attention = std::vector<float>(std::size_t{8} * 128, 1.0F / 128)});
  Search& search = result.search.emplace(Search{.keys = {"a", "b", "c", "d"}, .winners = {9999}});
  search.rows.assign(10'000, {.values = {"0.123456789", "21", "[candle, clock]", "<<<<"}, .score = 1 / 0.3});
  search.rows.back() = {.trial = 9999, .values = {"1", "2", "3", "4"}, .winner = true};
}

nlohmann::json data_of_page(const std::string& page) {
  const std::string opening = "id=\"data\">";
  const std::size_t begin = page.find(opening) + opening.size();
  return nlohmann::json::parse(page.substr(begin, page.find("</script>", begin) - begin));
}

}  // namespace

TEST_CASE("numbers are written for people", "[report]") {
  CHECK(grouped(-1234567.891, 2) == "-1,234,567.89");
  CHECK(grouped(999.6) == "1,000");
  CHECK(grouped(-0.001, 2) == "0.00");
  CHECK(as_percent(NAN) == "-");
  CHECK(as_duration(185) == "3m05s");
  CHECK(as_duration(7620) == "2h07m");
  CHECK(printable("a\x1b[2J\n") == "a?[2J?");
}

TEST_CASE("a log gets a line at each tenth, with the rate since the work was resumed", "[report]") {
  std::ostringstream log;
  ProgressDisplay display(log, ProgressDisplay::Style::lines);
  const ProgressDisplay::Clock::time_point start;
  for (int done = 500; done <= 1000; ++done) {
    display.show({"training", static_cast<std::uint64_t>(done), 1000}, start + done * milliseconds(100));
  }
  CHECK(log.str() ==
        "training  50%\n"
        "training  60%  10.0 updates/s  40s left\n"
        "training  70%  10.0 updates/s  30s left\n"
        "training  80%  10.0 updates/s  20s left\n"
        "training  90%  10.0 updates/s  10s left\n"
        "training 100%  10.0 updates/s  took 50s\n");
}

TEST_CASE("a terminal gets one line that is drawn over and never wraps", "[report]") {
  std::ostringstream terminal;
  {
    ProgressDisplay display(terminal, ProgressDisplay::Style::bar, 40);
    const ProgressDisplay::Clock::time_point start;
    display.show({"training", 0, 4000}, start);
    display.show({"training", 1, 4000}, start + milliseconds(1));
    display.show({"training", 2000, 4000, "updates", "loss 3.1"}, start + seconds(1));
  }
  CHECK(terminal.str() == "\rtraining [........]   0%\x1b[K\rtraining [####....]  50%  2,000 updates\x1b[K\n");
}

TEST_CASE("the summary aligns its figures and ends with the verdict", "[report]") {
  Result result = result_over(1500);
  result.assessment.figures = {.net_profit = 1234.5, .total_return = 0.12345, .sharpe = 1.5, .trades = 1200};
  result.assessment.reasons = {"It lost to chance."};
  result.informed = Track{.figures = {.net_profit = 2469}};
  std::ostringstream out;
  print_summary(out, result);
  CHECK_THAT(out.str(), has("Held out  1,500 bars of bars.csv, 2020-09-13 to 2020-09-14\n") &&
                            has("\n                profit  return  Sharpe  drawdown  trades") &&
                            has("\nagent         1,234.50   12.3%    1.50      0.0%   1,200") &&
                            has("\nbuy and hold      0.00    0.0%       -      0.0%       0") &&
                            has("50% of the informed trader's profit"));
  CHECK(out.str().ends_with("Verdict   no_edge\n        - It lost to chance.\n"));
}

TEST_CASE("thinning keeps both ends and stays within its cap", "[report]") {
  for (const std::size_t count : {1, 2, 9, 10, 11, 19, 20, 1000}) {
    const Thinning thinning(count, 10);
    CHECK(thinning.runs().size() <= 10);
    CHECK(thinning.runs().front() == env::Range{0, 1});
    CHECK(thinning.runs().back().end == count);
    CHECK((thinning.stride() == 1) == (count <= 10));
  }
}

TEST_CASE("the page's data holds any name as text", "[report]") {
  Result result = result_over(10);
  result.data_name = "</script><!-- \"a\\b\" \xff.csv";
  CHECK(data_of_page(report_html(result))["setup"]["data"] == "</script><!-- \"a\\b\" \xef\xbf\xbd.csv");
}

TEST_CASE("a page of a million bars is under 5 MB and loses neither the worst fall nor the winner", "[report][slow]") {
  Result result = result_over(1'000'000);
  overfill(result);
  const std::string page = report_html(result);
  CHECK(page.size() < 5'000'000);
  // For tests/bench/report_open.py.
  if (const char* path = std::getenv("BARQ_LARGE_REPORT")) std::ofstream(path) << page;

  const nlohmann::json data = data_of_page(page);
  const auto falls = data["timeline"]["drawdown"].get<std::vector<double>>();
  CHECK(*std::max_element(falls.begin(), falls.end()) == Approx(0.5).margin(1e-3));
  CHECK(data["timeline"]["equity"].back().get<double>() == Approx(result.ledger.equity.back()).margin(0.005));
  CHECK(data["search"]["rows"][0]["trial"] == 9999);
  const auto counts = data["trades"]["histogram"]["counts"].get<std::vector<int>>();
  CHECK(std::accumulate(counts.begin(), counts.end(), 0) == 20'000);
}

TEST_CASE("the fullest page stays under 5 MB with 500 symbols", "[report]") {
  Result result = result_over(40'000);
  overfill(result);
  result.long_exposure = result.short_exposure = result.bars->close;
  for (std::size_t index = 0; index < 500; ++index) {
    const env::Ledger ledger{
        .range = {0, 400}, .positions = std::vector(400, env::Action::sell), .equity = std::vector(400, 1 / 0.3)};
    SymbolResult& symbol = result.symbols.emplace_back(SymbolResult{std::string(100, 'X'), result.bars, ledger});
    symbol.ledger.equity.back() = symbol.figures.net_profit = -1e4 / 3 * static_cast<double>(index);
  }
  const std::string page = report_html(result);
  CHECK(page.size() < 5'000'000);
  const nlohmann::json rows = data_of_page(page)["symbols"]["rows"];
  REQUIRE(rows.size() == 500);
  CHECK(rows[0]["profits"].back().get<double>() == Approx(-1e4 / 3 * 499 - 1 / 0.3));
}

}  // namespace barq::scenarios
