#include "common/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <cmath>
#include <cstdint>
#include <iostream>

#include "barq/nn/names.hpp"
#include "common/interrupt.hpp"

namespace barq::examples {

namespace po = boost::program_options;

struct CommandLine::State {
  po::options_description options;
  std::vector<std::string> arguments;
  po::variables_map values;
  std::string device;
  bool portable = false;
};

CommandLine::CommandLine(const std::string& usage, std::vector<std::string> arguments)
    : state_(std::make_unique<State>(State{po::options_description(usage, 120), std::move(arguments)})) {
  state_->options.add_options()("help,h", "Show this");
}

CommandLine::~CommandLine() = default;

void CommandLine::text(const char* name, std::string& value, const char* help) {
  auto* option = po::value(&value);
  state_->options.add_options()(name, value.empty() ? option : option->default_value(value), help);
}

void CommandLine::required(const char* name, std::string& value, const char* help) {
  state_->options.add_options()(name, po::value(&value)->required(), help);
}

void CommandLine::count(const char* name, std::size_t& value, std::size_t least, const char* help) {
  const auto store = [name, &value, least](std::int32_t read) {
    if (read < static_cast<std::int32_t>(least)) {
      throw InputError(fmt::format("--{} is {}. Make it {} or more", name, read, least));
    }
    value = static_cast<std::size_t>(read);
  };
  state_->options.add_options()(
      name, po::value<std::int32_t>()->default_value(static_cast<std::int32_t>(value))->notifier(store), help);
}

void CommandLine::number(const char* name, double& value, const char* help) {
  const auto check = [name](double read) {
    if (!std::isfinite(read) || read < 0) throw InputError(fmt::format("--{} is {}. Make it 0 or more", name, read));
  };
  state_->options.add_options()(
      name, po::value(&value)->default_value(value, fmt::format("{}", value))->notifier(check), help);
}

void CommandLine::flag(const char* name, bool& value, const char* help) {
  state_->options.add_options()(name, po::bool_switch(&value), help);
}

void CommandLine::device_options() {
  text("device", state_->device, "gpu, cpu, an index or part of a name; by default the best");
  flag("portable", state_->portable, "Run a GPU's kernels on a CPU too");
}

void CommandLine::precision_option(nn::Precision& value) {
  static constexpr auto names = nn::names_of(nn::Precision{});
  const auto store = [&value](const std::string& read) {
    const auto* found = std::find(names.begin(), names.end(), read);
    if (found == names.end()) throw InputError(fmt::format("--precision is {}. Use {}", read, fmt::join(names, ", ")));
    value = static_cast<nn::Precision>(found - names.begin());
  };
  const std::string first(names.at(static_cast<std::size_t>(value)));
  state_->options.add_options()("precision", po::value<std::string>()->default_value(first)->notifier(store),
                                "fp32, bf16, or auto for bf16 where the GPU has it");
}

bool CommandLine::parse() {
  try {
    const po::positional_options_description none;
    po::store(po::command_line_parser(state_->arguments).options(state_->options).positional(none).run(),
              state_->values);
    if (given("help")) {
      std::cout << state_->options;
      return false;
    }
    po::notify(state_->values);
  } catch (const po::error& error) {
    throw InputError(fmt::format("{}. --help lists the options", error.what()));
  }
  return true;
}

bool CommandLine::given(const char* name) const {
  return state_->values.count(name) > 0 && !state_->values[name].defaulted();
}

kernels::Device CommandLine::device() const {
  return kernels::Device::open(state_->device,
                               state_->portable ? std::optional(kernels::KernelStyle::portable) : std::nullopt);
}

int run_program(const char* program, std::span<const Command> commands, int count, char** arguments) {
  kernels::register_nvidia_driver();
  const std::string_view name = count > 1 ? arguments[1] : "";
  const auto command = std::find_if(commands.begin(), commands.end(), [&](auto& each) { return each.name == name; });
  if (command == commands.end()) {
    const bool asked = name == "--help" || name == "-h";
    std::ostream& out = asked ? std::cout : std::cerr;
    out << "Usage: " << program << " COMMAND [OPTION...]\n\n";
    for (const Command& each : commands) out << fmt::format("  {:<10}{}\n", each.name, each.summary);
    return asked ? 0 : 2;
  }
  try {
    CommandLine line(fmt::format("{} {}: {}", program, name, command->summary), {arguments + 2, arguments + count});
    command->run(line);
    if (!std::cout.flush()) throw Error("cannot write the output. Check the disk or the pipe");
    if (!interrupted()) return 0;
    std::cerr << program << ": interrupted; the model so far is in --out\n";
    return 130;
  } catch (const std::exception& error) {
    std::cerr << program << ": " << error.what() << '\n';
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace barq::examples
