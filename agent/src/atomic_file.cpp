#include "barq/agent/atomic_file.hpp"

#include "base/atomic_file.hpp"

namespace barq::agent {

void write_atomically(const std::filesystem::path& path, std::span<const std::span<const std::byte>> parts) {
  base::write_atomically(path, parts);
}

}  // namespace barq::agent
