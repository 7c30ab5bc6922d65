#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <string_view>
#include <utility>
#include <vector>

#include "barq/env/bars.hpp"
#include "barq/kernels/error.hpp"

// Values to and from Python. All of it needs the GIL.
namespace barq::python {

namespace nb = nanobind;

/// An array that owns `values`.
template <typename Number>
nb::object to_array(std::vector<Number> values) {
  auto* owned = new std::vector<Number>(std::move(values));
  const nb::capsule owner(owned, [](void* vector) noexcept { delete static_cast<std::vector<Number>*>(vector); });
  return nb::cast(nb::ndarray<nb::numpy, Number, nb::ndim<1>>(owned->data(), {owned->size()}, owner));
}

/// None gives no values.
template <typename Number>
std::vector<Number> from_array(nb::handle array) {
  if (array.is_none()) return {};
  const auto view = nb::cast<nb::ndarray<const Number, nb::ndim<1>, nb::c_contig, nb::device::cpu>>(array);
  return {view.data(), view.data() + view.size()};
}

/// A message may quote a file's bytes, which need not be UTF-8.
nb::object to_text(std::string_view message);

/// Each warning as (code, message).
nb::list to_pairs(const std::vector<Warning>& warnings);

/// The fields of Python's Bars, and under "notes" what else the reader found.
nb::dict to_columns(env::Bars bars);
env::Bars from_columns(const nb::dict& columns);

}  // namespace barq::python
