#pragma once

#include <span>
#include <string>
#include <string_view>

namespace barq::kernels {

struct EmbeddedSource {
  std::string_view path;  // below kernels/
  std::string_view text;
};

std::span<const EmbeddedSource> embedded_sources();

std::string_view embedded_source(std::string_view path);

/// `source` with each `#include "path"` replaced by that embedded source, once, and `#line` marks for build logs.
std::string expand_includes(std::string_view name, std::string_view source);

}  // namespace barq::kernels
