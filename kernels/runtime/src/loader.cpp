#include "loader.hpp"

#include <fstream>

#include "base/platform.hpp"

namespace barq::kernels {
namespace {

// Leaves a file that is right alone, since another process may be reading it.
bool keep_registration(const std::filesystem::path& file, const std::string& library) {
  std::string found;
  std::getline(std::ifstream(file), found);
  return found == library || (std::ofstream(file) << library << std::endl).good();
}

}  // namespace

void offer_driver(const std::string& library, const std::filesystem::path& registered,
                  const std::filesystem::path& own) {
  std::error_code ignored;
  std::filesystem::create_directories(own, ignored);
  if (own.empty() || !keep_registration(own / "unregistered.icd", library)) {
    // Debian's loader then offers this driver alone. It never reads the second variable, which is for Khronos's.
    base::set_environment_default("OCL_ICD_VENDORS", library.c_str());
    base::set_environment_default("OCL_ICD_FILENAMES", library.c_str());
    return;
  }
  for (const auto& entry : std::filesystem::directory_iterator(registered, ignored)) {
    std::string other;
    std::getline(std::ifstream(entry.path()), other);
    keep_registration(own / entry.path().filename(), other);
  }
  base::set_environment_default("OCL_ICD_VENDORS", (own / "").string().c_str());
}

}  // namespace barq::kernels
