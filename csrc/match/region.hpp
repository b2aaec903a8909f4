#pragma once

#include <algorithm>

#include "facekit/image.hpp"
#include "runtime/rounding.hpp"

namespace facekit {

// A rectangle of the places where a template can lie.
struct Region {
  int x;
  int y;
  Size places;
};

// The regions of one size that cover all places, row by row; those at the edges are cut.
inline int region_count(Size region, Size all) {
  return divided_up(all.width, region.width) * divided_up(all.height, region.height);
}

inline Region region_at(int index, Size region, Size all) {
  const int across = divided_up(all.width, region.width);
  const int x = index % across * region.width, y = index / across * region.height;
  return {x, y, {std::min(region.width, all.width - x), std::min(region.height, all.height - y)}};
}

}  // namespace facekit
