#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <charconv>
#include <cmath>

#include "barq/kernels/error.hpp"
#include "cli/command.hpp"
#include "config/spelling.hpp"

namespace barq::cli {
namespace {

namespace po = boost::program_options;

[[noreturn]] void refuse_usage(const Command& command, const std::string& problem) {
  throw InputError(fmt::format("{}\nSee `barq {} --help`.", problem, command.name));
}

std::vector<po::option> split_words(const Command& command, const std::vector<std::string>& words) {
  po::options_description known;
  std::vector<std::string> names{"--quiet"};
  known.add_options()("quiet", "");
  for (const Option& option : command.options) {
    known.add_options()(option.name.c_str(), new po::untyped_value(option.value.empty()), "");
    names.push_back("--" + option.name);
  }
  // An abbreviation that works today would break a script when a later option shares it.
  constexpr int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
  try {
    return po::command_line_parser(words).options(known).style(style).run().options;
  } catch (const po::unknown_option& error) {
    const std::string given = error.get_option_name().substr(0, error.get_option_name().find('='));
    refuse_usage(command, fmt::format("`barq {}` has no option {}.{}", command.name, given,
                                      scenarios::did_you_mean(given, names)));
  } catch (const po::error& error) {
    refuse_usage(command, std::string(error.what()) + ".");
  }
}

void check_options(const Command& command, const Arguments::Values& given) {
  for (const Option& option : command.options) {
    const auto found = given.find(option.name);
    if (found == given.end()) {
      if (option.required) refuse_usage(command, fmt::format("--{} {} is missing.", option.name, option.value));
      continue;
    }
    if (option.value.empty()) continue;
    if (found->second.size() > 1 && !option.repeatable) {
      refuse_usage(command, fmt::format("--{} is given twice; keep one.", option.name));
    }
    for (const std::string& value : found->second) {
      if (value.empty() || value.starts_with("--")) {
        refuse_usage(command, fmt::format("--{0} lacks its value; write --{0} {1}.", option.name, option.value));
      }
    }
  }
}

template <typename Number>
std::optional<Number> parse_option(const std::string& option, const std::optional<std::string>& text,
                                   const char* kind) {
  if (!text) return std::nullopt;
  Number value{};
  const char* last = text->data() + text->size();
  const auto [end, error] = std::from_chars(text->data(), last, value);
  if (error != std::errc{} || end != last || !std::isfinite(static_cast<double>(value))) {
    throw InputError(fmt::format("--{} must be {}, not '{}'.", option, kind, *text));
  }
  return value;
}

}  // namespace

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
  std::vector<std::string> operands;
  Arguments::Values options;
  for (const po::option& word : split_words(command, words)) {
    auto& values = word.position_key >= 0 ? operands : options[word.string_key];
    values.insert(values.end(), word.value.begin(), word.value.end());
  }
  check_options(command, options);
  if (operands.size() < command.operands.size()) {
    refuse_usage(command, fmt::format("{} is missing.", command.operands[operands.size()]));
  }
  const bool takes_more = !command.operands.empty() && command.operands.back().ends_with("...");
  if (operands.size() > command.operands.size() && !takes_more) {
    refuse_usage(command, fmt::format("'{}' is one argument too many; quote a value that has spaces.",
                                      operands[command.operands.size()]));
  }
  return {std::move(operands), std::move(options)};
}

Arguments::Arguments(std::vector<std::string> operands, Values options)
    : operands_(std::move(operands)), options_(std::move(options)) {}

std::vector<std::string> Arguments::all(const std::string& option) const {
  return has(option) ? options_.at(option) : std::vector<std::string>{};
}

std::optional<std::string> Arguments::text(const std::string& option) const {
  const auto values = all(option);
  if (values.empty()) return std::nullopt;
  return values.back();
}

std::optional<double> Arguments::number(const std::string& option) const {
  return parse_option<double>(option, text(option), "a number");
}

std::optional<std::size_t> Arguments::count(const std::string& option) const {
  return parse_option<std::size_t>(option, text(option), "a whole number");
}

std::optional<std::string> Arguments::choice(const std::string& option, const std::vector<std::string>& allowed) const {
  auto value = text(option);
  if (value && std::find(allowed.begin(), allowed.end(), *value) == allowed.end()) {
    throw InputError(fmt::format("--{} must be {}, not '{}'.", option, scenarios::either(allowed), *value));
  }
  return value;
}

}  // namespace barq::cli
