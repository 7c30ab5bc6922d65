#include <fmt/format.h>

#include <iostream>

#include "common/files.hpp"
#include "common/interrupt.hpp"
#include "common/training.hpp"
#include "gpt/commands.hpp"
#include "gpt/model.hpp"

namespace barq::examples {
namespace {

/// Cuts a text into pieces of `context` tokens and hands each out once before any comes again.
class TextBatches {
 public:
  TextBatches(std::vector<Token> tokens, std::size_t context, std::uint64_t seed, bool in_order)
      : tokens_(std::move(tokens)), context_(context), in_order_(in_order), random_(seed) {
    if (tokens_.size() <= context) {
      throw InputError(fmt::format("the text has {} tokens. Give it more than --context, {}", tokens_.size(), context));
    }
    pieces_ = (tokens_.size() - 1) / context;
  }

  void draw(std::size_t batch) {
    inputs.clear();
    next_tokens.clear();
    for (std::size_t row = 0; row < batch; ++row, ++drawn_) {
      const std::size_t turn = drawn_ % pieces_;
      if (turn == 0) order_ = shuffled(pieces_, random_);
      const Token* first = &tokens_[(in_order_ ? turn : order_[turn]) * context_];
      inputs.insert(inputs.end(), first, first + context_);
      next_tokens.insert(next_tokens.end(), first + 1, first + 1 + context_);
    }
  }

  std::vector<float> inputs;
  std::vector<Token> next_tokens;

 private:
  std::vector<Token> tokens_;
  std::size_t context_;
  bool in_order_;
  kernels::RandomStream random_;
  std::size_t pieces_ = 0;
  std::size_t drawn_ = 0;
  std::vector<std::size_t> order_;
};

nn::TrainerSettings adamw_settings(const TrainingOptions& options, std::size_t steps) {
  const auto length = static_cast<nn::Count>(steps);
  return {.batch = options.batch,
          .rates = {.learning_rate = static_cast<float>(options.learning_rate),
                    .weight_decay = static_cast<float>(options.weight_decay),
                    .clip_norm = 1,
                    .schedule = {.kind = nn::ScheduleKind::cosine, .warmup = length / 20, .length = length}},
          .precision = options.precision};
}

}  // namespace

void train_gpt(CommandLine& line) {
  std::string text;
  std::string folder;
  GptSizes sizes;
  GptUse use{.steps = 128};
  TrainingOptions options{.batch = 8, .learning_rate = 3e-4, .weight_decay = 0.01};
  std::size_t steps = 1000;
  std::size_t log_every = 10;
  bool in_order = false;
  line.required("text", text, "A UTF-8 file");
  line.text("model", folder, "The folder of the model to start from; without it, a new one reads bytes");
  line.text("architecture", sizes.architecture, "Of a new model: gpt2 or llama");
  line.count("blocks", sizes.blocks, 1, "Of a new model");
  line.count("width", sizes.width, 1, "Of a new model");
  line.count("heads", sizes.heads, 1, "Of a new model");
  line.count("vocabulary", sizes.vocabulary, sizes.vocabulary, "Of a new model; the text uses the first 257");
  line.count("context", use.steps, 1, "Tokens in an example");
  line.count("steps", steps, 1, "Of AdamW, the first twentieth to warm up");
  line.count("log-every", log_every, 1, "Steps between lines of output");
  line.flag("in-order", in_order, "Do not shuffle the text's pieces");
  line.flag("checkpointing", use.checkpoints, "Save memory by passing each block twice");
  options.add_to(line);
  if (!line.parse()) return;
  for (const char* size : {"architecture", "blocks", "width", "heads", "vocabulary"}) {
    if (line.given("model") && line.given(size))
      throw InputError(fmt::format("--{} is for a new model. Leave out it or --model", size));
  }

  const GptModel model = line.given("model") ? GptModel(folder) : GptModel(sizes, use.steps);
  model.require_context(use.steps, "--context");
  TextBatches batches(model.tokenizer().encode(read_text(text)), use.steps, options.seed, in_order);
  const auto output = options.prepare_output();
  const nn::Trainer trainer = make_trainer(line.device(), gpt_network(model.config(), use), model.weights(options.seed),
                                           adamw_settings(options, steps));
  catch_interrupts();
  Stopwatch watch;
  for (std::size_t step = 1, logged = 0; step <= steps && !interrupted(); ++step) {
    batches.draw(options.batch);
    trainer.step(batches.inputs, batches.next_tokens);
    if (step % log_every != 0 && step != steps) continue;
    const double loss = trainer.loss();
    const double speed = static_cast<double>((step - logged) * batches.inputs.size()) / watch.seconds();
    std::cout << fmt::format("step {}: loss {:.6f}, {:.0f} tokens a second", step, loss, speed) << std::endl;
    logged = step;
    watch = {};
  }
  if (!options.out.empty()) model.save(options.out, trainer.weights().read());
  if (options.profile) print_profile(trainer);
}

}  // namespace barq::examples
