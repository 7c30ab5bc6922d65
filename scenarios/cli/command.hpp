#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace barq::cli {

constexpr int exit_done = 0;
constexpr int exit_failure = 1;
constexpr int exit_bad_input = 2;
constexpr int exit_interrupted = 130;

struct Option {
  std::string name;   ///< Without the dashes.
  std::string value;  ///< What the help calls its value, such as "DIR"; empty for a flag.
  std::string help;
  bool required = false;
  bool repeatable = false;
};

/// A command's operands and options as given. A value of the wrong form throws an InputError that names the option.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>>;

  Arguments(std::vector<std::string> operands, Values options);

  const std::string& operand(std::size_t index = 0) const { return operands_.at(index); }
  const std::vector<std::string>& operands() const { return operands_; }
  bool has(const std::string& option) const { return options_.contains(option); }
  bool quiet() const { return has("quiet"); }

  std::optional<std::string> text(const std::string& option) const;
  std::optional<double> number(const std::string& option) const;
  std::optional<std::size_t> count(const std::string& option) const;
  /// The option's value, which must be one of `allowed`.
  std::optional<std::string> choice(const std::string& option, const std::vector<std::string>& allowed) const;
  /// Every value of a repeatable option, in order.
  std::vector<std::string> all(const std::string& option) const;

 private:
  std::vector<std::string> operands_;
  Values options_;
};

/// One command of the program, defined by `Command NAME_command()` in NAME_command.cpp. Every command also takes
/// --quiet, --help and --version.
struct Command {
  std::string name;
  std::string summary;                ///< One line, for the list of commands.
  std::string details;                ///< Further paragraphs for its own help; may be empty.
  std::vector<std::string> operands;  ///< All required: {"SCENARIO"}. A last one that ends in "..." may be repeated.
  std::vector<Option> options;
  std::vector<std::string> examples;  ///< Whole command lines.
  /// Gives the exit status. An InputError ends the program with exit_bad_input and any other with exit_failure.
  int (*run)(const Arguments&) = nullptr;
};

/// Checks `words`, which follow the command's name, against what the command takes.
Arguments parse_arguments(const Command& command, const std::vector<std::string>& words);

std::string command_help(const Command& command);
std::string program_help(const std::vector<Command>& commands);

}  // namespace barq::cli
