#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "barq/agent/population.hpp"

// The first stage: the distribution of the tradable move after a bar, from the next open to the open after it. It reads
// scaled features with a FeatureSettings::horizon, and counts moves in their unit of volatility, sigma.
namespace barq::agent {

/// Features are held within this many deviations before they enter a term.
inline constexpr float forecast_limit = 4;

inline constexpr std::array<double, 7> forecast_levels{0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99};

/// A product of two columns. After a row's features come two more columns: the constant 1 and the encoder's output.
struct ForecastTerm {
  std::size_t first = 0;
  std::size_t second = 0;

  auto operator<=>(const ForecastTerm&) const = default;  // NOLINT(modernize-use-nullptr): it is no pointer
};

/// What the fit found, all on the training part.
struct ForecastFindings {
  struct Candidate {
    std::string name;
    double weight = 0;
    double gain = 0;  ///< Its out-of-fold log likelihood over a forecast of zero, in nats.

    bool operator==(const Candidate&) const = default;
  };

  struct Share {
    std::string name;
    double share = 0;

    bool operator==(const Share&) const = default;
  };

  std::size_t bars = 0;
  double degrees = 0;  ///< Of freedom of the Student t that the moves follow.
  std::vector<Candidate> models;
  double mean_over_centre = 1;    ///< What the check against the mean multiplied the models' centre by.
  bool skewed = false;            ///< Some feature moves the mean apart from the centre, and the forecast follows it.
  std::vector<Share> features;    ///< Of the mean's square, largest first. Empty when the forecast is zero.
  std::string engine;             ///< The code path that trained the encoder.
  std::vector<Warning> warnings;  ///< Why a faster one was passed over.

  bool beats_zero() const { return !features.empty(); }
  bool operator==(const ForecastFindings&) const = default;
};

struct Forecast {
  std::size_t features = 0;  ///< In a row.

  /// Each output is the sum of the terms, with a coefficient for each.
  std::vector<ForecastTerm> terms;
  std::vector<float> mean;
  std::vector<float> ahead;  ///< The later bars' means, averaged with weights that fall by a tenth a bar.
  std::vector<float> log_scale;
  std::vector<double> quantiles;  ///< Of (move - mean) / scale, at forecast_levels.

  /// It reads the first features of each row of its window. Its output is the mean over these arenas, one for each
  /// fold; there are none when it got no weight.
  nn::NetworkSpec encoder;
  std::vector<std::vector<float>> encoder_weights;

  /// ln(sigma) = sigma_centre + sigma_deviation * that scaled feature.
  std::size_t sigma_feature = 0;
  float sigma_centre = 0;
  float sigma_deviation = 0;

  /// The agent reads mean, ahead and log_scale, then mean and ahead times `move_unit` and sigma, then these features.
  std::vector<std::size_t> passed;
  float move_unit = 1e4F;  ///< 0 for an agent that reads the cost of a trade, and so needs no basis points.
  env::Scaler scaler;      ///< Of what the agent reads.

  ForecastFindings findings;

  std::size_t agent_inputs() const { return 5 + passed.size(); }
  bool operator==(const Forecast&) const = default;
};

/// A history and the bars of it to learn from. No bar after them is read.
struct ForecastSource {
  History history;
  env::Range train;
};

struct ForecastSettings {
  env::FeatureSettings features;
  env::Scaler scaler;         ///< That the histories were scaled with.
  nn::NetworkSpec network;    ///< The encoder that competes. It reads the features before the forecast's own.
  TrainingSettings training;  ///< The encoder takes half of the updates.
  std::uint64_t seed = 1;
  std::vector<std::vector<float>> initial_encoders;  ///< As Forecast::encoder_weights; empty draws them from the seed.
  std::size_t device_bytes =
      0;  ///< The folds train one by one where together they need more. 0: a quarter of the device.
};

/// The horizon that suits a training part of so many bars; 0 when it is too short for a forecast.
std::size_t forecast_horizon(std::size_t training_bars);

/// The network of an agent that reads a forecast of these features, with the head of `network`.
nn::NetworkSpec forecast_agent_network(const nn::NetworkSpec& network, const env::FeatureSettings& features);

/// Device memory for the least that fit_forecast() does at once, which is to train one fold's encoder.
MemoryNeed forecast_memory(const kernels::Device& device, const ForecastSettings& settings, std::size_t bars);

/// Makes the programs of fit_forecast(), for kernels::build_ahead().
void rehearse_forecast(const kernels::Device& dry_run, const ForecastSettings& settings);

/// Is told before each step how many of the encoders' updates are done. Returning false ends the work.
using ForecastProgress = std::function<bool(std::size_t done, std::size_t total)>;

/// One forecast for all the sources, or none if `progress` ended the work. Throws InputError for too few bars.
std::optional<Forecast> fit_forecast(const kernels::Device& device, std::span<const ForecastSource> sources,
                                     const ForecastSettings& settings, const ForecastProgress& progress = {});

/// A forecast for each bar of a range. Moves are log returns.
struct ForecastRows {
  std::vector<float> mean;
  std::vector<float> scale;
  env::Features inputs;  ///< What the agent reads, scaled.
};

/// A forecast applied to scaled features, in fp32. Both must outlive it.
class Forecaster {
 public:
  Forecaster(const kernels::Device& device, const Forecast& forecast, const env::Features& features);
  Forecaster(Forecaster&&) noexcept;
  Forecaster& operator=(Forecaster&&) noexcept;
  ~Forecaster();

  ForecastRows over(env::Range range) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// A safetensors file of a forecast alone, as a run keeps it until its agents are trained. Loading throws InputError.
void save_forecast(const Forecast& forecast, const std::filesystem::path& path);
Forecast load_forecast(const std::filesystem::path& path);

}  // namespace barq::agent
