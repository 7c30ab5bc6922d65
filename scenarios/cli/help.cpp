#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "cli/command.hpp"

namespace barq::cli {
namespace {

constexpr std::size_t help_width = 100;

using HelpRows = std::vector<std::pair<std::string, std::string>>;

/// Breaks one paragraph into lines, given that the first starts at column `indent`.
std::string wrap_paragraph(const std::string& paragraph, std::size_t indent) {
  std::istringstream words(paragraph);
  std::string lines;
  std::size_t column = indent;
  for (std::string word; words >> word; column += word.size()) {
    if (column > indent && column + 1 + word.size() > help_width) {
      lines += '\n' + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      lines += ' ';
      ++column;
    }
    lines += word;
  }
  return lines + '\n';
}

std::string two_columns(const HelpRows& rows) {
  std::size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.first.size());
  std::string text;
  for (const auto& [name, help] : rows)
    text += fmt::format("  {:{}}  {}", name, width, wrap_paragraph(help, width + 4));
  return text;
}

std::string option_form(const Option& option) {
  return "--" + option.name + (option.value.empty() ? "" : " " + option.value);
}

}  // namespace

std::string command_help(const Command& command) {
  std::string text = "Usage: barq " + command.name;
  for (const std::string& operand : command.operands) text += " " + operand;
  HelpRows rows;
  for (const Option& option : command.options) {
    if (option.required) text += " " + option_form(option);
    rows.emplace_back(option_form(option), option.help + (option.repeatable ? " (repeatable)" : ""));
  }
  rows.emplace_back("--quiet", "Print no progress");
  rows.emplace_back("--help", "Print this help");

  text += " [options]\n\n" + wrap_paragraph(command.summary + ".", 0);
  std::istringstream paragraphs(command.details);
  for (std::string paragraph; std::getline(paragraphs, paragraph);) {
    if (!paragraph.empty()) text += '\n' + wrap_paragraph(paragraph, 0);
  }
  text += "\nOptions:\n" + two_columns(rows);
  text += command.examples.size() == 1 ? "\nExample:\n" : "\nExamples:\n";
  for (const std::string& example : command.examples) text += "  " + example + '\n';
  return text;
}

std::string program_help(const std::vector<Command>& commands) {
  HelpRows rows;
  for (const Command& command : commands) rows.emplace_back(command.name, command.summary);
  return "Usage: barq COMMAND [options]\n\n"
         "Train trading agents on market bars and find out whether they have an edge.\n\n"
         "Commands:\n" +
         two_columns(rows) +
         "\nExample:\n"
         "  barq run demo --out runs/demo\n\n"
         "`barq COMMAND --help` lists a command's options, and `barq --version` prints the version.\n"
         "Exit status: 0 done, 2 bad input or usage, 1 any other failure, 130 interrupted.\n";
}

}  // namespace barq::cli
