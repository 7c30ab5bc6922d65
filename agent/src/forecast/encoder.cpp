#include "forecast/encoder.hpp"

#include <algorithm>
#include <numeric>

#include "barq/kernels/random.hpp"
#include "barq/nn/parameters.hpp"
#include "c51/device_data.hpp"
#include "forecast/encoder_batch.hpp"
#include "forecast/encoder_pass.hpp"
#include "forecast/products.hpp"
#include "model/model_rules.hpp"

namespace barq::agent {
namespace {

constexpr std::uint32_t encoder_purpose = 0x666F7265;

EncoderCorpus upload_corpus(const kernels::Device& device, const ForecastSample& sample, MoveEvidence evidence,
                            const nn::NetworkSpec& network) {
  std::vector<env::Range> read(sample.sources.size());
  for (const ForecastSample::Place place : sample.places) {
    env::Range& range = read[place.source];
    range = {range.empty() ? place.bar + 1 - network.window : range.begin, place.bar + std::size_t{1}};
  }
  std::vector<std::size_t> starts{0};
  for (const env::Range& range : read) starts.push_back(starts.back() + range.size());

  EncoderCorpus corpus(device, starts.back(), network.features, sample.size());
  for (std::size_t source = 0; source < read.size(); ++source) {
    corpus.series.write(leading_features(*sample.sources[source].history.features, read[source], network.features),
                        starts[source] * network.features);
  }
  std::vector<std::int32_t> ends(sample.size());
  std::transform(sample.places.begin(), sample.places.end(), ends.begin(), [&](ForecastSample::Place place) {
    return static_cast<std::int32_t>(starts[place.source] + place.bar - read[place.source].begin);
  });
  corpus.ends.write(ends);
  const double total = std::accumulate(evidence.information.begin(), evidence.information.end(), 0.0);
  for (std::vector<float>* values : {&evidence.score, &evidence.information}) {
    for (float& value : *values) value *= static_cast<float>(static_cast<double>(sample.size()) / total);
  }
  corpus.scores.write(evidence.score);
  corpus.information.write(evidence.information);
  return corpus;
}

std::vector<float> initial_encoder(const ForecastSettings& settings, const nn::ParameterLayout& layout,
                                   std::size_t fold) {
  const std::uint32_t seed =
      kernels::random_words(settings.seed, encoder_purpose, 0, static_cast<std::uint32_t>(fold))[0];
  if (!settings.initial_encoders.empty()) {
    require_weights(settings.initial_encoders, encoder_network(settings), "encoder");
    std::vector<float> given = settings.initial_encoders[fold % settings.initial_encoders.size()];
    layout.reseed(given, seed);
    return given;
  }
  std::vector<float> arena = layout.initial_weights(seed);
  // The moves that can be foreseen are small.
  const nn::Parameter& output = layout.at("head.output.weight");
  for (float& weight : std::span(arena).subspan(output.offset, output.count)) weight *= 0.1F;
  return arena;
}

/// Encoders that train in the same launches, each without the rows of one fold.
struct FoldEncoders {
  FoldEncoders(const kernels::Device& device, const ForecastSettings& settings, const EncoderCorpus& corpus,
               std::span<const env::Range> left_out, std::size_t first_fold = 0)
      : update(device) {
    const nn::NetworkSpec network = encoder_network(settings);
    const nn::ParameterLayout layout = nn::parameter_layout(network);
    const TrainingSettings& training = settings.training;
    const std::size_t agents = left_out.size();
    weights = {.online = {device, agents * layout.size()}, .gradients = {device, agents * layout.size()}};
    for (std::size_t agent = 0; agent < agents && !device.is_dry_run(); ++agent) {
      weights.online.write(initial_encoder(settings, layout, first_fold + agent), agent * layout.size());
    }

    nn::OptimizerSettings rule = training.optimizer_settings;
    rule.schedule.length = static_cast<std::uint32_t>(std::max<std::size_t>(encoder_updates(training), 1));
    optimizer = std::make_unique<nn::Optimizer>(device, layout, weights, training.optimizer, std::vector(agents, rule));
    const nn::Batch batch = make_batch(device, network.head, agents, {.trained = training.batch}, corpus.series);
    engine = nn::make_engine(device, network, batch, weights, training.precision, &warnings);
    engine->weights_changed();

    const EncoderBatch feed(device, corpus, batch, left_out, optimizer->buffers().states, settings.seed);
    feed.record_draw(update);
    engine->record_forward(update);
    feed.record_gradients(update);
    engine->record_update(update, *optimizer);
  }

  std::vector<Warning> warnings;
  nn::Weights weights;
  std::unique_ptr<nn::Optimizer> optimizer;
  std::unique_ptr<nn::Engine> engine;
  kernels::Plan update;
};

std::size_t folds_at_once(const kernels::Device& device, const ForecastSettings& settings,
                          const EncoderCorpus& corpus) {
  const MemoryNeed one = forecast_memory(device, settings, 1);
  const std::size_t largest = std::min<std::size_t>(device.info().largest_buffer_bytes, std::size_t{1} << 32);
  const std::size_t room = settings.device_bytes > 0 ? settings.device_bytes : device.info().memory_bytes / 4;
  const bool all_fit = forecast_folds * one.device_bytes + corpus.series.bytes() + 3 * corpus.ends.bytes() <= room &&
                       forecast_folds * one.largest_buffer_bytes <= largest;
  return all_fit ? forecast_folds : 1;
}

/// Fills the encoder's arenas and engine. False if `progress` ended the work.
bool train_folds(const kernels::Device& device, const ForecastSample& sample, const MoveEvidence& evidence,
                 const ForecastSettings& settings, const ForecastProgress& progress, FittedEncoder& encoder) {
  const EncoderCorpus corpus = upload_corpus(device, sample, evidence, encoder_network(settings));
  std::array<env::Range, forecast_folds> folds;
  for (std::size_t fold = 0; fold < forecast_folds; ++fold) folds.at(fold) = sample.fold(fold);
  const std::size_t at_once = folds_at_once(device, settings, corpus);

  const std::size_t updates = encoder_updates(settings.training);
  bool diverged = false;
  for (std::size_t first = 0; first < forecast_folds; first += at_once) {
    const FoldEncoders encoders(device, settings, corpus, std::span(folds).subspan(first, at_once), first);
    for (std::size_t done = 0; done < updates; ++done) {
      if (progress && !progress(first * updates + at_once * done, forecast_folds * updates)) return false;
      encoders.update.run();
    }
    const std::size_t size = encoders.weights.online.size() / at_once;
    const std::vector<nn::OptimizerState> states = encoders.optimizer->states();
    for (std::size_t agent = 0; agent < at_once; ++agent) {
      diverged = diverged || states[agent].diverged != 0;
      encoder.arenas.push_back(encoders.weights.online.read(agent * size, size));
    }
    encoder.engine = encoders.engine->name();
    encoder.warnings = encoders.warnings;
  }
  if (diverged) encoder.arenas.clear();
  return true;
}

/// A network overfits, so its output is multiplied by the slope that the moves out of fold give it.
void shrink_encoder(FittedEncoder& encoder, const ForecastSample& sample, const MoveEvidence& evidence) {
  std::array<double, forecast_folds + 1> scores{};
  std::array<double, forecast_folds + 1> information{};
  for (std::size_t fold = 0; fold < forecast_folds; ++fold) {
    for (std::size_t row = sample.fold(fold).begin; row < sample.fold(fold).end; ++row) {
      const double output = encoder.unseen[row];
      scores.at(fold) += evidence.score[row] * output;
      information.at(fold) += evidence.information[row] * output * output;
    }
  }
  const double all_scores = std::accumulate(scores.begin(), scores.end(), 0.0);
  const double all_information = std::accumulate(information.begin(), information.end(), 0.0);
  const auto slope_without = [&](std::size_t fold) {
    const double score = all_scores - scores.at(fold);
    const double own = all_information - information.at(fold);
    return score > 0 && score * score > own ? std::min(score / own - 1 / score, 2.0) : 0;
  };
  CentreCandidate& candidate = encoder.candidate;
  candidate.coefficients = {slope_without(forecast_folds)};
  for (std::size_t fold = 0; fold < forecast_folds; ++fold) {
    const double slope = slope_without(fold);
    candidate.unseen.push_back({slope});
    candidate.gain += slope * (scores.at(fold) - slope * information.at(fold) / 2);
  }
}

}  // namespace

std::size_t encoder_updates(const TrainingSettings& training) { return kernels::ceil_div(training.updates, 2); }

nn::NetworkSpec encoder_network(const ForecastSettings& settings) {
  env::FeatureSettings read = settings.features;
  read.horizon = 0;
  nn::NetworkSpec network = settings.network;
  network.window = static_cast<std::size_t>(read.window);
  network.features = env::describe_features(read).size();
  network.head.side_inputs = 0;
  network.head.outputs = 1;
  return network;
}

MemoryNeed forecast_memory(const kernels::Device& device, const ForecastSettings& settings, std::size_t bars) {
  const kernels::Device counter = device.dry_run();
  const nn::NetworkSpec network = encoder_network(settings);
  const EncoderCorpus corpus(counter, bars + network.window, network.features, bars);
  const FoldEncoders one(counter, settings, corpus, std::array<env::Range, 1>{});
  return {counter.peak_bytes(), counter.largest_allocation()};
}

void rehearse_forecast(const kernels::Device& dry_run, const ForecastSettings& settings) {
  const nn::NetworkSpec network = encoder_network(settings);
  const EncoderCorpus corpus(dry_run, 1 + network.window, network.features, 1);
  const FoldEncoders folds(dry_run, settings, corpus,
                           std::vector<env::Range>(folds_at_once(dry_run, settings, corpus)));
  const std::vector<float> arena(nn::parameter_layout(network).size());
  const EncoderPass pass(dry_run, network, {&arena, 1});
  term_program(dry_run);
}

std::vector<float> encode_rows(const kernels::Device& device, const nn::NetworkSpec& network,
                               std::span<const std::vector<float>> arenas, const ForecastSample& sample,
                               env::Range rows) {
  const EncoderPass pass(device, network, arenas);
  std::vector<float> outputs;
  for (std::size_t first = rows.begin; first < rows.end;) {
    const ForecastSample::Place start = sample.places[first];
    std::size_t count = 1;
    while (first + count < rows.end && sample.places[first + count].source == start.source &&
           sample.places[first + count].bar == start.bar + count) {
      ++count;
    }
    const std::vector<float> stretch = pass.outputs(*sample.history(first).features, {start.bar, start.bar + count});
    outputs.insert(outputs.end(), stretch.begin(), stretch.end());
    first += count;
  }
  return outputs;
}

std::optional<FittedEncoder> fit_encoder(const kernels::Device& device, const ForecastSample& sample,
                                         const MoveEvidence& evidence, const ForecastSettings& settings,
                                         const ForecastProgress& progress) {
  FittedEncoder encoder{{.name = "encoder", .terms = {sample.encoder_term()}}};
  if (!train_folds(device, sample, evidence, settings, progress, encoder)) return std::nullopt;
  const std::size_t updates = forecast_folds * encoder_updates(settings.training);
  for (std::size_t fold = 0; fold < encoder.arenas.size(); ++fold) {
    if (progress && !progress(updates, updates)) return std::nullopt;
    const std::vector<float> outputs =
        encode_rows(device, encoder_network(settings), {&encoder.arenas[fold], 1}, sample, sample.fold(fold));
    encoder.unseen.insert(encoder.unseen.end(), outputs.begin(), outputs.end());
  }
  // Huge weights are finite, and so may their gradients be.
  if (!std::all_of(encoder.unseen.begin(), encoder.unseen.end(),
                   [](float output) { return std::abs(output) < 1e3F; })) {
    encoder.arenas.clear();
  }
  if (encoder.arenas.empty()) {
    encoder.unseen.assign(sample.size(), 0);
    encoder.warnings.push_back(
        {"diverged", "The forecast's encoder diverged, and has no weight. Lower training.learning_rate."});
  }
  shrink_encoder(encoder, sample, evidence);
  return encoder;
}

}  // namespace barq::agent
