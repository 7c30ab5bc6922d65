#include "study/result.hpp"

namespace barq::scenarios {

std::string_view to_string(TrialStatus status) {
  constexpr std::array<std::string_view, 4> names{"done", "dropped", "diverged", "skipped"};
  return names.at(static_cast<std::size_t>(status));
}

}  // namespace barq::scenarios
