#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace barq::env::reader {

/// Numbers the values of a column of text, in the order in which they appear. An empty cell is 0.
class Labels {
 public:
  std::string column;  ///< for messages

  std::uint32_t id(std::string_view text) {
    if (text == names_[last_]) return last_;
    auto found = ids_.find(text);
    if (found == ids_.end()) {
      found = ids_.emplace(text, names_.size()).first;
      names_.emplace_back(text);
    }
    return last_ = found->second;
  }

  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_{""};
  std::map<std::string, std::uint32_t, std::less<>> ids_{{"", 0}};
  std::uint32_t last_ = 0;
};

}  // namespace barq::env::reader
