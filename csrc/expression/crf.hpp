// A linear-chain conditional random field. Scores are logarithms: emissions as (frames, states),
// and transitions as (from, to). An emission of minus infinity forbids a state.
#pragma once

#include <span>
#include <vector>

namespace facekit {

class Crf {
 public:
  static constexpr int kMostStates = 16;
  static constexpr double kLargestTransition = 100;

  // Throws std::invalid_argument beyond those limits.
  Crf(int states, std::span<const double> transitions);

  int states() const { return states_; }
  double transition(int from, int to) const { return transitions_[from * states_ + to]; }

  // Writes each frame's posteriors, adds the expected number of each transition to `pair_counts`
  // unless that is empty, and returns the logarithm of the partition function.
  double forward_backward(std::span<const double> emissions, std::span<double> posteriors,
                          std::span<double> pair_counts = {}) const;

  std::vector<int> viterbi(std::span<const double> emissions) const;

  // What a frame with these scores adds to each state of the next, less a constant.
  std::vector<double> message_from(std::span<const double> scores) const;

 private:
  int states_;
  std::vector<double> transitions_;
  std::vector<double> factors_;  // their exponentials
};

}  // namespace facekit
