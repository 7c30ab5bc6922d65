#include <cstdint>
#include <vector>

#include "barq/kernels/error.hpp"
#include "barq/kernels/plan.hpp"
#include "barq/kernels/random.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"

namespace barq::kernels {
using test::has;

namespace {
constexpr const char* add_source = "kernel void add(global float* x, float y) { x[get_global_id(0)] += SCALE * y; }";
}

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

TEST_CASE("a rehearsal builds for its device, which gets the programs and their errors", "[runtime]") {
  const Device device = test::device();
  const std::string source = "kernel void put(global int* out) { out[PLACE] = PLACE + 1; }";
  {
    const Device rehearsal = device.rehearsal();
    Program::from_source(rehearsal.dry_run(), "rehearsed.cl", "no OpenCL either");
    for (int place = 0; place < 3; ++place) Program::from_source(rehearsal, "put.cl", source, {{"PLACE", place}});
  }
  const Buffer<std::int32_t> out(device, 3);
  Plan plan(device);
  for (int place = 0; place < 3; ++place) {
    plan.add(Program::from_source(device, "put.cl", source, {{"PLACE", place}}), "put", {}, {out});
  }
  plan.run();
  CHECK(out.read() == std::vector<std::int32_t>{1, 2, 3});
  CHECK_THROWS_WITH(Program::from_source(device, "rehearsed.cl", "no OpenCL either"), test::has("rehearsed.cl"));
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
