#include "reader/json/json_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <istream>
#include <nlohmann/json.hpp>

#include "barq/env/reader.hpp"
#include "reader/source/decoder.hpp"
#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

std::string json_encoding(const TableText& text, const std::string& encoding) {
  if (!encoding.empty()) return encoding;
  try {
    return possible_encodings(text.start).front();
  } catch (const InputError& error) {
    throw NotATable(error.what());
  }
}

void check_json_size(std::uintmax_t bytes) {
  if (bytes > max_json_bytes) {
    throw InputError(
        fmt::format("the file is larger than JSON's limit of {} MiB: save it as CSV", max_json_bytes >> 20U));
  }
}

/// A text in UTF-8, one piece at a time.
class DecodedBuffer : public std::streambuf {
 public:
  DecodedBuffer(const TableText& text, const std::string& encoding) : source_(text.rest), decoder_(encoding) {
    show(text.start);
  }

 protected:
  int_type underflow() override {
    while (gptr() == egptr()) {
      const std::string_view bytes = source_();
      if (bytes.empty()) return traits_type::eof();
      show(bytes);
    }
    return traits_type::to_int_type(*gptr());
  }

 private:
  void show(std::string_view bytes) {
    bytes_ += bytes.size();
    check_json_size(bytes_);
    piece_.clear();
    decoder_.append(bytes, piece_);
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
  }

  ByteSource source_;
  Decoder decoder_;
  std::string piece_;
  std::uintmax_t bytes_ = 0;
};

}  // namespace

bool is_json(const TableText& text, const std::string& encoding) {
  std::string start;
  Decoder(json_encoding(text, encoding)).append(std::string_view(text.start).substr(0, 1024), start);
  std::erase_if(start, [](char c) { return !is_visible(c); });
  // A header such as [Date],[Open] is not JSON.
  return start.starts_with("{\"") || start.starts_with("{}") || start.starts_with("[[") || start.starts_with("[{") ||
         start.starts_with("[]") ||
         (start.starts_with('[') && start.size() > 1 && (is_digit(start[1]) || start[1] == '"'));
}

/// Takes nlohmann's SAX events.
class JsonTree::Builder {
 public:
  explicit Builder(JsonTree& tree) : tree_(tree) {}

  bool null() { return add(Kind::scalar, {}); }
  bool boolean(bool value) { return add(Kind::scalar, value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return add(Kind::scalar, std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) { return add(Kind::scalar, std::to_string(value)); }
  bool number_float(double /*value*/, std::string text) {
    std::replace(text.begin(), text.end(), ',', '.');  // the lexer puts in the locale's mark
    return add(Kind::scalar, text);
  }
  bool string(const std::string& text) { return add(Kind::scalar, text); }
  bool binary(const nlohmann::json::binary_t& /*bytes*/) { return null(); }
  bool start_object(std::size_t /*size*/) { return start(Kind::object); }
  bool start_array(std::size_t /*size*/) { return start(Kind::array); }
  bool end_object() { return end_array(); }

  bool end_array() {
    tree_.nodes_[open_.back()].end = static_cast<Node>(tree_.nodes_.size());
    open_.pop_back();
    return true;
  }

  bool key(const std::string& text) {
    key_ = text;
    return true;
  }

  static bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const std::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(fmt::format("this is not valid JSON ({}): correct it, or save it again",
                                 printable(cause.substr(cause.find(' ') + 1), 200)));
  }

 private:
  bool add(Kind kind, std::string_view text) {
    const auto at = static_cast<std::uint32_t>(tree_.text_.size());
    tree_.nodes_.push_back(
        {at, at + static_cast<std::uint32_t>(key_.size()), static_cast<Node>(tree_.nodes_.size() + 1), kind});
    tree_.text_.append(key_).append(text);
    key_.clear();
    return true;
  }

  bool start(Kind kind) {
    constexpr std::size_t deepest = 32;
    if (open_.size() > deepest)
      throw NotATable(fmt::format("this JSON nests more than {} deep: give a table", deepest));
    open_.push_back(static_cast<Node>(tree_.nodes_.size()));
    return add(kind, {});
  }

  JsonTree& tree_;
  std::vector<Node> open_;
  std::string key_;
};

JsonTree::JsonTree(const TableText& text, const std::string& encoding) {
  check_json_size(text.size);
  DecodedBuffer buffer(text, json_encoding(text, encoding));
  std::istream in(&buffer);
  in.exceptions(std::ios::badbit);
  Builder builder(*this);
  builder.start_array(0);
  while (!(in >> std::ws).eof()) nlohmann::json::sax_parse(in, &builder, nlohmann::json::input_format_t::json, false);
  builder.end_array();
}

std::string_view JsonTree::key(Node node) const {
  return std::string_view(text_).substr(nodes_[node].key, nodes_[node].text - nodes_[node].key);
}

std::string_view JsonTree::text(Node node) const {
  const std::size_t end = node + 1 < nodes_.size() ? nodes_[node + 1].key : text_.size();
  return std::string_view(text_).substr(nodes_[node].text, end - nodes_[node].text);
}

std::vector<JsonTree::Node> JsonTree::children(Node node) const {
  std::vector<Node> result;
  for (Node child = node + 1; child < nodes_[node].end; child = nodes_[child].end) result.push_back(child);
  return result;
}

}  // namespace barq::env::reader
