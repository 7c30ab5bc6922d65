#include "sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "barq/kernels/error.hpp"

namespace barq::kernels {
namespace {

void expand_into(std::string& out, std::set<std::string_view>& included, std::string_view name, std::string_view text) {
  constexpr std::string_view directive = "#include \"";
  out += fmt::format("#line 1 \"{}\"\n", name);
  for (int next_line = 2; !text.empty(); ++next_line) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.starts_with(directive)) {
      std::string_view path = line.substr(directive.size());
      path = path.substr(0, path.find('"'));
      if (included.insert(path).second) expand_into(out, included, path, embedded_source(path));
      out += fmt::format("#line {} \"{}\"", next_line, name);
    } else {
      out += line;
    }
    out += '\n';
  }
}

}  // namespace

std::string_view embedded_source(std::string_view path) {
  for (const EmbeddedSource& source : embedded_sources()) {
    if (source.path == path) return source.text;
  }
  throw Error(fmt::format("no embedded kernel source is named '{}'. Give its path below kernels/", path));
}

std::string expand_includes(std::string_view name, std::string_view source) {
  std::string out;
  std::set<std::string_view> included;
  expand_into(out, included, name, source);
  return out;
}

}  // namespace barq::kernels
