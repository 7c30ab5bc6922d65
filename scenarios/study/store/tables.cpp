#include "study/store/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <functional>
#include <iterator>
#include <ostream>
#include <sstream>
#include <utility>
#include <vector>

#include "base/parallel.hpp"

namespace barq::scenarios {
namespace {

class CsvWriter {
 public:
  explicit CsvWriter(std::ostream& out) : out_(&out) {}

  template <typename... Cells>
  CsvWriter& add(const Cells&... cells) {
    ((put(cells), line_.push_back(',')), ...);
    return *this;
  }

  void end_row() {
    line_.back() = '\n';
    *out_ << line_;
    line_.clear();
  }

 private:
  void put(std::string_view text) { line_ += text; }
  template <std::floating_point T>
  void put(T value) {
    if (std::isfinite(value)) fmt::format_to(std::back_inserter(line_), "{}", value);
  }
  template <std::integral T>
  void put(T value) {
    line_ += std::to_string(value);
  }
  template <typename T>
  void put(const std::optional<T>& value) {
    if (value) put(*value);
  }

  std::ostream* out_;
  std::string line_;
};

/// Formats the rows on all cores, which is most of the time that a table of a million bars takes.
void write_bar_rows(std::ostream& out, env::Range bars, const std::function<void(CsvWriter&, std::size_t)>& add_cells) {
  constexpr std::size_t block_rows = 4096;
  std::vector<std::string> blocks(32);
  for (std::size_t first = bars.begin; first < bars.end && out; first += blocks.size() * block_rows) {
    base::parallel_for(blocks.size(), [&](std::size_t block) {
      std::ostringstream text;
      CsvWriter csv(text);
      const std::size_t begin = first + block * block_rows;
      for (std::size_t bar = begin; bar < std::min(begin + block_rows, bars.end); ++bar) {
        add_cells(csv, bar);
        csv.end_row();
      }
      blocks[block] = std::move(text).str();
    });
    for (const std::string& block : blocks) out << block;
  }
}

std::vector<std::string> symbol_cells(const Result& result) {
  std::vector<std::string> cells;
  cells.reserve(result.symbols.size());
  for (const SymbolResult& symbol : result.symbols) cells.push_back(csv_text(symbol.name));
  return cells;
}

}  // namespace

void write_decisions(std::ostream& out, const Result& result) {
  const env::Range range = result.ledger.range;
  if (!result.is_basket()) {
    out << "time,action\n";
    write_bar_rows(out, range, [&](CsvWriter& csv, std::size_t bar) {
      csv.add(env::format_time(result.bars->time[bar]), to_string(result.ledger.decisions[bar - range.begin]));
    });
    return;
  }
  CsvWriter csv(out);
  csv.add("time,symbol,action").end_row();
  const std::vector<std::string> names = symbol_cells(result);
  std::vector<std::size_t> rows(names.size());
  for (std::size_t bar = range.begin; bar < range.end; ++bar) {
    const std::string time = env::format_time(result.bars->time[bar]);
    for (std::size_t symbol = 0; symbol < names.size(); ++symbol) {
      const SymbolResult& own = result.symbols[symbol];
      const std::size_t own_bar = own.ledger.range.begin + rows[symbol];
      if (own_bar == own.ledger.range.end || own.bars->time[own_bar] != result.bars->time[bar]) continue;
      csv.add(time, names[symbol], to_string(own.ledger.decisions[rows[symbol]++])).end_row();
    }
  }
}

void write_trades(std::ostream& out, const Result& result) {
  const std::vector<env::Time>& time = result.bars->time;
  const std::vector<std::string> names = symbol_cells(result);
  CsvWriter csv(out);
  csv.add("entry_time,exit_time");
  if (result.is_basket()) csv.add("symbol");
  csv.add("side,units,entry_price,exit_price,profit,costs,spread,commission,slippage,swap");
  csv.add("exit_reason,ambiguous").end_row();
  for (const env::Trade& trade : result.ledger.trades) {
    csv.add(env::format_time(time[trade.entry_bar]), env::format_time(time[trade.exit_bar]));
    if (result.is_basket()) csv.add(names[trade.symbol]);
    csv.add(to_string(trade.side));
    csv.add(trade.units, trade.entry_price, trade.exit_price, trade.profit, trade.costs.total(), trade.costs.spread);
    csv.add(trade.costs.commission, trade.costs.slippage, trade.costs.swap, to_string(trade.exit), trade.ambiguous);
    csv.end_row();
  }
}

void write_equity(std::ostream& out, const Result& result) {
  const env::Ledger& ledger = result.ledger;
  CsvWriter header(out);
  header.add("time,equity", result.is_basket() ? "long_exposure,short_exposure" : "position,close");
  for (const env::Baseline& baseline : result.assessment.baselines) header.add(baseline.name);
  header.end_row();
  write_bar_rows(out, ledger.range, [&](CsvWriter& csv, std::size_t bar) {
    const std::size_t row = bar - ledger.range.begin;
    csv.add(env::format_time(result.bars->time[bar]), ledger.equity[row]);
    if (result.is_basket()) {
      csv.add(result.long_exposure[row], result.short_exposure[row]);
    } else {
      csv.add(to_string(ledger.positions[row]), result.bars->close[bar]);
    }
    for (const env::Baseline& baseline : result.assessment.baselines) csv.add(baseline.equity[row]);
  });
}

void write_training(std::ostream& out, std::span<const AgentTraining> training) {
  CsvWriter csv(out);
  csv.add("fold,seed,update,loss,value,epsilon,learning_rate,gradient_norm,clipped_low,clipped_high");
  csv.add("validation_profit,validation_score,chosen,diverged");
  if (!training.empty() && !training.front().symbol.empty()) csv.add("symbol");
  csv.end_row();
  for (const AgentTraining& agent : training) {
    for (const CurvePoint& point : agent.curve) {
      csv.add(agent.fold, agent.index, point.update);
      // The device's figures have only a float's digits.
      for (const double figure : {point.loss, point.value, point.epsilon, point.learning_rate, point.gradient_norm,
                                  point.clipped.low, point.clipped.high}) {
        csv.add(static_cast<float>(figure));
      }
      csv.add(point.validation_profit);
      csv.add(point.validation_score, !agent.diverged && point.update == agent.chosen_update);
      csv.add(agent.diverged && &point == &agent.curve.back());
      if (!agent.symbol.empty()) csv.add(csv_text(agent.symbol));
      csv.end_row();
    }
  }
}

void write_trials(std::ostream& out, const Search& search) {
  CsvWriter csv(out);
  csv.add("trial,fold");
  for (const std::string& key : search.keys) csv.add(csv_text(key));
  csv.add("status,winner,updates,diverged_seeds,validation_score,validation_worst_score,validation_best_score");
  csv.add("validation_net_profit,validation_sharpe,validation_max_drawdown,validation_trades,validation_exposure,note");
  csv.end_row();
  for (const TrialRow& row : search.rows) {
    csv.add(row.trial, row.fold);
    for (const std::string& value : row.values) csv.add(csv_text(value));
    csv.add(to_string(row.status), row.winner, row.updates, row.diverged_seeds);
    csv.add(row.score, row.worst_score, row.best_score);
    if (const auto& figures = row.validation) {
      csv.add(figures->net_profit, figures->sharpe, figures->max_drawdown, figures->trades, figures->exposure);
    } else {
      csv.add("", "", "", "", "");
    }
    csv.add(csv_text(row.note)).end_row();
  }
}

}  // namespace barq::scenarios
