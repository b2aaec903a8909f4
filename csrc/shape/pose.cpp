#include "shape/pose.hpp"

#include <algorithm>
#include <cmath>

#include "image/angles.hpp"

namespace facekit {
namespace {

using Vector = std::array<float, 3>;

Vector unit_sum(const Vector& a, float sign, const Vector& b) {
  const Vector sum{a[0] + sign * b[0], a[1] + sign * b[1], a[2] + sign * b[2]};
  const float length = std::hypot(sum[0], sum[1], sum[2]) + 1e-20f;
  return {sum[0] / length, sum[1] / length, sum[2] / length};
}

}  // namespace

Pose pose_of(const HeadAxes& axes) {
  const Vector a = unit_sum({}, 1, {axes[0].x, axes[1].x, axes[2].x});
  const Vector b = unit_sum({}, -1, {axes[0].y, axes[1].y, axes[2].y});
  // The sum and the difference of two unit vectors are at right angles, and favour neither.
  const Vector sum = unit_sum(a, 1, b), difference = unit_sum(a, -1, b);
  const Vector right = unit_sum(sum, 1, difference), up = unit_sum(sum, -1, difference);
  return {-degrees(std::asin(std::clamp(right[2], -1.f, 1.f))),
          degrees(std::atan2(up[2], right[0] * up[1] - right[1] * up[0])),
          degrees(std::atan2(right[1], right[0]))};
}

}  // namespace facekit
