#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "reader/source/tables.hpp"

namespace barq::env::reader {

/// Whether a text starts as a JSON object or as an array of rows does.
bool is_json(const TableText& text, const std::string& encoding);

/// JSON values in the order and the spelling of their file, which nlohmann's own tree does not keep, at 16 bytes each.
/// Node 0 is an array of the file's values: one, or with JSON Lines many.
class JsonTree {
 public:
  using Node = std::uint32_t;
  enum class Kind : std::uint8_t { scalar, array, object };

  /// Throws InputError for a syntax error and past max_json_bytes.
  JsonTree(const TableText& text, const std::string& encoding);

  Kind kind(Node node) const { return nodes_[node].kind; }
  std::string_view key(Node node) const;
  std::string_view text(Node node) const;  ///< empty for null and for containers
  std::vector<Node> children(Node node) const;

 private:
  class Builder;

  struct Stored {
    std::uint32_t key;  ///< where it starts in text_; the text follows it, and then the next node's key
    std::uint32_t text;
    Node end;  ///< the node after its last descendant
    Kind kind;
  };

  std::deque<Stored> nodes_;
  std::string text_;
};

}  // namespace barq::env::reader
