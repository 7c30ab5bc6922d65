#include "study/train/ranks.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

#include "barq/kernels/error.hpp"

#ifdef BARQ_HAS_MPI
#include <mpi.h>
#endif

namespace barq::scenarios {
namespace {

/// Starting MPI takes a good part of a second, which a lone process should not pay.
bool launched_with_others() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(name)) return std::string_view(size) != "1";
  }
  const char* slurm_tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  return std::getenv("PMIX_RANK") != nullptr && (slurm_tasks == nullptr || std::string_view(slurm_tasks) != "1");
}

}  // namespace

std::optional<std::size_t> gpu_for_rank(std::span<const kernels::DeviceInfo> devices, std::size_t rank_on_host) {
  const bool any_card = std::any_of(devices.begin(), devices.end(), [](const auto& one) { return one.has_own_memory; });
  std::vector<std::size_t> gpus;
  for (const kernels::DeviceInfo& info : devices) {
    if (info.type == kernels::DeviceType::gpu && info.has_own_memory == any_card) gpus.push_back(info.index);
  }
  if (gpus.empty()) return std::nullopt;
  return gpus[rank_on_host % gpus.size()];
}

#ifdef BARQ_HAS_MPI

Ranks Ranks::join() {
  if (!launched_with_others()) return {};
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  if (provided < MPI_THREAD_FUNNELED) {
    throw Error(
        "This MPI library allows a process no threads, which barq needs. Use one built with thread support, or run "
        "barq without the launcher.");
  }
  int rank = 0;
  int size = 1;
  int rank_on_host = 0;
  int ranks_on_host = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host);
  MPI_Comm_rank(host, &rank_on_host);
  MPI_Comm_size(host, &ranks_on_host);
  MPI_Comm_free(&host);
  if (size == 1) MPI_Finalize();

  Ranks ranks;
  ranks.rank_ = static_cast<std::size_t>(rank);
  ranks.size_ = static_cast<std::size_t>(size);
  ranks.rank_on_host_ = static_cast<std::size_t>(rank_on_host);
  ranks.ranks_on_host_ = static_cast<std::size_t>(ranks_on_host);
  return ranks;
}

bool Ranks::agree(bool yes, const Monitor& monitor) const {
  if (size_ == 1) return yes;
  // A blocking call would spin on a core that other ranks need, and would not notice a stop.
  MPI_Request request = MPI_REQUEST_NULL;
  int any = yes ? 1 : 0;
  MPI_Iallreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
  for (int met = 0; MPI_Test(&request, &met, MPI_STATUS_IGNORE) == MPI_SUCCESS && met == 0;) {
    monitor.throw_if_stopped();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return any != 0;
}

void Ranks::leave(const Monitor& monitor) const {
  if (size_ == 1) return;
  meet(monitor);
  MPI_Finalize();
}

#else

Ranks Ranks::join() {
  if (!launched_with_others()) return {};
  throw InputError(
      "An MPI launcher started this process, but this barq was built without MPI. Install libopenmpi-dev and build it "
      "again, or run it without the launcher.");
}

bool Ranks::agree(bool yes, const Monitor& /*monitor*/) const { return yes; }

void Ranks::leave(const Monitor& /*monitor*/) const {}

#endif

}  // namespace barq::scenarios
