#pragma once

#include <limits>
#include <span>

#include "facekit/image.hpp"

namespace facekit {

// In pixels, with (0, 0) at the centre of the top left one.
struct Point {
  float x = 0;
  float y = 0;
};

// Degrees. Positive: nose to the picture's left; up; clockwise in the picture.
struct Pose {
  float yaw = std::numeric_limits<float>::quiet_NaN();
  float pitch = std::numeric_limits<float>::quiet_NaN();
  float roll = std::numeric_limits<float>::quiet_NaN();
};

constexpr int kSiftLength = 128;

// Writes an upright SIFT descriptor for each point, over `size` by `size` pixels (4 to 1024), in
// OpenCV's order and scale. Past its edges the picture continues as it ends.
FACEKIT_API void sift(const ImageView& grey, std::span<const Point> points, float size,
                      float* descriptors, int threads = 1);

}  // namespace facekit
