#include "reader/json/json_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

#include "reader/column_names.hpp"
#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

using JsonNode = JsonTree::Node;
using JsonNodes = std::vector<JsonNode>;
using JsonKind = JsonTree::Kind;

constexpr std::size_t most_json_columns = 500;

/// Calls `visit` with each name and value of an object, in which {"bid": {"o": 1}} is named "bid o".
template <class Visit>
void for_each_field(const JsonTree& tree, JsonNode row, Visit visit) {
  for (const JsonNode field : tree.children(row)) {
    if (tree.kind(field) != JsonKind::object) {
      visit(tree.key(field), tree.text(field));
      continue;
    }
    for (const JsonNode inner : tree.children(field))
      visit(fmt::format("{} {}", tree.key(field), tree.key(inner)), tree.text(inner));
  }
}

class TableFinder {
 public:
  explicit TableFinder(const JsonTree& tree) : tree_(tree) {}

  /// `times` is an array of times met further up, for columns that have none beside them.
  void search(JsonNode node, std::string_view name, std::optional<JsonNode> times) {
    const JsonNodes members = tree_.children(node);
    if (members.empty()) return;
    if (node != 0 || members.size() > 1) {
      if (take_rows(node, name, {}, {}) || take_named_rows(members, name) || take_columns(members, name, times)) return;
    }
    std::string_view symbol;
    for (const JsonNode member : members) {
      if (tree_.kind(member) == JsonKind::array && is_series(member) && names_time(member)) times = member;
      if (names_symbol(tree_.key(member))) symbol = tree_.text(member);
    }
    for (const JsonNode member : members) {
      const std::string_view key = tree_.key(member);
      search(member, !symbol.empty() ? symbol : key.empty() ? name : key, times);
    }
  }

  std::vector<JsonTable> take() { return std::move(tables_); }

 private:
  bool all_scalars(const JsonNodes& nodes) const {
    return std::all_of(nodes.begin(), nodes.end(), [&](JsonNode node) { return tree_.kind(node) == JsonKind::scalar; });
  }

  /// An array, or an object whose keys are times or row numbers.
  bool is_list(JsonNode node) const {
    if (tree_.kind(node) == JsonKind::scalar || tree_.children(node).empty()) return false;
    const std::string_view first = tree_.key(node + 1);
    return tree_.kind(node) == JsonKind::array || (!first.empty() && (is_digit(first[0]) || first[0] == '-'));
  }

  bool is_series(JsonNode node) const { return is_list(node) && all_scalars(tree_.children(node)); }

  bool is_row(JsonNode node) const {
    const JsonNodes fields = tree_.children(node);
    if (tree_.kind(node) == JsonKind::array) return !fields.empty() && all_scalars(fields);
    return std::any_of(fields.begin(), fields.end(), [&](JsonNode field) { return !tree_.text(field).empty(); }) &&
           std::all_of(fields.begin(), fields.end(), [&](JsonNode field) {
             return tree_.kind(field) != JsonKind::array && all_scalars(tree_.children(field));
           });
  }

  bool names_time(JsonNode node) const {
    const auto match = match_column_name(tree_.key(node));
    return match && match->role == date;
  }

  /// `header` and `index` are given where the file lists them beside the rows.
  bool take_rows(JsonNode node, std::string_view name, std::vector<std::string> header, JsonNodes index) {
    if (!is_list(node) || !is_row(node + 1)) return false;
    JsonNodes rows = tree_.children(node);
    if (index.size() != rows.size()) index.clear();
    const bool labelled = tree_.kind(node) == JsonKind::object || !index.empty();
    std::map<std::string, std::size_t, std::less<>> places;
    if (tree_.kind(node + 1) == JsonKind::object) header = list_fields(rows, places);
    if (labelled && !header.empty()) header.insert(header.begin(), "index");

    const std::size_t count = rows.size();
    auto cells = [&tree = tree_, rows = std::move(rows), index = std::move(index), places, labelled](std::size_t row) {
      std::vector<std::string_view> result(places.size());
      for_each_field(tree, rows[row], [&](std::string_view field, std::string_view value) {
        if (places.empty()) {
          result.push_back(value);
        } else if (const auto place = places.find(field); place != places.end()) {
          result[place->second] = value;
        }
      });
      if (labelled) result.insert(result.begin(), index.empty() ? tree.key(rows[row]) : tree.text(index[row]));
      return result;
    };
    add({std::string(name), std::move(header), count, std::move(cells)});
    return true;
  }

  std::vector<std::string> list_fields(const JsonNodes& rows,
                                       std::map<std::string, std::size_t, std::less<>>& places) const {
    std::vector<std::string> names;
    for (const JsonNode row : rows) {
      for_each_field(tree_, row, [&](std::string_view field, std::string_view /*value*/) {
        if (names.size() == most_json_columns || places.contains(field)) return;
        places.emplace(field, names.size());
        names.emplace_back(field);
      });
    }
    return names;
  }

  /// {"columns": [...], "index": [...], "data": [[...], ...]}
  bool take_named_rows(const JsonNodes& members, std::string_view name) {
    std::vector<std::string> header;
    JsonNodes index;
    for (const JsonNode member : members) {
      const std::string_view key = tree_.key(member);
      if (key == "index") index = tree_.children(member);
      if ((key != "columns" && key != "column_names" && key != "fields") || !is_series(member)) continue;
      for (const JsonNode column : tree_.children(member)) header.emplace_back(tree_.text(column));
    }
    return !header.empty() && std::any_of(members.begin(), members.end(),
                                          [&](JsonNode member) { return take_rows(member, name, header, index); });
  }

  bool take_columns(const JsonNodes& members, std::string_view name, std::optional<JsonNode> times) {
    const auto is_known = [&](JsonNode node) { return is_series(node) && match_column_name(tree_.key(node)); };
    const auto first = std::find_if(members.begin(), members.end(), is_known);
    if (first == members.end()) return false;
    const JsonNodes labels = tree_.children(*first);
    const auto same_key = [&](JsonNode a, JsonNode b) { return tree_.key(a) == tree_.key(b); };

    JsonNodes candidates = members;
    if (times && std::none_of(members.begin(), members.end(), [&](JsonNode node) { return names_time(node); }))
      candidates.push_back(*times);
    std::vector<std::string> header{"index"};
    JsonNodes columns;
    for (const JsonNode column : candidates) {
      if (!is_series(column) || columns.size() == most_json_columns) continue;
      const JsonNodes values = tree_.children(column);
      if (std::equal(values.begin(), values.end(), labels.begin(), labels.end(), same_key)) {
        header.emplace_back(tree_.key(column));
        columns.push_back(column);
      } else if (is_known(column)) {
        throw InputError(fmt::format("the columns '{}' and '{}' do not have the same rows: save the file again",
                                     printable(tree_.key(*first)), printable(tree_.key(column))));
      }
    }
    if (columns.size() < 2) return false;
    // The values of a series follow its node.
    auto cells = [&tree = tree_, columns](std::size_t row) {
      const auto at = static_cast<JsonNode>(row + 1);
      std::vector<std::string_view> result{tree.key(columns.front() + at)};
      for (const JsonNode column : columns) result.push_back(tree.text(column + at));
      return result;
    };
    add({std::string(name), std::move(header), labels.size(), std::move(cells)});
    return true;
  }

  /// Leaves out lists of words, such as a schema.
  void add(JsonTable table) {
    const auto has_digit = [](std::string_view cell) { return std::any_of(cell.begin(), cell.end(), is_digit); };
    for (const std::size_t row : {std::size_t{0}, table.rows / 2, table.rows - 1}) {
      const auto cells = table.row(row);
      if (std::any_of(cells.begin(), cells.end(), has_digit)) return tables_.push_back(std::move(table));
    }
  }

  const JsonTree& tree_;
  std::vector<JsonTable> tables_;
};

template <class Texts>
void append_json_row(std::string& text, const Texts& cells) {
  for (const std::string_view cell : cells) {
    for (const char c : cell) text += c == '\t' || c == '\n' || c == '\r' || c == '"' ? ' ' : c;
    text += '\t';
  }
  text += '\n';
}

}  // namespace

std::vector<JsonTable> find_json_tables(const JsonTree& tree) {
  TableFinder finder(tree);
  finder.search(0, "", std::nullopt);
  return finder.take();
}

TableText as_text(const JsonTable& table, const std::string& name) {
  TableText text{.name = name, .json = true};
  text.rest = [&table, row = std::size_t{0}, piece = std::string()]() mutable {
    piece.clear();
    if (row == 0 && !table.header.empty()) append_json_row(piece, table.header);
    for (; row < table.rows && piece.size() < piece_bytes; ++row) append_json_row(piece, table.row(row));
    return std::string_view(piece);
  };
  text.start = text.rest();
  text.whole = text.start.size() < piece_bytes;
  return text;
}

}  // namespace barq::env::reader
