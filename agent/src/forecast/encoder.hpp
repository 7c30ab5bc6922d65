#pragma once

#include <optional>
#include <vector>

#include "forecast/candidate.hpp"
#include "forecast/noise.hpp"

namespace barq::agent {

/// The scenario's encoder with one output, reading the features before the forecast's own.
nn::NetworkSpec encoder_network(const ForecastSettings& settings);

/// Of each fold's encoder.
std::size_t encoder_updates(const TrainingSettings& training);

struct FittedEncoder {
  CentreCandidate candidate;               ///< Its one term is the encoder's column.
  std::vector<std::vector<float>> arenas;  ///< [folds], each trained on the other folds. None if one diverged.
  std::vector<float> unseen;               ///< [rows]: the output of the arena that did not train on the row.
  std::string engine;
  std::vector<Warning> warnings;
};

/// The folds train as one population. Gives nothing if `progress` ended the work.
std::optional<FittedEncoder> fit_encoder(const kernels::Device& device, const ForecastSample& sample,
                                         const MoveEvidence& evidence, const ForecastSettings& settings,
                                         const ForecastProgress& progress);

/// The mean output of these arenas at some rows of the sample.
std::vector<float> encode_rows(const kernels::Device& device, const nn::NetworkSpec& network,
                               std::span<const std::vector<float>> arenas, const ForecastSample& sample,
                               env::Range rows);

}  // namespace barq::agent
