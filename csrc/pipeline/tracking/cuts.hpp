#pragma once

#include <vector>

#include "facekit/image.hpp"

namespace facekit {

// Tells a cut from the change in a tiny thumbnail.
class CutDetector {
 public:
  // True for the first frame too. Every frame must be passed, in order.
  bool is_cut(const ImageView& frame);

 private:
  std::vector<float> thumbnail_;
};

}  // namespace facekit
