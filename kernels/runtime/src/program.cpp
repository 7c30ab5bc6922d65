#include "barq/kernels/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "barq/kernels/error.hpp"
#include "sources.hpp"
#include "state.hpp"

namespace barq::kernels {
namespace {

std::string float_literal(float value) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value > 0 ? "INFINITY" : "(-INFINITY)";
  return fmt::format("({:.9e}f)", value);
}

std::string define_lines(const DeviceState& state, Defines defines) {
  defines.emplace("CPU_STYLE", state.style == KernelStyle::cpu);
  defines.emplace("VECTOR_WIDTH", state.info.vector_width >= 16 ? 16 : 8);
  std::string lines;
  for (const auto& [name, value] : defines) lines += fmt::format("#define {} {}\n", name, value.text);
  return lines;
}

}  // namespace

std::shared_ptr<const BuiltProgram> built_program(DeviceState& state, const Source& source) {
  if (const auto known = state.programs.find(source.text); known != state.programs.end()) return known->second;
  BuiltProgram built{source.name};
  cl_int status = CL_SUCCESS;
  built.program = cl::Program(state.context, source.text, false, &status);
  check_status(status, "loading " + built.name);
  // NVIDIA's log then holds each kernel's registers and spills. Drivers print a count of warnings unless they are off.
  const bool nvidia = state.info.nvidia_compute_capability > 0;
  std::string options = nvidia ? "-cl-std=CL1.2 -w -cl-nv-verbose" : "-cl-std=CL1.2 -w";
  // A GPU spends instructions on subnormal numbers around every exponential and division.
  if (state.info.type == DeviceType::gpu) options += " -cl-denorms-are-zero";
  status = built.program.build({state.device}, options.c_str());
  built.log = built.program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(state.device);
  if (status != CL_SUCCESS) {
    throw Error(
        fmt::format("{} does not build on {} (OpenCL error {}). Update the driver or choose another device. "
                    "The build log:\n{}",
                    built.name, state.info.name, status, built.log));
  }
  return state.programs[source.text] = std::make_shared<const BuiltProgram>(std::move(built));
}

DefineValue::DefineValue(double value) : text(float_literal(static_cast<float>(value))) {}

Program::Program(const Device& device, std::string_view path, const Defines& defines)
    : Program(from_source(device, path, embedded_source(path), defines)) {}

Program Program::from_source(const Device& device, std::string_view name, std::string_view source,
                             const Defines& defines) {
  DeviceState& state = device.state();
  const Source whole{std::string(name), define_lines(state, defines) + expand_includes(name, source)};
  if (!state.dry_run) return Program(built_program(state, whole));
  if (state.wanted && std::ranges::count(*state.wanted, whole) == 0) state.wanted->push_back(whole);
  return Program(std::make_shared<const BuiltProgram>(BuiltProgram{std::string(name)}));
}

const std::string& Program::build_log() const { return built_->log; }

}  // namespace barq::kernels
