#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace barq::examples {

/// A regular expression on UTF-8 text, in PCRE2's syntax. It must not match an empty text.
class Pattern {
 public:
  explicit Pattern(const std::string& expression);

  /// The matches and what lies between them, in order. Throws an InputError unless `text` is UTF-8.
  std::vector<std::string_view> split(std::string_view text) const;

  /// The expression that matches `text` itself.
  static std::string literal(std::string_view text);

 private:
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace barq::examples
