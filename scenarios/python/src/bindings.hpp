#pragma once

#include "convert.hpp"

// The parts of barq._core. barq/_core.pyi declares the same names.
namespace barq::python {

void bind_scenarios(nb::module_& module);
void bind_sources(nb::module_& module);
void bind_episodes(nb::module_& module);
void bind_studies(nb::module_& module);

}  // namespace barq::python
