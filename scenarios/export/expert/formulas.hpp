#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "export/graph.hpp"

namespace barq::scenarios {

/// Turns formulas in the terms of env::feature_notation() into nodes, in double precision. A part that several formulas
/// share is computed once. Throws Error for a formula that it cannot read or that needs more bars than it was given.
class FormulaWriter {
 public:
  explicit FormulaWriter(OnnxGraph& graph) : graph_(&graph) {}

  /// Names a value for each of the newest `bars`.
  void give(const std::string& name, const OnnxGraph::Value& values, std::size_t bars);

  /// Takes the lines `name = formula` and `name(a, b) = formula`. A later one replaces an earlier.
  void define(const std::string& lines);

  /// [bars]: the formula at the newest bars.
  OnnxGraph::Value write(std::string_view formula, std::size_t bars);

 private:
  /// Values that end at the newest bar, or with no bars, one number for all.
  struct Series {
    OnnxGraph::Value values;
    std::size_t bars = 0;
    double number = 0;
  };

  struct Definition {
    std::vector<std::string> parameters;
    std::string formula;
  };

  struct Cursor;

  Series read_whole(Cursor cursor);
  Series read_sum(Cursor& cursor);
  Series read_product(Cursor& cursor);
  Series read_factor(Cursor& cursor);
  Series call(const std::string& name, const std::vector<Series>& arguments);

  Series apply(const std::string& operation, const std::vector<Series>& operands);
  Series quotient(const Series& dividend, const Series& divisor);
  Series earlier(const Series& series, std::size_t bars);
  Series trailing_sum(const Series& series, std::size_t bars, double decay);
  Series trailing_mean(const Series& series, std::size_t bars, double decay);
  Series deviation(const Series& series, std::size_t bars);
  OnnxGraph::Value part(const Series& series, std::size_t bars, std::size_t newest_left_out = 0);

  OnnxGraph* graph_;
  std::map<std::string, Series> given_;
  std::map<std::string, Definition> definitions_;
  std::map<std::string, OnnxGraph::Value> written_;  ///< By operation and operands.
  Series last_divisor_;
};

}  // namespace barq::scenarios
