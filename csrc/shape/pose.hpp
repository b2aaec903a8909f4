#pragma once

#include <array>

#include "facekit/shape.hpp"

namespace facekit {

// How the head's x, y and z axes appear in the picture, to any common scale.
using HeadAxes = std::array<Point, 3>;

// Of the rotation that is nearest to showing them so.
Pose pose_of(const HeadAxes& axes);

}  // namespace facekit
