#include <array>

#include "gpt/commands.hpp"

int main(int count, char** arguments) {
  using namespace barq::examples;
  constexpr auto commands =
      std::to_array<Command>({{"generate", "Continue a prompt", generate_text},
                              {"train", "Train a model, or a new one, on a text file", train_gpt},
                              {"tokens", "Print the tokens of a text file", print_tokens},
                              {"logits", "Write the logits after each token of a prompt", write_logits}});
  return run_program("gpt", commands, count, arguments);
}
