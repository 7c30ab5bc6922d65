#pragma once

// What differs between systems as a program starts. A port implements this header beside platform.hpp.
namespace barq::base {

/// Makes standard output take UTF-8 and leave line ends alone.
void prepare_console();

/// On Windows it comes with the driver, and no OpenCL function may be called without it.
bool has_opencl_loader();

/// Why there may be no device, and what to install.
const char* no_driver_cause();
const char* no_driver_advice();

}  // namespace barq::base
