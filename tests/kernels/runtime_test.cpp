#include <cstdint>
#include <thread>
#include <vector>

#include "barq/kernels/build_ahead.hpp"
#include "barq/kernels/error.hpp"
#include "barq/kernels/plan.hpp"
#include "barq/kernels/random.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"
#include "support/files.hpp"

namespace barq::kernels {
using test::has;

namespace {
constexpr const char* add_source = "kernel void add(global float* x, float y) { x[get_global_id(0)] += SCALE * y; }";

std::filesystem::path write_script(const test::TempDir& folder, const std::string& name, const std::string& commands) {
  auto path = folder.write(name, "#!/bin/sh\ncd \"$(dirname \"$0\")\"; " + commands);
  permissions(path, std::filesystem::perms::owner_all);
  return path;
}

void make_twelve_programs(const Device& device) {
  for (int scale = 0; scale < 12; ++scale) Program::from_source(device, "add", add_source, {{"SCALE", scale}});
}
}  // namespace

TEST_CASE("a plan replays its bound launches", "[runtime][oclgrind]") {
  const Device device = test::device();
  const Buffer<float> values(device, std::vector<float>{1, 2, 3, 4});
  Plan plan(device);
  plan.add(Program::from_source(device, "add", add_source, {{"SCALE", 0.5}}), "add", {{2}, {2}}, {values, 4.0F});
  for (int run = 0; run < 300; ++run) plan.run();
  CHECK(values.read() == std::vector<float>{601, 602, 603, 604});
  CHECK(plan.profile(2).at(0).label == "add");
  CHECK(values.read(3, 1) == std::vector<float>{608});
}

TEST_CASE("errors name the kernel and carry the build log", "[runtime]") {
  const Device device = test::device();
  CHECK_THROWS_WITH(Program::from_source(device, "broken.cl", "kernel void f() { missing_name = 1; }"),
                    has("broken.cl") && has("missing_name"));
  const Program program = Program::from_source(device, "add", add_source, {{"SCALE", 0.5}});
  Plan plan(device);
  CHECK_THROWS_WITH(plan.add(program, "add", {}, {1.0F}), has("add") && has("takes 2 arguments"));
  CHECK_THROWS_WITH(plan.add(program, "subtract", {}, {}), has("subtract"));
  CHECK_THROWS_WITH(Device::open("no such card"), has("no such card") && has(device.info().name));
}

TEST_CASE("a kernel beyond the device's limits is refused when it is planned", "[runtime]") {
  const Device device = Device::open(std::to_string(test::device().info().index));
  const Program program = Program::from_source(device, "reverse", R"(kernel void reverse(global float* x) {
    local float held[2048];
    held[(int)x[get_local_id(0)]] = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_local_id(0)] = held[get_local_id(0)];
  })");
  const Buffer<float> values(device, 8);
  Plan plan(device);
  plan.add(program, "reverse", {{1}, {8}}, {values});
  CHECK_THROWS_WITH(plan.add(program, "reverse", {{1}, {1024, 1024}}, {values}),
                    has("reverse") && has("1048576 work-items"));
  device.limit_local_memory(8000);
  CHECK_THROWS_WITH(plan.add(program, "reverse", {{1}, {8}}, {values}), has("local memory") && has("8000"));
  CHECK(plan.launches() == 1);
}

TEST_CASE("buffers start at zero and refuse what does not fit", "[runtime]") {
  const Buffer<std::int32_t> values(test::device(), 3);
  CHECK(values.read() == std::vector<std::int32_t>{0, 0, 0});
  CHECK_THROWS_WITH(values.read(2, 2), has("outside"));
  CHECK_THROWS_AS(Buffer<std::uint8_t>(test::device(), std::size_t{1} << 31), InputError);
  CHECK_THROWS_AS(Buffer<float>(test::device(), std::size_t{1} << 62), InputError);
}

TEST_CASE("a dry run counts memory and builds nothing", "[runtime]") {
  const Device dry = test::device().dry_run();
  {
    const Buffer<float> values(dry, 1000);
    Plan plan(dry);
    plan.add(Program::from_source(dry, "broken.cl", "not OpenCL"), "f", {}, {values});
    plan.run();
    CHECK(dry.allocated_bytes() == 4000);
  }
  CHECK(dry.allocated_bytes() == 0);
  CHECK(dry.peak_bytes() == 4000);
}

TEST_CASE("building ahead hands programs to helpers unless the driver has them", "[runtime]") {
  const test::TempDir folder;
  const auto helper =
      write_script(folder, "a helper", "echo $1 $2 >words; echo $3 >handed; cat $3/*.cl >$$; mv $$ sources");
  const std::string index = std::to_string(test::device().info().index);
  const auto rehearse = [](const Device& dry_run) {
    for (const int scale : {7, 88, 999, 88})
      Program::from_source(dry_run.dry_run(), "add", add_source, {{"SCALE", scale}});
  };

  build_ahead(Device::open(index), helper, rehearse, std::chrono::hours(1));
  CHECK_FALSE(exists(folder.path() / "words"));

  if (std::thread::hardware_concurrency() < 2) return;
  build_ahead(Device::open(index), helper, rehearse, {});
  CHECK(test::read_file(folder.path() / "words") == "--build-programs " + index + "\n");
  CHECK_THAT(test::read_file(folder.path() / "sources"), has("SCALE 999") && has("SCALE 88") && !has("SCALE 7"));
  const std::string handed = test::read_file(folder.path() / "handed");
  CHECK_FALSE(std::filesystem::exists(handed.substr(0, handed.size() - 1)));
}

TEST_CASE("building ahead goes on after the last helper has exited", "[runtime]") {
  if (std::thread::hardware_concurrency() < 2) return;
  const test::TempDir folder;
  {
    const Device device = Device::open(std::to_string(test::device().info().index));
    build_ahead(device, write_script(folder, "idle", "exit 0"), make_twelve_programs, {});
    build_ahead(device, write_script(folder, "witness", "touch called"), make_twelve_programs, {});
  }
  CHECK_FALSE(exists(folder.path() / "called"));  // the first call left no program to build
}

TEST_CASE("a helper that is killed leaves no folder and no error", "[runtime]") {
  if (std::thread::hardware_concurrency() < 2) return;
  const test::TempDir folder;
  const auto helper = write_script(folder, "killed", "printf %s $3 >handed; mkdir $3/10.taken; kill -9 $$");
  {
    const Device device = Device::open(std::to_string(test::device().info().index));
    build_ahead(device, helper, make_twelve_programs, {});
    CHECK_NOTHROW(make_twelve_programs(device));
  }
  const std::string handed = test::read_file(folder.path() / "handed");
  CHECK_THAT(handed, has("barq-programs"));
  CHECK_FALSE(std::filesystem::exists(handed));
}

TEST_CASE("building ahead leaves a program's error to its first use", "[runtime]") {
  const auto make = [](const Device& device) { Program::from_source(device, "rehearsed.cl", "no OpenCL either"); };
  CHECK_NOTHROW(build_ahead(test::device(), "no such helper", make));
  CHECK_THROWS_WITH(make(test::device()), has("rehearsed.cl"));
}

TEST_CASE("random words are Philox's, on the host and the device", "[runtime][oclgrind]") {
  CHECK(random_words(0, 0, 0, 0) == std::array<std::uint32_t, 4>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  const Device device = test::device();
  const Buffer<std::array<std::uint32_t, 4>> words(device, 1);
  const std::uint64_t seed = 0x123456789ABCDEF;
  Plan plan(device);
  plan.add(
      Program::from_source(device, "draw",
                           "#include \"common/random.cl\"\n"
                           "kernel void draw(global uint4* out, ulong seed) { *out = random_words(seed, 1, 2, 3); }"),
      "draw", {}, {words, seed});
  plan.run();
  CHECK(words.read().at(0) == random_words(seed, 1, 2, 3));
}

}  // namespace barq::kernels
