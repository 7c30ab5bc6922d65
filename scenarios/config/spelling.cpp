#include "config/spelling.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

namespace barq::scenarios {
namespace {

constexpr std::size_t longest_compared = 64;

bool same_letter(char a, char b) {
  return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

/// The edit distance, but a word within a candidate ("rate" in "learning_rate"), or around it, is at most 2 away.
std::size_t unlikeness(std::string_view word, std::string_view candidate) {
  const auto [shorter, longer] =
      word.size() < candidate.size() ? std::pair(word, candidate) : std::pair(candidate, word);
  const bool contained = shorter.size() >= 3 && longer.find(shorter) != std::string_view::npos;
  const std::size_t distance = edit_distance(word, candidate);
  return contained ? std::min<std::size_t>(distance, 2) : distance;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  from = from.substr(0, longest_compared);
  to = to.substr(0, longest_compared);
  std::vector<std::vector<std::size_t>> edits(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  for (std::size_t i = 0; i <= from.size(); ++i) {
    for (std::size_t j = 0; j <= to.size(); ++j) {
      if (i == 0 || j == 0) {
        edits[i][j] = i + j;
        continue;
      }
      const std::size_t change = same_letter(from[i - 1], to[j - 1]) ? 0 : 1;
      edits[i][j] = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1, edits[i - 1][j - 1] + change});
      if (i > 1 && j > 1 && same_letter(from[i - 1], to[j - 2]) && same_letter(from[i - 2], to[j - 1])) {
        edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
      }
    }
  }
  return edits.back().back();
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  const auto best = std::min_element(candidates.begin(), candidates.end(), [&](const auto& a, const auto& b) {
    return std::pair(unlikeness(word, a), edit_distance(word, a)) <
           std::pair(unlikeness(word, b), edit_distance(word, b));
  });
  return best == candidates.end() ? "" : *best;
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string best = nearest(word, candidates);
  const bool close = !best.empty() && unlikeness(word, best) <= std::max<std::size_t>(2, word.size() / 3);
  return close ? " Did you mean " + best + "?" : "";
}

std::string either(const std::vector<std::string>& words) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 == words.size() ? " or " : ", ";
    text += words[i];
  }
  return text;
}

}  // namespace barq::scenarios
