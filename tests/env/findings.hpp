#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "barq/env/reader.hpp"

namespace barq::test {

/// As "code:3,4 code:7".
inline std::string findings_of(const env::BarFile& file) {
  std::vector<std::string> parts;
  parts.reserve(file.findings.size());
  for (const env::Finding& finding : file.findings)
    parts.push_back(fmt::format("{}:{}", finding.code, fmt::join(finding.lines, ",")));
  return fmt::to_string(fmt::join(parts, " "));
}

inline std::string warning_codes_of(const env::BarFile& file) {
  std::string codes;
  for (const Warning& warning : file.warnings) codes += (codes.empty() ? "" : " ") + warning.code;
  return codes;
}

}  // namespace barq::test
