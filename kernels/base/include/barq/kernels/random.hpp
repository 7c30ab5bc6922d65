#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace barq::kernels {

/// Four independent words for one (seed, purpose, step, index): Philox 4x32 with 10 rounds, as in common/random.cl.
constexpr std::array<std::uint32_t, 4> random_words(std::uint64_t seed, std::uint32_t purpose, std::uint32_t step,
                                                    std::uint32_t index) {
  std::array<std::uint32_t, 4> words{index, step, purpose, 0};
  auto key_low = static_cast<std::uint32_t>(seed);
  auto key_high = static_cast<std::uint32_t>(seed >> 32);
  for (int turn = 0; turn < 10; ++turn) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
    words = {static_cast<std::uint32_t>(second >> 32) ^ words[1] ^ key_low, static_cast<std::uint32_t>(second),
             static_cast<std::uint32_t>(first >> 32) ^ words[3] ^ key_high, static_cast<std::uint32_t>(first)};
    key_low += 0x9E3779B9;
    key_high += 0xBB67AE85;
  }
  return words;
}

/// A sequence of draws that, unlike <random>'s distributions, is the same with every standard library.
class RandomStream {
 public:
  explicit RandomStream(std::uint64_t seed, std::uint32_t purpose = 0) : seed_(seed), purpose_(purpose) {}

  std::uint32_t word() {
    if (drawn_ % 4 == 0) {
      const std::uint64_t block = drawn_ / 4;
      words_ =
          random_words(seed_, purpose_, static_cast<std::uint32_t>(block >> 32), static_cast<std::uint32_t>(block));
    }
    return words_[drawn_++ % 4];
  }

  /// Uniform in (0, 1).
  double uniform() { return (word() + 0.5) * 0x1p-32; }

  /// Uniform in [0, bound).
  std::uint32_t below(std::uint32_t bound) { return static_cast<std::uint32_t>((std::uint64_t{word()} * bound) >> 32); }

  /// Standard normal.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::uint64_t seed_;
  std::uint32_t purpose_;
  std::uint64_t drawn_ = 0;
  std::array<std::uint32_t, 4> words_{};
};

}  // namespace barq::kernels
