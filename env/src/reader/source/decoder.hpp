#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace barq::env::reader {

/// The encodings that a file's first bytes allow, likeliest first. Throws InputError for a file that is not text.
std::vector<std::string> possible_encodings(std::string_view start);

/// Converts a stream of bytes to UTF-8, piece by piece. Invalid bytes become '?'.
class Decoder {
 public:
  /// Throws InputError for a name that iconv does not know.
  explicit Decoder(const std::string& encoding);

  static bool knows(const std::string& encoding);

  void append(std::string_view bytes, std::string& text);

 private:
  struct Close {
    void operator()(void* converter) const;
  };

  std::unique_ptr<void, Close> converter_;  ///< null for UTF-8
  std::size_t unit_bytes_ = 1;
  std::string pending_;  ///< the start of a character that the last piece cut
};

}  // namespace barq::env::reader
