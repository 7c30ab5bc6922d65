#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "barq/env/account.hpp"
#include "study/plan/terms.hpp"

namespace barq::python {

/// Bars with their scaled features and market, and the episode that is being played in them.
class Episodes {
 public:
  /// `symbol` may be empty where there is one. `part` is train, validation, test or all. The scaler is fitted on the
  /// training part of `fold`.
  Episodes(const scenarios::Scenario& scenario, const scenarios::Sources& sources, const std::string& symbol,
           const std::string& part, std::size_t fold);
  Episodes(const Episodes&) = delete;
  Episodes& operator=(const Episodes&) = delete;

  env::Range part() const { return part_; }
  const env::Bars& bars() const { return market_.bars(); }
  std::vector<Warning> warnings() const;
  const std::vector<std::string>& feature_names() const { return feature_names_; }
  std::size_t window() const { return window_; }
  bool shows_open_profit() const { return market_.rules().has_stops(); }
  std::size_t observation_size() const;

  /// Starts flat at the first bar of `range`, which must lie in part().
  void reset(env::Range range);

  /// The last step of an episode also closes the position, which changes equity() but no reward or observation.
  env::Step step(env::Action action);

  /// The window's features, oldest bar first, the position one-hot, and with stops the open profit.
  void observe(std::span<float> observation) const;

  std::size_t bar() const { return account().bar(); }
  env::Action position() const { return seen_position_; }
  double equity() const { return account().equity(); }

  /// The episode's decisions as `barq replay` reads them, ending flat.
  std::string decisions_csv() const;

 private:
  const env::Account& account() const;

  scenarios::Terms terms_;
  std::size_t symbol_;
  env::Market market_;
  env::Features features_;
  std::vector<std::string> feature_names_;
  std::size_t window_;
  env::Range part_;

  std::optional<env::Account> account_;
  env::Action seen_position_ = env::Action::flat;
  double seen_profit_ = 0;
  std::vector<env::Action> decisions_;
};

}  // namespace barq::python
