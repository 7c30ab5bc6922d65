#include "barq/nn/weight_file.hpp"

#include <cstdint>
#include <string>
#include <vector>

#include "barq/kernels/error.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace barq::nn {
namespace {

std::string safetensors_bytes(const std::string& header, const std::vector<std::uint16_t>& data) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), 8) + header +
         std::string(reinterpret_cast<const char*>(data.data()), 2 * data.size());
}

ParameterLayout layout_of(const std::string& name, std::vector<std::size_t> shape) {
  ParameterLayout layout;
  layout.add(name, std::move(shape), Initial::normal(1));
  return layout;
}

TEST_CASE("weights are saved and loaded by name, and a wrong or missing tensor is named", "[weight_file]") {
  const test::TempDir folder;
  const auto path = folder.path() / "weights.safetensors";
  ParameterLayout layout = layout_of("b", {3, 5});
  layout.add_state("a", {2}, Initial::uniform(1));
  save_weights(path, layout, layout.initial_weights(1));
  CHECK(load_weights(path, layout) == layout.initial_weights(1));
  CHECK_THROWS_WITH(load_weights(path, layout_of("b", {3, 5})), test::has("tensor a") && test::has("no part"));
  CHECK(WeightFile(path).names() == std::vector<std::string>{"a", "b"});
  CHECK_THROWS_WITH(load_weights(path, layout_of("c", {2})), test::has("has no tensor c"));
  CHECK_THROWS_WITH(load_weights(path, layout_of("b", {5, 3})),
                    test::has("tensor b") && test::has("[3, 5], not [5, 3]"));
  CHECK_THROWS_WITH(save_weights(path, layout, std::vector<float>(3)), test::has("3 weights"));
  CHECK_THROWS_WITH(save_weights(path, layout, std::vector(layout.size(), std::nanf(""))), test::has("not finite"));
  CHECK(load_weights(path, layout) == layout.initial_weights(1));
}

TEST_CASE("links turn and join another program's tensors, both ways", "[weight_file]") {
  const test::TempDir folder;
  const auto path = folder.path() / "weights.safetensors";
  save_tensors(path, {{"k", {{2, 3}, {1, 2, 3, 4, 5, 6}}}, {"v", {{3, 2}, {0, 7, 0, 8, 0, 9}}}});
  const ParameterLayout layout = layout_of("joined", {3, 3});
  const std::vector<TensorLink> links{{"joined", "k", {2, 3}, {1, 0}}, {"joined", "v", {3, 2}, {}, 2, 1}};
  std::vector<float> weights(layout.size());
  load_weights(WeightFile(path), layout, links, weights);
  CHECK(std::vector(weights.begin(), weights.begin() + 9) == std::vector<float>{1, 4, 7, 2, 5, 8, 3, 6, 9});
  save_weights(folder.path() / "again", layout, links, weights);
  CHECK(test::read_file(folder.path() / "again") == test::read_file(path));
  CHECK_THROWS_WITH(load_weights(WeightFile(path), layout, {{{"joined", "k", {2, 3}}}}, weights),
                    test::has("does not fit"));
  CHECK_THROWS_WITH(load_weights(WeightFile(path), layout, std::span(links).first(1), weights),
                    test::has("tensor k") && test::has("only a part of joined"));
}

TEST_CASE("half-precision tensors are widened exactly, and other types are named", "[weight_file]") {
  const test::TempDir folder;
  const WeightFile file(
      folder.write("halves", safetensors_bytes(R"({"h":{"dtype":"F16","shape":[4],"data_offsets":[0,8]},
      "b":{"dtype":"BF16","shape":[2],"data_offsets":[8,12]}, "i":{"dtype":"I16","shape":[],"data_offsets":[12,14]},
      "n":{"dtype":"F16","shape":[1],"data_offsets":[14,16]}, "w":{"dtype":"F32","shape":[1],"data_offsets":[14,16]}})",
                                               {0x3C00, 0xC100, 0x0001, 0x7BFF, 0x3F80, 0xC2F7, 1, 0x7E00})));
  CHECK(file.read("h").values == std::vector<float>{1, -2.5F, 0x1p-24F, 65504});
  CHECK(file.read("b").values == std::vector<float>{1, -123.5F});
  CHECK_THROWS_WITH(file.read("i"), test::has("is I16"));
  CHECK_THROWS_WITH(file.read("n"), test::has("tensor n holds a value that is not finite"));
  CHECK_THROWS_WITH(file.read("w"), test::has("tensor w do not agree"));
}

TEST_CASE("a damaged weight file is refused", "[weight_file]") {
  const test::TempDir folder;
  const std::string whole = safetensors_bytes(R"({"h":{"dtype":"F16","shape":[2],"data_offsets":[0,4]}})", {1, 2});
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK_THROWS_WITH(WeightFile(folder.write("cut", whole.substr(0, size))), test::has("cut short"));
  }
  for (const char* header : {"[]", "{", R"({"h":3})", R"({"h":{"dtype":"F16","shape":[-1],"data_offsets":[0,2]}})",
                             R"({"h":{"dtype":"F16","shape":[1],"data_offsets":[2,0]}})"}) {
    CHECK_THROWS_AS(WeightFile(folder.write("wrong", safetensors_bytes(header, {1}))), InputError);
  }
  CHECK_THROWS_WITH(WeightFile(folder.write("pointer", "version 1 of a pointer")), test::has("Git LFS"));
  CHECK_THROWS_WITH(WeightFile(folder.path()), test::has("cannot read"));
}

}  // namespace
}  // namespace barq::nn
