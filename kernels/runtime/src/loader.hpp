#pragma once

#include <filesystem>
#include <string>

namespace barq::kernels {

/// Makes the OpenCL loader offer the driver `library` beside those registered in the folder `registered`, by pointing
/// it at `own`, which receives a copy of the registrations. Call it before the first OpenCL call and any other thread.
void offer_driver(const std::string& library, const std::filesystem::path& registered,
                  const std::filesystem::path& own);

}  // namespace barq::kernels
