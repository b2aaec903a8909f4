#pragma once

#include <vector>

#include "facekit/detector.hpp"

namespace facekit {

struct WeighedWindow {
  Box box;
  float weight;  // above 0
};

// A face draws hits at neighbouring places and sizes, and a false alarm seldom does. So each hit
// is scored by the weight about it and moved to that weight's mean. Of two that overlap, the
// better supported stays. Best first, and cut to the image.
std::vector<Detection> merge_hits(std::vector<WeighedWindow> hits, const ImageView& image,
                                  float min_score);

}  // namespace facekit
