#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace barq::scenarios {

std::string lower_case(std::string_view text);

/// Edits that turn one word into the other, letter case aside: insertions, deletions, changes and swaps of neighbours.
std::size_t edit_distance(std::string_view from, std::string_view to);

/// The candidate most like `word`; empty when there are none.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

/// " Did you mean X?" when a candidate is close enough to be what was meant, else nothing.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates);

/// "a, b or c".
std::string either(const std::vector<std::string>& words);

}  // namespace barq::scenarios
