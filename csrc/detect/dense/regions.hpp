#pragma once

#include <span>
#include <vector>

#include "facekit/image.hpp"

namespace facekit {

struct ZoomRegion {
  Box box;  // in the picture
  Size size;  // that it has at the scale; each side is a multiple of `side_multiple`
};

// Few and small regions, such that one of them holds all of each box that is in the picture.
std::vector<ZoomRegion> covering_regions(std::span<const Box> boxes, const ImageView& image,
                                         float scale, int side_multiple);

}  // namespace facekit
