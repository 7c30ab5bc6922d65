#include "export/export_files.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <fstream>
#include <sstream>

#include "config/checksum.hpp"
#include "export/graph.hpp"

namespace barq::scenarios {
namespace {

constexpr std::string_view seal_label = "barq-checksum:";
constexpr std::string_view blank_seal = "0000000000000000";

/// With the checksum of the whole, taken while its own digits were 0, where the file's kind allows a remark.
std::string sealed(const ExportFile& file) {
  const std::string remark = fmt::format("{}{}", seal_label, blank_seal);
  const std::filesystem::path kind = file.path.extension();
  std::string text = file.content;
  if (file.what == "Model") {
    text += onnx_remark(remark);
  } else if (kind == ".json") {
    text.insert(text.rfind("\n}"), fmt::format(",\n  \"checksum\": \"{}\"", remark));
  } else {
    text += kind == ".md" ? fmt::format("\n<!-- {} -->\n", remark) : fmt::format("\n// {}\n", remark);
  }
  const std::string sum = checksum(text);
  return text.replace(text.rfind(remark) + seal_label.size(), sum.size(), sum);
}

enum class Owner : std::uint8_t { nobody, barq, barq_then_user, user };

Owner owner_of(const ExportFile& file) {
  constexpr std::uintmax_t largest_export = std::uintmax_t{1} << 31;
  std::error_code absent;
  const std::uintmax_t size = std::filesystem::file_size(file.path, absent);
  if (absent || size == 0) return Owner::nobody;
  if (size > largest_export) return Owner::user;
  std::ostringstream bytes;
  bytes << std::ifstream(file.path, std::ios::binary).rdbuf();
  std::string text = std::move(bytes).str();
  if (const std::size_t label = text.rfind(seal_label); label != std::string::npos) {
    const std::size_t at = label + seal_label.size();
    const std::string sum = text.substr(at, blank_seal.size());
    return checksum(text.replace(at, sum.size(), blank_seal)) == sum ? Owner::barq : Owner::barq_then_user;
  }
  // An export without a checksum starts as all of its kind do, up to and with the word "barq". It may be edited.
  const std::size_t word = file.content.find("barq");
  const bool alike = word != std::string::npos && text.starts_with(std::string_view(file.content).substr(0, word + 4));
  return alike ? Owner::barq_then_user : Owner::user;
}

Warning keep_aside(const std::filesystem::path& path) {
  std::filesystem::path aside;
  for (int number = 1; aside.empty() || std::filesystem::exists(std::filesystem::symlink_status(aside)); ++number) {
    aside = std::filesystem::path(path).replace_extension(fmt::format(".kept-{}{}", number, path.extension().string()));
  }
  std::filesystem::copy_file(path, aside);
  return {"edits_kept", fmt::format("{} may have been edited since it was exported, so it is kept as {}", path.string(),
                                    aside.string())};
}

}  // namespace

std::vector<Warning> write_export(const std::vector<ExportFile>& files, base::Outputs& outputs, std::string_view option,
                                  bool force) {
  std::vector<Owner> owners;
  for (const ExportFile& file : files) outputs.refuse_input(file.path, option);
  for (const ExportFile& file : files) {
    owners.push_back(owner_of(file));
    outputs.claim(file.path, option, force || owners.back() != Owner::user);
  }
  std::vector<Warning> warnings;
  for (std::size_t at = 0; at < files.size(); ++at) {
    if (owners[at] == Owner::barq_then_user) warnings.push_back(keep_aside(files[at].path));
    outputs.write(files[at].path, [&](std::ostream& out) { out << sealed(files[at]); });
  }
  return warnings;
}

}  // namespace barq::scenarios
