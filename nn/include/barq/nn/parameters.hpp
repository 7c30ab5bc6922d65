#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "barq/nn/network_spec.hpp"

namespace barq::nn {

/// How a parameter's values start.
struct Initial {
  enum class Kind { constant, uniform, normal };

  Kind kind = Kind::constant;
  double scale = 0;  ///< The constant, the bound on either side of zero, or the standard deviation.

  static Initial constant(double value) { return {Kind::constant, value}; }
  static Initial uniform(double bound) { return {Kind::uniform, bound}; }
  static Initial normal(double deviation) { return {Kind::normal, deviation}; }
  static Initial matrix(Initialisation rule, std::size_t inputs, std::size_t outputs);
};

/// One named tensor in an agent's arena of parameters.
struct Parameter {
  std::string name;
  std::vector<std::size_t> shape;
  std::size_t offset = 0;  ///< In floats; a multiple of 16.
  std::size_t count = 0;   ///< The product of `shape`.
  bool trained = true;     ///< False for state that a layer keeps itself, such as batch-norm statistics.
  Initial initial;
};

/// Where each parameter lies in one agent's arena. The gaps between parameters hold zeros, as do their gradients.
class ParameterLayout {
 public:
  static constexpr std::size_t alignment = 16;

  /// Each appends an entry and refuses a name that is taken.
  Parameter add(std::string name, std::vector<std::size_t> shape, Initial initial);
  Parameter add_state(std::string name, std::vector<std::size_t> shape, Initial initial);

  const std::vector<Parameter>& entries() const { return entries_; }

  /// For an unknown name, `find` gives null and `at` throws.
  const Parameter* find(std::string_view name) const;
  const Parameter& at(std::string_view name) const;

  /// Floats in the arena, gaps included; a multiple of 16.
  std::size_t size() const { return size_; }

  /// Numbers that training changes.
  std::size_t trained_count() const;

  /// One agent's arena. An entry's values depend only on the seed and on the entry's own name, shape and rule.
  std::vector<float> initial_weights(std::uint64_t seed) const;

  /// Draws the layers' random state, such as dropout's keys, as initial_weights does. For training that starts from
  /// another run's weights.
  void reseed(std::span<float> weights, std::uint64_t seed) const;

 private:
  std::vector<Parameter> entries_;
  std::size_t size_ = 0;
};

/// Throws an InputError that names the first setting with which no network can be built.
void validate(const NetworkSpec& spec);

/// The functions below validate `spec` too.
ParameterLayout parameter_layout(const NetworkSpec& spec);

/// How many numbers the encoder gives the head.
std::size_t encoding_size(const NetworkSpec& spec);

/// Floating-point operations in the matrix products of one row's forward pass. A backward pass takes twice as many.
double forward_flops(const NetworkSpec& spec, std::size_t variants = 1);

}  // namespace barq::nn
