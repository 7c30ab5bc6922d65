#include <fmt/format.h>

#include "barq/kernels/error.hpp"
#include "state.hpp"

namespace barq::kernels {
namespace {

std::string_view explain_status(cl_int status) {
  switch (status) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
    case CL_INVALID_BUFFER_SIZE:
      return "out of memory. Use fewer agents or a smaller batch, or close other programs that use the device";
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
      return "the device refuses this work-group size. Choose another device";
    case CL_INVALID_KERNEL_NAME:
      return "the program has no such kernel. Check its name";
    case CL_INVALID_ARG_SIZE:
    case CL_INVALID_ARG_VALUE:
    case CL_INVALID_MEM_OBJECT:
      return "the argument does not have the kernel's type. Check the order and types of the arguments";
    default:
      return "the device was lost or ran out of resources. Check its driver, or choose another device";
  }
}

}  // namespace

void check_status(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS) {
    throw Error(fmt::format("OpenCL error {} while {}: {}", status, action, explain_status(status)));
  }
}

}  // namespace barq::kernels
