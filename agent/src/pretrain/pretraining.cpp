#include "barq/agent/pretraining.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "barq/nn/layer_list.hpp"
#include "barq/nn/loss.hpp"

namespace barq::agent {
namespace {

constexpr std::uint32_t pretraining_purpose = 0x70726574;

/// The bars that pretraining may read, counted from the oldest step of its first window.
struct TokenCorpus {
  std::span<const float> features;        // [steps][features]
  std::vector<std::int32_t> next_tokens;  // [steps]

  TokenCorpus(History history, env::Range train, std::size_t window, const Tokenizer& tokenizer)
      : features(history.features->window(train.end - 2, train.size() + window - 2)) {
    for (std::size_t bar = train.begin + 2 - window; bar < train.end; ++bar) {
      next_tokens.push_back(static_cast<std::int32_t>(tokenizer.token(*history.bars, bar)));
    }
  }
};

nn::OptimizerSettings pretraining_optimizer(const PretrainSettings& settings) {
  const auto updates = static_cast<std::uint32_t>(settings.updates);
  return {.learning_rate = static_cast<float>(settings.learning_rate),
          .clip_norm = 1,
          .schedule = {.kind = nn::ScheduleKind::cosine, .warmup = updates / 20, .length = updates, .floor = 0.05F}};
}

/// Seeds that learn the next token in the same launches.
struct TokenLearners {
  nn::Weights weights;
  std::unique_ptr<nn::Optimizer> optimizer;
  std::unique_ptr<nn::Engine> engine;
  kernels::Plan update;

  TokenLearners(const kernels::Device& device, const nn::Network& network, const PretrainSettings& settings,
                const TokenCorpus& corpus, std::span<const std::uint64_t> seeds)
      : update(device) {
    const std::size_t agents = seeds.size();
    const std::size_t size = network.layout.size();
    const std::size_t window = network.encoder.input_shape().steps;
    const nn::Shape output = network.encoder.output_shape();
    weights = {.online = {device, agents * size}, .gradients = {device, agents * size}};
    for (std::size_t i = 0; i < agents; ++i) weights.online.write(network.layout.initial_weights(seeds[i]), i * size);
    const nn::Batch batch{.agents = agents,
                          .rows = {.trained = settings.batch},
                          .series = {device, corpus.features},
                          .window_ends = {device, agents * settings.batch},
                          .outputs = {device, agents * settings.batch * output.size()},
                          .output_gradients = {device, agents * settings.batch * output.size()}};
    const nn::Loss loss(device, {nn::LossKind::cross_entropy, output.channels}, batch);
    optimizer = std::make_unique<nn::Optimizer>(device, network.layout, weights, nn::OptimizerSpec{},
                                                std::vector(agents, pretraining_optimizer(settings)));
    engine = nn::make_engine(device, network, batch, weights);

    update.add({device, "agent/pretrain.cl", optimizer->defines()}, "draw_windows",
               {{kernels::ceil_div(settings.batch * output.steps, 64), agents}, {64}},
               {kernels::Buffer<std::uint64_t>(device, seeds), optimizer->buffers().states,
                kernels::Buffer<std::int32_t>(device, corpus.next_tokens), batch.window_ends, loss.classes(),
                static_cast<std::int32_t>(settings.batch), static_cast<std::int32_t>(output.steps),
                static_cast<std::int32_t>(window - 1),
                static_cast<std::uint32_t>(corpus.next_tokens.size() + 1 - window), pretraining_purpose});
    engine->record_forward(update);
    loss.record(update);
    engine->record_update(update, *optimizer);
  }
};

/// How many of `seeds` train at once within a quarter of the device's memory.
std::size_t seeds_at_once(const kernels::Device& device, const nn::Network& network, const PretrainSettings& settings,
                          const TokenCorpus& corpus, std::span<const std::uint64_t> seeds) {
  const kernels::Device counter = device.dry_run();
  const TokenLearners one(counter, network, settings, corpus, seeds.first(1));
  const kernels::DeviceInfo& info = device.info();
  if (counter.peak_bytes() > info.memory_bytes || counter.largest_allocation() > info.largest_buffer_bytes) {
    throw InputError(fmt::format("pretraining needs {} MB, more than {} holds. Lower training.pretrain.batch",
                                 counter.peak_bytes() >> 20, info.name));
  }
  const std::size_t largest = std::min<std::size_t>(info.largest_buffer_bytes, std::size_t{1} << 32);
  return std::clamp<std::size_t>(
      std::min(info.memory_bytes / 4 / counter.peak_bytes(), largest / counter.largest_allocation()), 1, seeds.size());
}

void check_pretraining(const nn::NetworkSpec& network, const PretrainSettings& settings, History history,
                       env::Range train) {
  if (settings.updates == 0 || settings.batch == 0) {
    throw InputError("training.pretrain.updates or training.pretrain.batch is 0. Make both 1 or more to pretrain");
  }
  if (network.features != history.features->count || train.begin + 1 < network.window || train.end < train.begin + 3 ||
      train.end > history.features->bars() || train.end > history.bars->size()) {
    throw InputError(fmt::format(
        "a network of {} steps and {} features cannot pretrain on bars {} to {} of {} with {} features. Give it at "
        "least 3 bars, each with a whole window behind it",
        network.window, network.features, train.begin, train.end, history.features->bars(), history.features->count));
  }
}

}  // namespace

std::vector<Pretrained> pretrain(const kernels::Device& device, const nn::NetworkSpec& network,
                                 const PretrainSettings& settings, History history, env::Range train,
                                 std::span<const std::uint64_t> seeds, const PretrainProgress& progress) {
  check_pretraining(network, settings, history, train);
  if (seeds.empty()) return {};
  const Tokenizer tokenizer(*history.bars, {train.begin + 1, train.end}, settings.move_bins, settings.shadow_bins);
  const TokenCorpus corpus(history, train, network.window, tokenizer);
  const nn::Network layers = nn::next_token_network(network, tokenizer.size());
  const std::size_t at_once = seeds_at_once(device, layers, settings, corpus, seeds);

  std::vector<Pretrained> models;
  while (models.size() < seeds.size()) {
    const auto group = seeds.subspan(models.size(), std::min(at_once, seeds.size() - models.size()));
    const TokenLearners learners(device, layers, settings, corpus, group);
    for (std::size_t done = 0; done < settings.updates; ++done) {
      const auto agent_updates = static_cast<double>(models.size() * settings.updates + group.size() * done);
      if (progress && !progress(agent_updates / static_cast<double>(seeds.size() * settings.updates))) return {};
      learners.update.run();
    }
    const std::vector<nn::OptimizerState> states = learners.optimizer->states();
    const std::size_t size = layers.layout.size();
    for (std::size_t i = 0; i < group.size(); ++i) {
      if (states[i].diverged != 0) {
        throw InputError(
            fmt::format("pretraining diverged at update {}. Lower training.pretrain.learning_rate", states[i].updates));
      }
      models.push_back({network, train, tokenizer, learners.weights.online.read(i * size, size)});
    }
  }
  return models;
}

void start_from(const Pretrained& model, AgentSpec& spec) {
  const nn::NetworkSpec network = shape_of(spec).network;
  if (network.encoder != model.network.encoder || network.window != model.network.window ||
      network.features != model.network.features) {
    throw InputError("the pretrained encoder is not the agent's. Give both the same network, window and features");
  }
  const nn::ParameterLayout layout = nn::parameter_layout(network);
  const nn::ParameterLayout source = nn::next_token_network(model.network, model.tokenizer.size()).layout;
  spec.initial_weights = layout.initial_weights(spec.seed);
  for (const nn::Parameter& parameter : layout.entries()) {
    if (const nn::Parameter* learned = source.find(parameter.name)) {
      std::copy_n(&model.weights.at(learned->offset), parameter.count, &spec.initial_weights[parameter.offset]);
    }
  }
}

bool start_pretrained(const kernels::Device& device, const PretrainSettings& settings,
                      std::span<const History> histories, std::span<AgentSpec> specs,
                      const PretrainProgress& progress) {
  const auto encoder_of = [](nn::NetworkSpec network) {
    network.head = {};
    return network;
  };
  std::vector<AgentSpec*> waiting;
  for (AgentSpec& spec : specs) {
    waiting.push_back(&spec);
    if (spec.pool.empty()) continue;
    const PoolMember& longest = *std::ranges::max_element(spec.pool, {}, [](auto& one) { return one.train.size(); });
    spec.history = longest.history;
    spec.train = longest.train;
  }
  while (!waiting.empty()) {
    const AgentSpec& first = *waiting.front();
    const auto alike = std::stable_partition(waiting.begin(), waiting.end(), [&](const AgentSpec* spec) {
      return spec->history != first.history || spec->train != first.train ||
             encoder_of(spec->network) != encoder_of(first.network);
    });
    std::vector<std::uint64_t> seeds;
    for (auto spec = alike; spec != waiting.end(); ++spec) seeds.push_back((*spec)->seed);
    std::sort(seeds.begin(), seeds.end());
    seeds.erase(std::unique(seeds.begin(), seeds.end()), seeds.end());

    const auto finished = static_cast<double>(specs.size() - waiting.size());
    const auto present = static_cast<double>(waiting.end() - alike);
    const auto models =
        pretrain(device, first.network, settings, histories[first.history], first.train, seeds, [&](double done) {
          return !progress || progress((finished + done * present) / static_cast<double>(specs.size()));
        });
    if (models.empty()) return false;
    for (auto spec = alike; spec != waiting.end(); ++spec) {
      const auto index = std::lower_bound(seeds.begin(), seeds.end(), (*spec)->seed) - seeds.begin();
      start_from(models[static_cast<std::size_t>(index)], **spec);
    }
    waiting.erase(alike, waiting.end());
  }
  return true;
}

}  // namespace barq::agent
