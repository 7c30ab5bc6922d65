#pragma once

#include <array>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gpt/pattern.hpp"

namespace barq::examples {

using Token = std::int32_t;

/// Byte-level BPE, as a tokenizer.json of Hugging Face describes it.
class Tokenizer {
 public:
  /// Throws an InputError that names any part of `description` that it does not implement.
  explicit Tokenizer(const nlohmann::json& description);

  /// Describes a token for each byte, and then one that ends a text.
  static nlohmann::json of_bytes();

  std::vector<Token> encode(std::string_view text) const;

  /// They need not be whole characters. Empty for a number that no token has.
  std::string bytes(Token token) const;

  /// The largest token plus one.
  std::size_t size() const { return bytes_.size(); }

 private:
  struct Merge {
    std::size_t rank = 0;
    Token result = 0;
  };

  void read_model(const nlohmann::json& model);
  void read_added_tokens(const nlohmann::json& tokens);
  void read_splitter(const nlohmann::json& splitter);
  void set_bytes(Token token, std::string bytes);
  void append_word(std::string_view word, std::vector<Token>& tokens) const;

  std::vector<std::string> bytes_;                   ///< By token.
  std::array<Token, 256> byte_tokens_{};             ///< -1 for a byte that the vocabulary lacks, which is dropped.
  std::unordered_map<std::uint64_t, Merge> merges_;  ///< By the pair of tokens.
  std::unordered_map<std::string, Token> added_;     ///< Texts that are one token wherever they stand.
  Pattern added_pattern_{"(*FAIL)"};
  std::vector<Pattern> splitters_;  ///< They cut a text into words, one after the other.
};

}  // namespace barq::examples
