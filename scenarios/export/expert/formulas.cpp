#include "export/expert/formulas.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>
#include <optional>
#include <sstream>

#include "barq/kernels/error.hpp"

namespace barq::scenarios {

/// The part of a formula that is still to be read.
struct FormulaWriter::Cursor {
  std::string_view rest;
  std::map<std::string, Series> arguments;

  bool take(std::string_view token) {
    rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
    if (!rest.starts_with(token)) return false;
    rest.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) throw Error(fmt::format("a feature's formula lacks '{}' before '{}'", token, rest));
  }

  std::optional<double> number() {
    take("");
    double value = 0;
    const auto [end, failure] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    if (failure != std::errc{}) return std::nullopt;
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    return value;
  }

  /// Quotes are not part of it.
  std::string name() {
    take("\"");
    std::string found(rest.substr(0, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.")));
    rest.remove_prefix(found.size());
    take("\"");
    return found;
  }
};

void FormulaWriter::give(const std::string& name, const OnnxGraph::Value& values, std::size_t bars) {
  given_[name] = {values, bars};
}

void FormulaWriter::define(const std::string& lines) {
  std::istringstream text(lines);
  for (std::string line; std::getline(text, line);) {
    Cursor cursor{line};
    const std::string name = cursor.name();
    std::vector<std::string> parameters;
    for (bool more = cursor.take("("); more; more = cursor.take(",")) parameters.push_back(cursor.name());
    cursor.take(")");
    if (cursor.take("=")) definitions_[name] = {parameters, std::string(cursor.rest)};
  }
}

OnnxGraph::Value FormulaWriter::write(std::string_view formula, std::size_t bars) {
  return part(read_whole({formula}), bars);
}

FormulaWriter::Series FormulaWriter::read_whole(Cursor cursor) {
  Series result = read_sum(cursor);
  if (cursor.take(", or")) {
    const Series undefined = apply("Equal", {last_divisor_, {}});
    result = apply("Where", {undefined, read_factor(cursor), result});
    cursor.expect("when the divisor is 0");
  }
  if (!cursor.rest.empty()) throw Error(fmt::format("a feature's formula has no ONNX form from '{}'", cursor.rest));
  return result;
}

FormulaWriter::Series FormulaWriter::read_sum(Cursor& cursor) {
  Series result = read_product(cursor);
  while (true) {
    const bool adds = cursor.take("+");
    if (!adds && !cursor.take("-")) return result;
    result = apply(adds ? "Add" : "Sub", {result, read_product(cursor)});
  }
}

FormulaWriter::Series FormulaWriter::read_product(Cursor& cursor) {
  Series result = read_factor(cursor);
  while (true) {
    const bool multiplies = cursor.take("*");
    if (!multiplies && !cursor.take("/")) return result;
    const Series operand = read_factor(cursor);
    result = multiplies ? apply("Mul", {result, operand}) : quotient(result, operand);
  }
}

FormulaWriter::Series FormulaWriter::read_factor(Cursor& cursor) {
  if (const auto number = cursor.number()) return {.number = *number};
  if (cursor.take("-")) return apply("Sub", {{}, read_factor(cursor)});
  if (cursor.take("(")) {
    Series inner = read_sum(cursor);
    cursor.expect(")");
    return inner;
  }
  const std::string name = cursor.name();
  std::vector<Series> arguments;
  for (bool more = cursor.take("("); more; more = cursor.take(",")) arguments.push_back(read_sum(cursor));
  if (!arguments.empty()) cursor.expect(")");
  Series result = cursor.arguments.contains(name) ? cursor.arguments.at(name) : call(name, arguments);
  if (!cursor.take("[")) return result;
  const auto bars = static_cast<std::size_t>(read_sum(cursor).number);
  cursor.expect("]");
  return earlier(result, bars);
}

FormulaWriter::Series FormulaWriter::call(const std::string& name, const std::vector<Series>& arguments) {
  // Older runtimes have no Cos and no Floor in double precision.
  static const std::map<std::string, std::string> operations{
      {"abs", "Abs"}, {"ln", "Log"}, {"max", "Max"}, {"min", "Min"}, {"mod", "Mod"}, {"sin", "Sin"}, {"sqrt", "Sqrt"}};
  const auto count = [&](std::size_t index) { return static_cast<std::size_t>(arguments.at(index).number); };
  if (given_.contains(name)) return given_.at(name);
  if (operations.contains(name)) return apply(operations.at(name), arguments);
  if (name == "pi") return {.number = std::numbers::pi};
  if (name == "cos") return apply("Sin", {apply("Add", {arguments.at(0), {.number = std::numbers::pi / 2}})});
  if (name == "mean") return trailing_mean(arguments.at(0), count(1), 1);
  if (name == "smooth") return trailing_mean(arguments.at(0), count(2), 1 - arguments.at(1).number);
  if (name == "deviation") return deviation(arguments.at(0), count(1));

  const auto definition = definitions_.find(name);
  if (definition == definitions_.end() || definition->second.parameters.size() != arguments.size()) {
    throw Error(fmt::format("the term '{}' of a feature's formula has no ONNX form", name));
  }
  Cursor body{definition->second.formula};
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    body.arguments[definition->second.parameters[index]] = arguments[index];
  }
  return read_whole(std::move(body));
}

FormulaWriter::Series FormulaWriter::apply(const std::string& operation, const std::vector<Series>& operands) {
  std::size_t bars = 0;
  for (const Series& operand : operands) {
    if (operand.bars > 0 && (bars == 0 || operand.bars < bars)) bars = operand.bars;
  }
  if (bars == 0) {
    const double first = operands.front().number;
    const double last = operands.back().number;
    const std::map<std::string, double> results{{"Add", first + last},
                                                {"Sub", first - last},
                                                {"Mul", first * last},
                                                {"Div", first / last},
                                                {"Sqrt", std::sqrt(first)}};
    return {.number = results.at(operation)};
  }
  std::vector<OnnxGraph::Value> inputs;
  inputs.reserve(operands.size());
  for (const Series& operand : operands) inputs.push_back(part(operand, bars));
  OnnxGraph::Value& result = written_[fmt::format("{} {}", operation, fmt::join(inputs, " "))];
  if (result.empty()) {
    result = operation == "Mod" ? graph_->node(operation, inputs, {{"fmod", 1}}) : graph_->node(operation, inputs);
  }
  return {result, bars};
}

FormulaWriter::Series FormulaWriter::quotient(const Series& dividend, const Series& divisor) {
  last_divisor_ = divisor;
  Series plain = apply("Div", {dividend, divisor});
  return divisor.bars == 0 ? plain : apply("Where", {apply("Equal", {divisor, {}}), {}, plain});
}

FormulaWriter::Series FormulaWriter::earlier(const Series& series, std::size_t bars) {
  const std::size_t left = std::max(series.bars, bars + 1) - bars;
  return {part(series, left, bars), left};
}

/// By doubling, which is also the order of barq's own sums.
FormulaWriter::Series FormulaWriter::trailing_sum(const Series& series, std::size_t bars, double decay) {
  if (bars <= 1) return series;
  const std::size_t reach = bars % 2 == 0 ? bars / 2 : 1;
  const Series most = trailing_sum(series, bars - reach, decay);
  Series older = earlier(most, reach);
  if (decay != 1) older = apply("Mul", {older, {.number = std::pow(decay, static_cast<double>(reach))}});
  return apply("Add", {reach == 1 ? series : most, older});
}

FormulaWriter::Series FormulaWriter::trailing_mean(const Series& series, std::size_t bars, double decay) {
  double weight = 0;
  for (std::size_t bar = 0; bar < bars; ++bar) weight = 1 + decay * weight;
  return apply("Div", {trailing_sum(series, bars, decay), {.number = weight}});
}

FormulaWriter::Series FormulaWriter::deviation(const Series& series, std::size_t bars) {
  const Series mean = trailing_mean(series, bars, 1);
  Series sum;
  for (std::size_t age = 0; age < bars; ++age) {
    sum = apply("Add", {sum, apply("Abs", {apply("Sub", {earlier(series, age), mean})})});
  }
  const Series result = apply("Div", {sum, {.number = static_cast<double>(bars)}});
  // Equal prices leave a deviation of rounding errors.
  return apply("Where", {apply("Greater", {result, apply("Mul", {mean, {.number = 1e-12}})}), result, {}});
}

OnnxGraph::Value FormulaWriter::part(const Series& series, std::size_t bars, std::size_t newest_left_out) {
  if (series.bars == 0) {
    OnnxGraph::Value& number = written_[fmt::format("{}", series.number)];
    if (number.empty()) number = graph_->double_scalar(series.number);
    return number;
  }
  if (bars + newest_left_out > series.bars) throw Error("a feature's formula reads more bars than its warm-up");
  if (bars == series.bars) return series.values;
  const auto end = static_cast<std::int64_t>(series.bars - newest_left_out);
  OnnxGraph::Value& slice = written_[fmt::format("Slice {} {} {}", series.values, bars, end)];
  if (slice.empty()) slice = graph_->slice(series.values, 0, end - static_cast<std::int64_t>(bars), end);
  return slice;
}

}  // namespace barq::scenarios
