#pragma once

#include <span>
#include <vector>

#include "facekit/detector.hpp"

namespace facekit {

// The highest score that `votes` of these reach: the lowest for AND, and the highest for OR.
float deciding_score(std::span<float> scores, int votes);

// The rule of associate(), on what each member found. All lists are best first.
std::vector<Detection> count_votes(const std::vector<std::vector<Detection>>& of_members,
                                   int votes);

}  // namespace facekit
