#pragma once

#include <cstddef>
#include <vector>

namespace barq::nn {

enum class EncoderKind { attention, mlp };

/// Turns a window of steps into `width` numbers.
struct EncoderSpec {
  EncoderKind kind = EncoderKind::attention;
  std::size_t width = 32;
  std::size_t heads = 4;
  std::size_t key_size = 0;  ///< Of one head's queries, keys and values; 0 means width / heads.
  std::size_t blocks = 2;
  std::vector<std::size_t> hidden{128};  ///< The mlp's layers before the one of `width`.

  bool operator==(const EncoderSpec&) const = default;
};

/// Dense layers with ReLU between them, which read the encoding and then `side_inputs` more numbers.
struct HeadSpec {
  std::size_t side_inputs = 0;
  std::vector<std::size_t> hidden{64};
  std::size_t outputs = 0;

  bool operator==(const HeadSpec&) const = default;
};

/// A network that reads the last `window` steps of a series, with `features` numbers a step.
struct NetworkSpec {
  std::size_t window = 32;
  std::size_t features = 0;
  EncoderSpec encoder;
  HeadSpec head;

  bool operator==(const NetworkSpec&) const = default;
};

}  // namespace barq::nn
