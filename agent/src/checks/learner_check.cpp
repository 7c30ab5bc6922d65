// The loss in double precision, written from its definition. Its gradient comes from central differences.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "barq/agent/support.hpp"
#include "barq/kernels/random.hpp"
#include "c51/learner.hpp"
#include "checks/kernel_checks.hpp"

namespace barq::agent {
namespace {

using Doubles = std::vector<double>;

Doubles exact_row(const ValueHead& head, std::span<const double> outputs, std::size_t action) {
  const std::size_t size = head.row();
  Doubles row(outputs.data() + action * size, outputs.data() + (action + 1) * size);
  for (std::size_t i = 0; head.dueling && i < size; ++i) {
    row[i] += outputs[3 * size + i] - (outputs[i] + outputs[size + i] + outputs[2 * size + i]) / 3;
  }
  return row;
}

Doubles exact_log_softmax(Doubles row) {
  double sum = 0;
  for (const double logit : row) sum += std::exp(logit);
  for (double& logit : row) logit -= std::log(sum);
  return row;
}

// What one (position, action) pair should learn: returns in reward units with their masses.
struct Lesson {
  std::size_t variant = 0;
  std::size_t action = 0;
  Doubles returns;
  Doubles masses;
  Doubles projected;
  double expected_mean = 0;  // of the returns, with a forecast's reward in place of the real one
};

void aim_lesson(Lesson& lesson, const ValueHead& head, const Support& support, const Doubles& next, double reward,
                double discount) {
  const bool categorical = head.algorithm == Algorithm::c51;
  const Doubles logs = exact_log_softmax(next);
  lesson.projected.resize(support.atoms);
  for (std::size_t j = 0; j < next.size(); ++j) {
    const double value = categorical ? support.atom(j) : support.centre() + next[j] * support.output_unit();
    lesson.returns.push_back(reward + discount * value);
    lesson.masses.push_back(categorical ? std::exp(logs[j]) : 1 / static_cast<double>(next.size()));
    const double inside = std::clamp(lesson.returns[j], support.vmin, support.vmax);
    for (std::size_t i = 0; i < support.atoms; ++i) {
      lesson.projected[i] += lesson.masses[j] * std::max(1 - std::abs(inside - support.atom(i)) / support.step(), 0.0);
    }
  }
}

double lesson_loss(const Lesson& lesson, const ValueHead& head, const Support& support, const Doubles& row) {
  if (head.algorithm == Algorithm::c51) {
    const Doubles logs = exact_log_softmax(row);
    return -std::inner_product(logs.begin(), logs.end(), lesson.projected.begin(), 0.0);
  }
  constexpr double width = 0.1;
  double loss = 0;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const double level = (static_cast<double>(i) + 0.5) / static_cast<double>(row.size());
    for (std::size_t j = 0; j < row.size(); ++j) {
      const double miss = (lesson.returns[j] - support.centre()) / support.output_unit() - row[i];
      const double huber = std::abs(miss) < width ? miss * miss / (2 * width) : std::abs(miss) - width / 2;
      const double pinball = (miss < 0 ? 1 - level : level) * huber;
      loss += lesson.masses[j] * (head.algorithm == Algorithm::dqn ? miss * miss / 2 : pinball);
    }
  }
  return loss;
}

// The mean of (atom - about)^power under these logits, in atoms.
double exact_moment(const Doubles& row, double about = 0, int power = 1) {
  const Doubles logs = exact_log_softmax(row);
  double sum = 0;
  for (std::size_t i = 0; i < logs.size(); ++i)
    sum += std::exp(logs[i]) * std::pow(static_cast<double>(i) - about, power);
  return sum;
}

// What the forecast's term gains for each atom that the row's mean rises.
double mean_term_slope(const Lesson& lesson, const Support& support, const Doubles& row) {
  const double mean = exact_moment(row);
  const double error = (mean - (lesson.expected_mean - support.vmin) / support.step()) / checked_mean_unit;
  return 2 * std::clamp(error, -8.0, 8.0) / std::sqrt(1 + exact_moment(row, mean, 2));
}

// `outputs` starts at the sample's trained row.
std::vector<Lesson> lessons_of(const PopulationShape& shape, const ActionRule& rule, const Sample& sample,
                               std::span<const float> expected, std::span<const float> outputs) {
  const nn::RowCounts rows = training_rows(shape);
  const std::size_t size = shape.head.outputs();
  const std::size_t target_row = rows.trained + rows.inferred;
  const auto sell = static_cast<std::size_t>(env::Action::sell);
  std::vector<Lesson> lessons;
  for (std::size_t pair = 0; pair < rows.variants * rows.variants; ++pair) {
    Lesson lesson{pair / 3, shape.all_actions ? pair % 3 : static_cast<std::size_t>(sample.action)};
    if (shape.all_actions && rule.long_only && (lesson.variant == sell || lesson.action == sell)) continue;
    const auto at_next = [&](std::size_t row) {
      return outputs.subspan((row * rows.variants + pair % 3) * size, size);
    };
    const env::Action best = rule.best(shape.head.probabilities(at_next(shape.double_q ? rows.trained : target_row)));
    const Doubles frozen(at_next(target_row).begin(), at_next(target_row).end());
    aim_lesson(lesson, shape.head, rule.support, exact_row(shape.head, frozen, static_cast<std::size_t>(best)),
               sample.rewards[pair], sample.discount);
    if (shape.learns_forecast) {
      lesson.expected_mean = std::inner_product(lesson.masses.begin(), lesson.masses.end(), lesson.returns.begin(),
                                                double{expected[pair]} - sample.rewards[pair]);
    }
    lessons.push_back(std::move(lesson));
  }
  return lessons;
}

struct ExactBatch {
  Doubles losses;
  Doubles gradients;
  Doubles values;
  Doubles clipped;  // low, high

  void add(const PopulationShape& shape, const ActionRule& rule, const Sample& sample, std::span<const float> expected,
           std::span<const float> outputs) {
    const std::vector<Lesson> lessons = lessons_of(shape, rule, sample, expected, outputs);
    const double share = 1 / static_cast<double>(lessons.size());
    const std::size_t size = shape.head.outputs();
    double loss = 0;
    Doubles slopes(training_rows(shape).variants * size);
    for (const Lesson& lesson : lessons) {
      Doubles now(outputs.data() + lesson.variant * size, outputs.data() + (lesson.variant + 1) * size);
      const Doubles present = exact_row(shape.head, now, lesson.action);
      const double slope = shape.learns_forecast ? mean_term_slope(lesson, rule.support, present) : 0;
      const auto loss_with = [&](std::size_t i, double change) {
        now[i] = outputs[lesson.variant * size + i] + change;
        const Doubles row = exact_row(shape.head, now, lesson.action);
        const double mean_term = slope == 0 ? 0 : slope * exact_moment(row);
        return share * (lesson_loss(lesson, shape.head, rule.support, row) + mean_term);
      };
      for (std::size_t i = 0; i < size; ++i) {
        if (!shape.head.dueling && i / shape.head.row() != lesson.action) continue;
        slopes[lesson.variant * size + i] += (loss_with(i, 1e-6) - loss_with(i, -1e-6)) / 2e-6;
        now[i] = outputs[lesson.variant * size + i];
      }
      loss += share * lesson_loss(lesson, shape.head, rule.support, present);
    }
    losses.push_back(loss);
    for (const double slope : slopes) gradients.push_back(slope * sample.weight / static_cast<double>(shape.batch));
    add_tally(lessons, rule.support);
  }

  void add_tally(const std::vector<Lesson>& lessons, const Support& support) {
    double value = 0;
    ClippedMass outside;
    for (const Lesson& lesson : lessons) {
      for (std::size_t j = 0; j < lesson.masses.size(); ++j) {
        const double mass = lesson.masses[j] / static_cast<double>(lessons.size());
        value += mass * lesson.returns[j];
        if (lesson.returns[j] < support.vmin - 0.01 * support.step()) outside.low += mass;
        if (lesson.returns[j] > support.vmax + 0.01 * support.step()) outside.high += mass;
      }
    }
    values.push_back(value);
    clipped.insert(clipped.end(), {outside.low, outside.high});
  }
};

std::vector<Sample> random_samples(std::span<const AgentSpec> specs, std::size_t batch) {
  kernels::RandomStream random(2);
  std::vector<Sample> samples(specs.size() * batch);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    samples[i] = {.action = static_cast<std::int32_t>(random.below(3)),
                  .discount = i % 5 == 4 ? 0 : static_cast<float>(specs[i / batch].agent.gamma),
                  .weight = static_cast<float>(0.5 + random.uniform())};
    for (float& reward : samples[i].rewards) reward = static_cast<float>(5 * random.normal());
  }
  return samples;
}

}  // namespace

std::vector<kernels::Check> check_learner(const kernels::Device& device, const AgentSpec& spec) {
  const std::vector<AgentSpec> specs = varied_agents(spec);
  const PopulationShape shape = shape_of(spec);
  const nn::Batch batch = make_batch(device, shape.network.head, specs.size(), training_rows(shape), {});
  const Learner learner(device, shape, checked_agent_data(specs));
  const std::vector<float> outputs = random_outputs(batch.outputs.size(), 1);
  const std::vector<Sample> samples = random_samples(specs, shape.batch);
  batch.outputs.write(outputs);
  batch.output_gradients.write(random_outputs(batch.output_gradients.size(), 3));  // all must be overwritten
  learner.samples.write(samples);
  const std::vector<float> expected = random_outputs(learner.expected_rewards.size(), 4);
  if (shape.learns_forecast) learner.expected_rewards.write(expected);
  kernels::Plan plan(device);
  learner.record(plan, batch);
  plan.run();

  ExactBatch exact;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const std::size_t agent = i / shape.batch;
    const std::size_t row = agent * batch.rows.total() + i % shape.batch;
    exact.add(shape, action_rule(specs[agent], checked_support(spec)), samples[i],
              std::span(expected).subspan(i * (expected.size() / samples.size())),
              std::span(outputs).subspan(row * batch.rows.variants * shape.head.outputs()));
  }
  ExactBatch found;
  for (const Sample& sample : learner.samples.read()) found.losses.push_back(sample.loss);
  for (const Tally& tally : learner.tallies.read()) {
    found.values.push_back(tally.value);
    found.clipped.insert(found.clipped.end(), {tally.clipped_low, tally.clipped_high});
  }
  return {{"loss", kernels::relative_error(found.losses, exact.losses), 1e-5},
          {"loss gradient", kernels::relative_error(batch.output_gradients.read(), exact.gradients), 1e-4},
          {"target value", kernels::relative_error(found.values, exact.values), 1e-5},
          {"clipped mass", kernels::relative_error(found.clipped, exact.clipped), 1e-4}};
}

}  // namespace barq::agent
