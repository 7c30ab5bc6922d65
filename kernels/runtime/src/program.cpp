#include "barq/kernels/program.hpp"

#include <fmt/format.h>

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

std::shared_ptr<const BuiltProgram> compile(DeviceState& state, const std::string& name, const std::string& text) {
  BuiltProgram built{name};
  cl_int status = CL_SUCCESS;
  built.program = cl::Program(state.context, text, false, &status);
  check_status(status, "loading " + built.name);
  // NVIDIA's log then holds each kernel's registers and spills. PoCL prints a count of warnings unless they are off.
  const bool nvidia = state.info.nvidia_compute_capability > 0;
  std::string options = nvidia ? "-cl-std=CL1.2 -cl-nv-verbose" : "-cl-std=CL1.2 -w";
  // A GPU spends instructions on subnormal numbers around every exponential and division.
  if (state.info.type == DeviceType::gpu) options += " -cl-denorms-are-zero";
  state.compilers.acquire();
  status = built.program.build({state.device}, options.c_str());
  state.compilers.release();
  built.log = built.program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(state.device);
  if (status != CL_SUCCESS) {
    throw Error(
        fmt::format("{} does not build on {} (OpenCL error {}). Update the driver or choose another device. "
                    "The build log:\n{}",
                    built.name, state.info.name, status, built.log));
  }
  return std::make_shared<const BuiltProgram>(std::move(built));
}

const auto& start_build(DeviceState& state, std::launch when, std::string_view name, const std::string& text) {
  auto& build = state.programs[text];
  if (!build.valid()) build = std::async(when, compile, std::ref(state), std::string(name), text);
  return build;
}

}  // namespace

DefineValue::DefineValue(double value) : text(float_literal(static_cast<float>(value))) {}

Program::Program(const Device& device, std::string_view path, const Defines& defines)
    : Program(from_source(device, path, embedded_source(path), defines)) {}

Program Program::from_source(const Device& device, std::string_view name, std::string_view source,
                             const Defines& defines) {
  DeviceState& state = device.state();
  const std::string text = define_lines(state, defines) + expand_includes(name, source);
  if (!state.dry_run) return Program(start_build(state, std::launch::deferred, name, text).get());
  if (state.builds_for) start_build(*state.builds_for, std::launch::async, name, text);
  return Program(std::make_shared<const BuiltProgram>(BuiltProgram{std::string(name)}));
}

const std::string& Program::build_log() const { return built_->log; }

}  // namespace barq::kernels
