#include "study/judge/decision_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <fstream>
#include <string>
#include <string_view>

#include "barq/kernels/error.hpp"

namespace barq::scenarios {
namespace {

constexpr std::size_t longest_decision_line = 4096;

std::string_view trim_cell(std::string_view cell) {
  constexpr std::string_view padding = " \t\r\"";
  cell.remove_prefix(std::min(cell.find_first_not_of(padding), cell.size()));
  return cell.substr(0, cell.find_last_not_of(padding) + 1);
}

std::string lower_case_cell(std::string_view cell) {
  std::string text(cell);
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

/// The first two cells; later ones are the user's own.
std::array<std::string_view, 2> leading_cells(std::string_view line) {
  constexpr std::string_view separators = ",;\t";
  const std::size_t end = line.find_first_of(separators);
  if (end == std::string_view::npos) return {trim_cell(line), {}};
  const std::string_view rest = line.substr(end + 1);
  return {trim_cell(line.substr(0, end)), trim_cell(rest.substr(0, rest.find_first_of(separators)))};
}

/// The cell as a message may show it.
std::string quote_cell(std::string_view cell) {
  std::string text(cell.substr(0, 40));
  std::replace_if(
      text.begin(), text.end(), [](unsigned char letter) { return std::isprint(letter) == 0; }, '?');
  return "'" + text + "'";
}

void add_decision(const std::array<std::string_view, 2>& cells, const env::Bars& bars, GivenDecisions& given) {
  const auto time = env::parse_time(cells[0]);
  if (!time) throw InputError(quote_cell(cells[0]) + " is not a time. Write rows such as 2024-03-01T14:00:00,buy.");
  const auto action = env::parse_action(lower_case_cell(cells[1]));
  if (!action) throw InputError(quote_cell(cells[1]) + " is not an action. Write buy, sell or flat.");
  const std::size_t bar = bars.index_at(*time);
  if (bar == bars.size() || bars.time[bar] != *time) {
    throw InputError(fmt::format("no bar opens at {}. Give the time of the bar observed; the bars run from {} to {}.",
                                 env::format_time(*time), env::format_time(bars.time.front()),
                                 env::format_time(bars.time.back())));
  }
  if (given.by_bar[bar]) {
    throw InputError(fmt::format("{} already has a decision. Keep one of them.", env::format_time(*time)));
  }
  given.by_bar[bar] = action;
}

}  // namespace

GivenDecisions read_decisions(const std::filesystem::path& file, const env::Bars& bars) {
  std::ifstream in(file, std::ios::binary);
  if (!in || std::filesystem::is_directory(file)) {
    throw InputError(
        fmt::format("Cannot read the decisions in {}. Give --actions a file of time,action rows.", file.string()));
  }
  GivenDecisions given;
  given.by_bar.resize(bars.size());
  std::string buffer(longest_decision_line, '\0');
  std::size_t number = 1;
  bool any_row = false;
  for (; in.getline(buffer.data(), static_cast<std::streamsize>(buffer.size())); ++number) {
    std::string_view line(buffer.data(), static_cast<std::size_t>(in.gcount()) - (in.eof() ? 0 : 1));
    if (number == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    const auto cells = leading_cells(line);
    if (cells[0].empty() && cells[1].empty()) continue;
    const bool header = !any_row && lower_case_cell(cells[0]) == "time";
    any_row = true;
    if (header) continue;
    try {
      add_decision(cells, bars, given);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}, line {}: {}", file.string(), number, error.what()));
    }
  }
  if (!in.eof()) {
    throw InputError(fmt::format("{}, line {}: it is longer than {} bytes. Write one time,action pair a line.",
                                 file.string(), number, longest_decision_line));
  }
  if (!any_row) throw InputError(fmt::format("{} is empty. Write a time,action header and rows.", file.string()));
  const auto first = std::find_if(given.by_bar.begin(), given.by_bar.end(), [](auto& one) { return one.has_value(); });
  if (first != given.by_bar.end()) given.first_bar = static_cast<std::size_t>(first - given.by_bar.begin());
  return given;
}

}  // namespace barq::scenarios
