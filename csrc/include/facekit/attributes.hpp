#pragma once

#include <limits>
#include <vector>

namespace facekit {

// NaN marks what the model has no head for.
struct Attributes {
  float smile = std::numeric_limits<float>::quiet_NaN();  // probability
  float male = std::numeric_limits<float>::quiet_NaN();  // probability
  float age = std::numeric_limits<float>::quiet_NaN();  // years
  std::vector<float> own;  // probabilities, in the order of Analyzer::own_attributes()
};

}  // namespace facekit
