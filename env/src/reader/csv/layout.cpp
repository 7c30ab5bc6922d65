#include "reader/csv/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "reader/csv/table_kinds.hpp"
#include "reader/numbers.hpp"

namespace barq::env::reader {
namespace {

/// In the first possible encoding under which the header makes sense.
std::unique_ptr<Sample> take_sample(const TableText& text, const ReadOptions& options) {
  std::unique_ptr<Sample> best;
  std::ptrdiff_t most_names = -1;
  for (const std::string& encoding : encodings_to_try(text, options.encoding)) {
    auto sample = std::make_unique<Sample>(text, encoding, options.separator, bar_table(options));
    const Cells names = sample->header() != nullptr ? sample->header()->cells : Cells{};
    const auto known =
        std::count_if(names.begin(), names.end(), [](auto name) { return match_column_name(name).has_value(); });
    if (known > most_names) {
      most_names = known;
      best = std::move(sample);
    }
    if (most_names > std::ssize(price_roles)) break;
  }
  return best;
}

[[noreturn]] void refuse_without_numbers(const Sample& sample) {
  if (sample.body().empty()) {
    throw InputError(sample.header() != nullptr
                         ? "the file has a header but no bars: export it again with a range that holds some"
                         : "the file is empty: export the bars again");
  }
  const SampleRow& row = sample.body().front();
  const bool markup = sample.header() == nullptr && row.cells.front().starts_with('<');
  throw InputError(fmt::format(
      "found no bars: a row needs a time and four numbers (open, high, low and close), but line {} is '{}'. {}",
      row.line, printable(fmt::to_string(fmt::join(row.cells, std::string(1, sample.separator()))), 120),
      markup ? "This looks like XML or a web page: export the bars as CSV"
             : "Export all four prices as CSV; if they are there, set data.separator or data.encoding"));
}

/// The prices decide; failing them the other numbers, and then the habits that go with the separator.
char detect_decimal_mark(const Sample& sample, Layout& layout) {
  for (const bool prices_only : {true, false}) {
    std::ptrdiff_t lead_of_points = 0;
    for (const Cells& cells : sample.data()) {
      for (std::size_t column = 0; column < cells.size(); ++column) {
        const bool price = std::any_of(price_roles.begin(), price_roles.end(),
                                       [&](Role role) { return layout.roles.column[role] == column; });
        if (price != prices_only || column == layout.time.date || column == layout.time.clock) continue;
        const char mark = proven_decimal_mark(cells[column]);
        lead_of_points += mark == '.' ? 1 : mark == ',' ? -1 : 0;
      }
    }
    if (lead_of_points != 0) return lead_of_points > 0 ? '.' : ',';
  }
  for (const Cells& cells : sample.data()) {
    const std::string_view price = cell_at(cells, *layout.roles.column[close]);
    const std::size_t at = price.find_first_of(".,");
    if (at == std::string_view::npos || !any_number(price)) continue;
    const char mark = price[at];
    const std::string doubt =
        fmt::format("in prices such as {}, '{}' may mark decimals or thousands", printable(price), mark);
    if (mark == ',' && sample.separator() != ';')
      throw InputError(doubt + ": set data.decimal to comma if it marks decimals, else to point");
    if (sample.separator() == ';') {
      layout.warnings.push_back({"assumed_decimal", doubt + "; it is read as decimals. Set data.decimal to settle it"});
    }
    return mark;
  }
  return '.';
}

int count_padded_decimals(const Sample& sample, const Layout& layout) {
  std::set<std::size_t> counts;
  for (const Cells& cells : sample.data()) {
    for (const Role role : price_roles) {
      const std::string_view price = cell_at(cells, *layout.roles.column[role]);
      if (!parse_number(price, layout.format.decimal)) continue;
      const std::size_t mark = price.find(layout.format.decimal);
      counts.insert(mark == std::string_view::npos ? 0 : price.find_last_of("0123456789") - mark);
    }
  }
  return counts.size() == 1 ? static_cast<int>(*counts.begin()) : -1;
}

/// Titles and further header rows, such as units or tickers, have neither a time nor prices.
void find_first_data_line(const Sample& sample, Layout& layout) {
  const SampleRow* before = nullptr;
  for (const SampleRow& row : sample.body()) {
    const bool title = sample.header() == nullptr && filled_width(row.cells) < 3;
    if (has_four_numbers(row.cells) || (!title && layout.time.read(row.cells))) {
      layout.first_data_line = row.line;
      break;
    }
    before = &row;
  }
  if (sample.header() == nullptr && before != nullptr && filled_width(before->cells) > price_roles.size()) {
    layout.warnings.push_back(
        {"unknown_header",
         fmt::format("line {} is skipped as a header whose names are unknown, and the columns are taken by position. "
                     "Name them in data.columns if that is wrong",
                     before->line)});
  }
}

/// Without a header: open, high, low, close and perhaps volume, from the first number after the time.
Candidates candidates_by_position(const Sample& sample, const TimeColumns& times) {
  const auto numeric = [&](std::size_t column) {
    const auto count = std::count_if(sample.data().begin(), sample.data().end(), [&](const Cells& cells) {
      return parse_quantity(cell_at(cells, column), '.') || parse_quantity(cell_at(cells, column), ',');
    });
    return count * 2 > std::ssize(sample.data());
  };
  std::size_t first = std::max(times.date, times.clock.value_or(0)) + 1;
  const std::size_t latest_first = first + 4;
  while (first < latest_first && !numeric(first)) ++first;

  Candidates candidates;
  if (share_of_consistent_bars(sample, first) < 0.5) return candidates;
  for (std::size_t at = 0; at < price_roles.size(); ++at) candidates[price_roles[at]] = {first + at};
  // A further price, such as a volume-weighted one, may stand before the volume.
  const bool fifth_price = std::all_of(sample.data().begin(), sample.data().end(), [&](const Cells& cells) {
    const auto value = any_number(cell_at(cells, first + 4));
    return value >= any_number(cell_at(cells, first + 2)) && value <= any_number(cell_at(cells, first + 1));
  });
  const std::size_t next = first + (fifth_price && numeric(first + 5) ? 5 : 4);
  if (numeric(next)) candidates[volume] = {next};
  return candidates;
}

Candidates candidates_of_ticks(const Cells& header) {
  Candidates candidates;
  for (const Role role : price_roles) candidates[role] = {find_quote(header, "bid").value_or(0)};
  if (const auto ask = find_quote(header, "ask")) candidates[spread] = {*ask};
  return candidates;
}

void find_roles(const Sample& sample, const ReadOptions& options, Layout& layout) {
  const TimeColumns& times = layout.time;
  const auto in_every_row = [&](auto test) { return std::all_of(sample.data().begin(), sample.data().end(), test); };
  const auto same = [&](std::size_t a, std::size_t b) {
    return in_every_row([&](const Cells& cells) { return cell_at(cells, a) == cell_at(cells, b); });
  };
  const auto content_of = [&](std::size_t column) {
    if (in_every_row([&](const Cells& cells) { return cell_at(cells, column).empty(); })) return Content::nothing;
    // An indicator may have no value yet in any of these rows.
    const auto words = std::count_if(sample.data().begin(), sample.data().end(), [&](const Cells& cells) {
      const std::string_view cell = cell_at(cells, column);
      return !parse_quantity(cell, '.') && !parse_quantity(cell, ',') && !is_null(cell);
    });
    return words * 10 <= std::ssize(sample.data()) ? Content::numbers : Content::text;
  };
  const Candidates candidates =
      layout.ticks ? candidates_of_ticks(sample.header()->cells)
      : sample.header() != nullptr
          ? candidates_by_name(sample.columns(), {times.date, times.clock.value_or(times.date)})
          : candidates_by_position(sample, times);
  layout.roles = assign_roles(sample.columns(), candidates, same, options, layout.warnings);
  layout.roles.column[date] = times.date;
  layout.roles.column[time] = times.clock;
  find_label_columns(sample.columns(), options, layout.roles);
  describe_roles(sample.columns(), layout.roles, content_of, layout.format);
  for (auto& [role, name] : layout.format.columns) {
    if (layout.ticks && role == role_names[spread]) name += " less the bid";
  }
}

/// Null unless the table holds ticks.
std::unique_ptr<Sample> take_tick_sample(const TableText& text, const Sample& as_bars, const ReadOptions& options) {
  if (options.columns.contains("open") || (as_bars.header() != nullptr && names_role(as_bars.header()->cells, open)))
    return nullptr;
  auto sample = std::make_unique<Sample>(text, as_bars.encoding(), options.separator, tick_table());
  if (sample->header() == nullptr) return nullptr;
  if (!options.resample) {
    throw InputError("the file holds ticks, not bars: set data.resample, such as 1min, to make bars of their bids");
  }
  return sample;
}

Layout layout_of_table(const TableText& text, const ReadOptions& options) {
  Layout layout;
  auto sample = take_sample(text, options);
  if (auto ticks = take_tick_sample(text, *sample, options)) {
    sample = std::move(ticks);
    layout.ticks = true;
  }
  if (sample->data().empty()) refuse_without_numbers(*sample);

  layout.format.encoding = sample->encoding();
  layout.format.separator = sample->separator();
  layout.format.json = text.json;
  layout.time = detect_time_columns(*sample, options);
  layout.format.time_format = layout.time.name();
  find_roles(*sample, options, layout);
  layout.format.decimal = options.decimal != 0 ? options.decimal : detect_decimal_mark(*sample, layout);
  layout.padded_decimals = count_padded_decimals(*sample, layout);
  layout.names = sample->columns().names;
  layout.width = sample->columns().width;
  if (const SampleRow* header = sample->header()) {
    layout.format.header_line = header->line;
    // Commas inside unquoted numbers would shift every column.
    if (sample->separator() == ',') layout.width = header->cells.size();
  }
  for (const std::string_view cell : sample->data().front()) layout.line_bytes += cell.size() + 1;
  find_first_data_line(*sample, layout);
  return layout;
}

}  // namespace

Layout detect_layout(const TableText& text, const ReadOptions& options) {
  if (options.decimal != 0 && options.decimal != '.' && options.decimal != ',') {
    throw InputError("data.decimal must be a point or a comma");
  }
  try {
    return layout_of_table(text, options);
  } catch (const InputError& error) {
    throw NotATable(error.what());
  }
}

}  // namespace barq::env::reader
