#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "barq/nn/engine.hpp"

namespace barq::examples {

/// One command's options. Each is bound to a variable, whose value beforehand is its default.
class CommandLine {
 public:
  CommandLine(const std::string& usage, std::vector<std::string> arguments);
  ~CommandLine();

  void text(const char* name, std::string& value, const char* help);
  void required(const char* name, std::string& value, const char* help);
  void count(const char* name, std::size_t& value, std::size_t least, const char* help);
  void number(const char* name, double& value, const char* help);
  void flag(const char* name, bool& value, const char* help);

  /// Adds --device and --portable, and --precision.
  void device_options();
  void precision_option(nn::Precision& value);

  /// False after printing the help. Throws an InputError for a wrong option.
  bool parse();

  bool given(const char* name) const;
  kernels::Device device() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

struct Command {
  const char* name;
  const char* summary;
  void (*run)(CommandLine& line);
};

/// Runs the command that the first argument names. The exit status is 2 for bad input and 1 for any other failure.
int run_program(const char* program, std::span<const Command> commands, int count, char** arguments);

}  // namespace barq::examples
