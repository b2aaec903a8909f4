#pragma once

#include <cmath>
#include <numbers>

namespace facekit {

constexpr float kDegreesPerRadian = 180 / std::numbers::pi;

constexpr float degrees(float radians) { return kDegreesPerRadian * radians; }
constexpr float radians(float degrees) { return degrees / kDegreesPerRadian; }

// The same direction, from -180 to 180.
inline float wrapped_degrees(float degrees) { return std::remainder(degrees, 360.f); }

}  // namespace facekit
