#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdio>
#include <cstring>
#include <new>

#include "barq/kernels/build_ahead.hpp"
#include "barq/kernels/device.hpp"
#include "barq/kernels/error.hpp"
#include "base/startup.hpp"
#include "cli/command.hpp"
#include "cli/signals.hpp"
#include "config/spelling.hpp"

namespace barq::cli {

#define BARQ_COMMAND(name) Command name();
#include "commands.inc"
#undef BARQ_COMMAND

namespace {

std::vector<Command> all_commands() {
  return {
#define BARQ_COMMAND(name) name(),
#include "commands.inc"
  };
}

const Command& find_command(const std::vector<Command>& commands, const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  if (name.starts_with('-')) throw InputError("The command comes first, before its options. See `barq --help`.");
  throw InputError(fmt::format("There is no command '{}'.{}\nThe commands are {}. See `barq --help`.", name,
                               scenarios::did_you_mean(name, names), fmt::join(names, ", ")));
}

/// Takes `flag` out of the words before any "--".
bool take_flag(std::vector<std::string>& words, const std::string& flag) {
  const auto end = std::find(words.begin(), words.end(), "--");
  const auto found = std::find(words.begin(), end, flag);
  if (found == end) return false;
  words.erase(found);
  return true;
}

int dispatch(std::vector<std::string> words) {
  if (words.size() == 3 && words[0] == kernels::build_helper_flag) {
    kernels::build_programs(kernels::Device::open(words[1]), words[2]);
    return exit_done;
  }
  const std::vector<Command> commands = all_commands();
  if (take_flag(words, "--version")) {
    fmt::print("barq {}\n", BARQ_VERSION);
    return exit_done;
  }
  if (!words.empty() && words.front() == "help") words.front() = "--help";
  const bool help = take_flag(words, "--help") || take_flag(words, "-h");
  if (words.empty()) {
    fmt::print(help ? stdout : stderr, "{}", program_help(commands));
    return help ? exit_done : exit_bad_input;
  }
  const Command& command = find_command(commands, words.front());
  if (help) {
    fmt::print("{}", command_help(command));
    return exit_done;
  }
  return command.run(parse_arguments(command, {words.begin() + 1, words.end()}));
}

int report_failure(const char* message, int status) {
  std::fprintf(stderr, "error: %s\n", message);
  return status;
}

}  // namespace
}  // namespace barq::cli

int main(int argc, char** argv) {
  using namespace barq::cli;
  // A build helper has nothing to save, and should end at once on Ctrl-C.
  if (argc < 2 || argv[1] != barq::kernels::build_helper_flag) install_signal_handlers();
  barq::base::prepare_console();
  // libarchive gives only the names that the locale can spell.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  barq::kernels::register_nvidia_driver();
  try {
    const int status = dispatch({argv + 1, argv + argc});
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw barq::Error(fmt::format("Could not write to standard output: {}.", std::strerror(errno)));
    }
    return status;
  } catch (const barq::InputError& error) {
    return report_failure(error.what(), exit_bad_input);
  } catch (const std::bad_alloc&) {
    return report_failure("Out of memory. Use fewer bars, seeds or trials.", exit_failure);
  } catch (const std::exception& error) {
    return report_failure(error.what(), exit_failure);
  }
}
