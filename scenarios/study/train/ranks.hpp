#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "barq/kernels/device.hpp"
#include "study/monitor.hpp"

namespace barq::scenarios {

/// The processes that share a study. They exchange results through the run folder and use MPI only to wait for each
/// other, so a rank that dies takes no finished work with it.
class Ranks {
 public:
  /// One process.
  Ranks() = default;

  /// Starts MPI if a launcher started this process as one of several. Throws InputError if barq was built without it.
  static Ranks join();

  std::size_t rank() const { return rank_; }
  std::size_t size() const { return size_; }
  std::size_t rank_on_host() const { return rank_on_host_; }
  std::size_t ranks_on_host() const { return ranks_on_host_; }
  bool leads() const { return rank_ == 0; }

  /// Returns when every rank has called it. Throws Interrupted if a stop is asked for meanwhile.
  void meet(const Monitor& monitor) const { agree(false, monitor); }

  /// A meeting that tells every rank whether any of them said yes.
  bool agree(bool yes, const Monitor& monitor) const;

  /// Ends MPI after a last meeting. A rank that fails must exit without it, so that the launcher ends the others.
  void leave(const Monitor& monitor) const;

 private:
  std::size_t rank_ = 0;
  std::size_t size_ = 1;
  std::size_t rank_on_host_ = 0;
  std::size_t ranks_on_host_ = 1;
};

/// The index of the GPU that a rank takes: those with their own memory in turn, and an integrated one only if there are
/// none.
std::optional<std::size_t> gpu_for_rank(std::span<const kernels::DeviceInfo> devices, std::size_t rank_on_host);

}  // namespace barq::scenarios
