#pragma once

#include <vector>

#include "facekit/detector.hpp"

namespace facekit {

// Windows that score at least this shape a face's box, whatever min_score is.
constexpr float kVotingScore = 0.05f;

// One detection for each cluster of windows, cut to the image, best first. It has the cluster's
// best score and its roll, and the score-weighted mean of the boxes that agree with the best one.
std::vector<Detection> group_windows(std::vector<Detection> windows, const ImageView& image,
                                     float min_score, float min_face_px);

}  // namespace facekit
