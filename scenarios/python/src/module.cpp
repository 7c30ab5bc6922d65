#include "bindings.hpp"

namespace barq::python {
namespace {

void add_input_error(nb::module_& module) {
  const auto type = nb::steal(PyErr_NewExceptionWithDoc(
      "barq.InputError", "A file, key or argument that is wrong. The message names the cause and the mend.",
      PyExc_ValueError, nullptr));
  module.attr("InputError") = type;
  const auto translate = [](const std::exception_ptr& thrown, void* python_type) {
    try {
      std::rethrow_exception(thrown);
    } catch (const InputError& error) {
      PyErr_SetObject(static_cast<PyObject*>(python_type), to_text(error.what()).ptr());
    }
  };
  nb::register_exception_translator(translate, type.ptr());
}

void define_module(nb::module_& module) {
  module.attr("version") = BARQ_VERSION;
  add_input_error(module);
  bind_scenarios(module);
  bind_sources(module);
  bind_episodes(module);
  bind_studies(module);
}

}  // namespace
}  // namespace barq::python

NB_MODULE(_core, module) { barq::python::define_module(module); }
