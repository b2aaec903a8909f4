#pragma once

#include "facekit/detector.hpp"

namespace facekit {

// In sizes of a box, whose size is its longer side.
struct Vicinity {
  float margin;
  float least_face;
};

// The faces that a detector finds about a box, in the pixels of the whole image.
std::vector<Detection> detect_near(const Detector& detector, const ImageView& image, const Box& box,
                                   const Vicinity& vicinity, std::optional<float> min_score);

}  // namespace facekit
