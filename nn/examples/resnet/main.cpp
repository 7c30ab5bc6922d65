#include <array>

#include "resnet/commands.hpp"

int main(int count, char** arguments) {
  using namespace barq::examples;
  constexpr auto commands =
      std::to_array<Command>({{"classify", "Print an image's likeliest classes", classify_image},
                              {"train", "Train a new ResNet-18 on CIFAR-10 or IDX files", train_resnet}});
  return run_program("resnet", commands, count, arguments);
}
