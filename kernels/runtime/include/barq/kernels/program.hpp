#pragma once

#include <concepts>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "barq/kernels/device.hpp"

namespace barq::kernels {

/// The text of a preprocessor value. A real number becomes an exact `float` literal.
struct DefineValue {
  template <std::integral T>
  DefineValue(T value) : text(std::to_string(value)) {}
  DefineValue(double value);
  DefineValue(std::string value) : text(std::move(value)) {}
  DefineValue(const char* value) : text(value) {}

  std::string text;
};

/// Values compiled into a program, such as shapes: `{{"ROWS", rows}, {"CAUSAL", true}}`.
using Defines = std::map<std::string, DefineValue>;

struct BuiltProgram;

/// An OpenCL C 1.2 program, built once for each device, source and set of defines.
///
/// A line `#include "common/random.cl"` inserts that embedded source, once, whatever `#if` surrounds it.
/// `CPU_STYLE` (0 or 1) and `VECTOR_WIDTH` (8 or 16) are always defined.
class Program {
 public:
  /// `path` names an embedded source below kernels/, such as "nn/dense.cl".
  Program(const Device& device, std::string_view path, const Defines& defines = {});

  /// A program from the caller's own text; `name` appears in errors.
  static Program from_source(const Device& device, std::string_view name, std::string_view source,
                             const Defines& defines = {});

  const std::string& build_log() const;

  /// For the runtime's own use.
  const BuiltProgram& built() const { return *built_; }

 private:
  explicit Program(std::shared_ptr<const BuiltProgram> built) : built_(std::move(built)) {}

  std::shared_ptr<const BuiltProgram> built_;
};

}  // namespace barq::kernels
