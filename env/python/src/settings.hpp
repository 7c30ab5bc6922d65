#pragma once

#include <nanobind/nanobind.h>

#include "barq/env/reader.hpp"
#include "episodes.hpp"

// Python dictionaries, shaped as a scenario's sections, to the library's settings. An unknown key or a value of the
// wrong type is an InputError; the library checks the ranges.
namespace barq::python {

/// From the arguments of barq.read_bars.
env::ReadOptions read_options(const nanobind::dict& arguments);

/// From {"features": {...}, "split": {...}, "market": {...}, "reward": {...}}.
MarketSettings market_settings(const nanobind::dict& sections);

}  // namespace barq::python
