#pragma once

#include <cstddef>
#include <functional>

namespace barq::base {

/// Calls `task` for each index below `count`, on all cores. A task that throws does not stop the others; afterwards
/// the exception of the lowest index is thrown again.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace barq::base
