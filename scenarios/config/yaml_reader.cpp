#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "config/value.hpp"

namespace barq::scenarios {
namespace {

/// Builds a Value from the parser's events, and stops at the first that passes a limit.
class DocumentBuilder : public YAML::EventHandler {
 public:
  explicit DocumentBuilder(const Source& source) : source_(source) {}

  Value take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Value value{.line = mark.line + 1};
    count(value, open_.size(), value.line);
    place(std::move(value), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    check_tag(mark, tag);
    Value value{.kind = tag == "?" ? Value::Kind::plain : Value::Kind::text, .text = text, .line = mark.line + 1};
    count(value, open_.size(), value.line);
    place(std::move(value), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const int line = mark.line + 1;
    if (++aliases_ > max_yaml_aliases) {
      source_.refuse(line, fmt::format("more than {} aliases; write the values out.", max_yaml_aliases));
    }
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end())
      source_.refuse(line, "an alias refers to a value that holds it; write the value out.");
    count(found->second, open_.size(), line);
    Value value = found->second;
    value.line = line;
    place(std::move(value), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Value::list(), mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Value::mapping(), mark, tag, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    Value value;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<Value> key;  ///< Waiting for its value.
    std::map<std::string, int> key_lines;
  };

  void check_tag(const YAML::Mark& mark, const std::string& tag) const {
    if (tag.empty() || tag == "?" || tag == "!" || tag.starts_with("tag:yaml.org,2002:")) return;
    source_.refuse(mark.line + 1, fmt::format("the tag {} means nothing here; remove it.", excerpt(tag)));
  }

  void count(const Value& value, std::size_t depth, int line) {
    if (depth > max_yaml_depth) {
      source_.refuse(line, fmt::format("nested more than {} levels deep; check the brackets.", max_yaml_depth));
    }
    bytes_ += value.text.size() + value.name.size();
    if (++values_ > max_yaml_values || bytes_ > 2 * max_yaml_bytes) {
      source_.refuse(line, fmt::format("more than {} values or {} KiB with aliases expanded; use fewer.",
                                       max_yaml_values, 2 * max_yaml_bytes / 1024));
    }
    for (const Value& item : value.items) count(item, depth + 1, line);
  }

  void open(Value value, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    check_tag(mark, tag);
    value.line = mark.line + 1;
    count(value, open_.size(), value.line);
    open_.push_back({std::move(value), anchor});
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    place(std::move(done.value), done.anchor);
  }

  void place(Value value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchored_[anchor] = value;
    if (open_.empty()) {
      root_ = std::move(value);
      return;
    }
    Collection& parent = open_.back();
    if (parent.value.is_list()) {
      parent.value.items.push_back(std::move(value));
    } else if (parent.key) {
      value.line = parent.key->line;
      parent.value.add(std::move(parent.key->text), std::move(value));
      parent.key.reset();
    } else {
      if (!value.is_scalar()) source_.refuse(value.line, "a key is missing here; write `key: value`.");
      const auto [first, is_new] = parent.key_lines.emplace(value.text, value.line);
      if (!is_new) {
        source_.refuse(value.line, fmt::format("{} is given twice, first on line {}; join the two.",
                                               excerpt(value.text), first->second));
      }
      parent.key = std::move(value);
    }
  }

  const Source& source_;
  Value root_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Value> anchored_;
  std::size_t aliases_ = 0;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

/// Mends what editors and web pages do to a file's layout: lone carriage returns, and no-break spaces in indents
/// and after colons.
std::string with_plain_layout(std::string_view yaml) {
  // UTF-16 and UTF-32, which the parser decodes itself.
  if (yaml.find('\0') != std::string_view::npos) return std::string(yaml);
  constexpr std::string_view no_break_space = "\xC2\xA0";
  std::string text;
  bool in_indent = true;
  for (std::size_t i = 0; i < yaml.size(); ++i) {
    char c = yaml[i] == '\r' && yaml.substr(i + 1, 1) != "\n" ? '\n' : yaml[i];
    if ((in_indent || text.ends_with(':')) && yaml.substr(i, 2) == no_break_space) {
      c = ' ';
      ++i;
    }
    in_indent = c == '\n' || (in_indent && c == ' ');
    text += c;
  }
  return text;
}

/// The parser gives no cause for these, and takes some tab-indented lines for unindented ones.
void refuse_tabs_and_fences(const std::string& yaml, const Source& source) {
  std::istringstream lines(yaml);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (line.starts_with("```")) source.refuse(number, "this line is a Markdown fence, not YAML; remove it.");
    const std::size_t start = line.find_first_not_of(" \t\r");
    if (start != std::string::npos && line[start] != '#' && line.find('\t') < start) {
      source.refuse(number, "a tab indents this line; YAML takes only spaces.");
    }
  }
}

std::string syntax_advice(const std::string& problem) {
  if (problem.find("escape") != std::string::npos || problem.find("hex") != std::string::npos) {
    return "Put text that has backslashes in single quotes.";
  }
  if (problem.find("flow") != std::string::npos) return "Check that each bracket up to here is closed.";
  if (problem == YAML::ErrorMsg::UNKNOWN_TOKEN) return "Put a value that starts with %, @ or ` in quotes.";
  return "Check the indentation, the quotes and the space after each colon, here and on the line before.";
}

/// `ascii` in the encoding of `yaml`, which is UTF-16 or UTF-32 if it has zeros.
std::string in_encoding_of(std::string_view yaml, std::string_view ascii) {
  using namespace std::string_view_literals;
  if (yaml.find('\0') == std::string_view::npos) return std::string(ascii);
  const std::size_t zeros = yaml.substr(0, 4).find("\0\0"sv) == std::string_view::npos ? 1 : 3;
  const bool big_endian = yaml.front() == '\0' || yaml.front() == '\xFE';
  std::string text;
  for (const char c : ascii)
    text.append(big_endian ? zeros : 0, '\0').append(1, c).append(big_endian ? 0 : zeros, '\0');
  return text;
}

/// The parser lets a quote run to the end of a text that ends in a line break, so a last comment is added.
Value parse_document(const std::string& text, const Source& source) {
  std::istringstream stream(text + in_encoding_of(text, "\n#"));
  YAML::Parser parser(stream);
  DocumentBuilder first(source);
  DocumentBuilder second(source);
  if (parser.HandleNextDocument(first) && parser.HandleNextDocument(second)) {
    const Value extra = second.take();
    if (!extra.is_null() || parser) {
      source.refuse(extra.line, "more text follows the end of the document; remove it, or check the indentation.");
    }
  }
  return first.take();
}

bool ends_in_quote(const YAML::Exception& error) { return error.msg == YAML::ErrorMsg::EOF_IN_SCALAR; }

/// The open quote is the last of its kind.
int line_of_open_quote(const std::string& text, const Source& source) {
  char quote = '"';
  try {
    parse_document(text + in_encoding_of(text, "\""), source);
  } catch (const YAML::Exception& error) {
    if (ends_in_quote(error)) quote = '\'';
  }
  const std::string_view before = std::string_view(text).substr(0, text.rfind(quote));
  return static_cast<int>(std::count(before.begin(), before.end(), '\n')) + 1;
}

}  // namespace

Value parse_yaml(std::string_view yaml, const Source& source) {
  if (yaml.size() > max_yaml_bytes) {
    source.refuse(0, fmt::format("larger than {} KiB, the limit for a scenario.", max_yaml_bytes / 1024));
  }
  const std::string text = with_plain_layout(yaml);
  if (source.is_file) refuse_tabs_and_fences(text, source);
  // YAML would take a lone time pattern for a directive.
  if (!source.is_file && text.starts_with('%')) return Value::word(text);
  try {
    return parse_document(text, source);
  } catch (const YAML::Exception& error) {
    if (ends_in_quote(error))
      source.refuse(line_of_open_quote(text, source), "a quote opens here and is never closed; close it.");
    source.refuse(error.mark.line + 1,
                  fmt::format("not valid YAML ({}). {}", excerpt(error.msg), syntax_advice(error.msg)));
  }
}

}  // namespace barq::scenarios
