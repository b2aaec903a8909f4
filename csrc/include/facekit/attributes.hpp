#pragma once

#include <limits>

namespace facekit {

// NaN marks what the model has no head for.
struct Attributes {
  float smile = std::numeric_limits<float>::quiet_NaN();  // probability
  float male = std::numeric_limits<float>::quiet_NaN();  // probability
  float age = std::numeric_limits<float>::quiet_NaN();  // years
};

}  // namespace facekit
