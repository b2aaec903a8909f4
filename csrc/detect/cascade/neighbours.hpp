#pragma once

#include <vector>

#include "facekit/cascade.hpp"

namespace facekit {

// OpenCV's groupRectangles: the mean of each cluster that has more than `min_neighbours` windows,
// unless it lies inside a stronger one. Clusters keep the order of their first windows.
std::vector<CascadeHit> group_neighbours(const std::vector<CascadeHit>& windows,
                                         int min_neighbours);

}  // namespace facekit
