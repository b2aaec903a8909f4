#include "expression/crf.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace facekit {
namespace {

using Row = std::array<double, Crf::kMostStates>;

// To a sum of 1; returns the sum that they had.
double normalise(std::span<double> values) {
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value /= sum;
  return sum;
}

}  // namespace

Crf::Crf(int states, std::span<const double> transitions)
    : states_(states), transitions_(transitions.begin(), transitions.end()) {
  const auto is_usable = [](double score) { return std::abs(score) <= kLargestTransition; };
  if (states < 2 || states > kMostStates || std::ssize(transitions) != states * states ||
      !std::ranges::all_of(transitions, is_usable)) {
    throw std::invalid_argument("a CRF has 2 to 16 states, and transitions within 100 of zero");
  }
  for (const double score : transitions) factors_.push_back(std::exp(score));
}

// In probabilities that are rescaled at each frame, which spares a logarithm for every sum.
double Crf::forward_backward(std::span<const double> emissions, std::span<double> posteriors,
                             std::span<double> pair_counts) const {
  const int frames = emissions.size() / states_;
  std::vector<double> likelihoods(emissions.size());
  double log_partition = 0;
  for (int t = 0; t < frames; ++t) {
    const auto scores = emissions.subspan(t * states_, states_);
    const auto forward = posteriors.subspan(t * states_, states_);
    const double top = std::ranges::max(scores);
    for (int to = 0; to < states_; ++to) {
      double arriving = t == 0;
      for (int from = 0; t > 0 && from < states_; ++from) {
        arriving += posteriors[(t - 1) * states_ + from] * factors_[from * states_ + to];
      }
      forward[to] = arriving * (likelihoods[t * states_ + to] = std::exp(scores[to] - top));
    }
    const double sum = normalise(forward);
    for (int to = 0; to < states_; ++to) likelihoods[t * states_ + to] /= sum;
    log_partition += top + std::log(sum);
  }

  Row backward;
  backward.fill(1);
  for (int t = frames - 2; t >= 0; --t) {
    Row earlier{};
    for (int from = 0; from < states_; ++from) {
      double& posterior = posteriors[t * states_ + from];
      for (int to = 0; to < states_; ++to) {
        const double onward =
            factors_[from * states_ + to] * likelihoods[(t + 1) * states_ + to] * backward[to];
        earlier[from] += onward;
        if (!pair_counts.empty()) pair_counts[from * states_ + to] += posterior * onward;
      }
      posterior *= earlier[from];
    }
    backward = earlier;
  }
  return log_partition;
}

std::vector<int> Crf::viterbi(std::span<const double> emissions) const {
  std::vector<int> path(emissions.size() / states_), came_from(emissions.size());
  Row best{};
  for (int t = 0; t < std::ssize(path); ++t) {
    const Row before = best;
    for (int to = 0; to < states_; ++to) {
      const auto arriving = [&](int from) { return t ? before[from] + transition(from, to) : 0; };
      int& from = came_from[t * states_ + to];
      for (int other = 1; other < states_; ++other) {
        if (arriving(other) > arriving(from)) from = other;
      }
      best[to] = arriving(from) + emissions[t * states_ + to];
    }
  }
  int state = std::max_element(best.begin(), best.begin() + states_) - best.begin();
  for (int t = std::ssize(path) - 1; t >= 0; --t)
    state = came_from[t * states_ + (path[t] = state)];
  return path;
}

std::vector<double> Crf::message_from(std::span<const double> scores) const {
  std::vector<double> message(states_);
  const double top = std::ranges::max(scores);
  for (int from = 0; from < states_; ++from) {
    const double share = std::exp(scores[from] - top);
    for (int to = 0; to < states_; ++to) message[to] += share * factors_[from * states_ + to];
  }
  for (double& value : message) value = std::log(value);
  return message;
}

}  // namespace facekit
