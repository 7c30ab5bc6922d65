// The commands that show what a model makes of a text, for comparing it with other programs.
#include <fmt/format.h>

#include <iostream>

#include "barq/nn/trainer.hpp"
#include "common/files.hpp"
#include "gpt/commands.hpp"
#include "gpt/model.hpp"

namespace barq::examples {

void print_tokens(CommandLine& line) {
  std::string folder;
  std::string text;
  line.required("model", folder, "The model's folder");
  line.required("text", text, "A UTF-8 file");
  if (!line.parse()) return;
  std::cout << fmt::format("{}\n", fmt::join(GptModel(folder).tokenizer().encode(read_text(text)), " "));
}

void write_logits(CommandLine& line) {
  std::string folder;
  std::string prompt;
  std::string out;
  nn::Precision precision = nn::Precision::fp32;
  line.required("model", folder, "The model's folder");
  line.required("prompt", prompt, "The text");
  line.required("out", out, "A new safetensors file for `logits` [tokens][vocabulary]");
  line.precision_option(precision);
  line.device_options();
  if (!line.parse()) return;
  require_new_file(out);

  const GptModel model(folder);
  const std::vector<Token> tokens = model.tokenizer().encode(prompt);
  if (tokens.empty()) throw InputError("the prompt has no tokens. Give it some text");
  model.require_context(tokens.size(), "the prompt");
  const kernels::Device device = line.device();
  std::vector<Warning> warnings;
  const nn::Predictor predictor(device, gpt_network(model.config(), {.steps = tokens.size()}),
                                {device, model.weights()}, 1, precision, &warnings);
  for (const Warning& warning : warnings) std::cerr << "warning: " << warning.message << '\n';
  const std::vector<float> inputs(tokens.begin(), tokens.end());
  nn::save_tensors(out, {{"logits", {{tokens.size(), model.config().vocabulary}, predictor.outputs(inputs)}}});
}

}  // namespace barq::examples
