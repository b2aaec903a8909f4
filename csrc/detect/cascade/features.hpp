// From a feature's rectangles to offsets in a tile.
#pragma once

#include <array>

#include "detect/cascade/tile.hpp"

namespace facekit {

struct Rectangle {
  std::int64_t x, y, w, h;  // wide, so that a damaged file's sums cannot overflow
};

struct HaarFeature {
  std::array<Rectangle, 3> rectangles;
  std::array<float, 3> weights;
  bool tilted;
};

bool fits(const Rectangle& rectangle, bool tilted, Size window);

TileLayout layout_for(Size window, int step);

void write_corners(const Rectangle& rectangle, bool tilted, const TileLayout& layout,
                   std::int32_t* corners);

HaarTest haar_test(const HaarFeature& feature, float threshold, const TileLayout& layout);

LbpTest lbp_test(const Rectangle& cell, const std::int32_t* left_codes, const TileLayout& layout);

}  // namespace facekit
