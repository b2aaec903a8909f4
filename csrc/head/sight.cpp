#include "head/sight.hpp"

#include <stdexcept>

namespace facekit {
namespace {

constexpr double kFarthest = 50;  // metres

}  // namespace

Vector3 Camera::ray(double x, double y) const {
  const auto [k1, k2, p1, p2, k3, k4, k5, k6] = distortion;
  const double seen_u = (x - cx) / fx, seen_v = (y - cy) / fy;
  double u = seen_u, v = seen_v;
  // Newton's steps along the radius, where nearly all of the distortion is.
  for (int step = 0; step < 20 && distortion != decltype(distortion){}; ++step) {
    const double r = u * u + v * v;
    const double above = 1 + r * (k1 + r * (k2 + r * k3)), below = 1 + r * (k4 + r * (k5 + r * k6));
    const double gain = above / below;
    const double growth =
        2 * (k1 + r * (2 * k2 + r * 3 * k3) - gain * (k4 + r * (2 * k5 + r * 3 * k6))) / below;
    const double off_u = u * gain + 2 * p1 * u * v + p2 * (r + 2 * u * u) - seen_u;
    const double off_v = v * gain + 2 * p2 * u * v + p1 * (r + 2 * v * v) - seen_v;
    // Past where the model folds back, there is no better answer.
    if (!(gain > 0 && gain + growth * r > 0) || std::abs(off_u) + std::abs(off_v) < 1e-9) break;
    const double radial = growth * (u * off_u + v * off_v) / (gain + growth * r);
    u -= (off_u - radial * u) / gain;
    v -= (off_v - radial * v) / gain;
  }
  return unit({1, -u, -v});
}

bool is_usable(const Box& face) {
  return std::isfinite(face.x + face.y + face.w + face.h) && face.w > 0 && face.h > 0;
}

Sight sight_of(const Box& face, const Camera& camera, const Frame& eye, double face_size) {
  const double x = face.x + face.w / 2.0 - 0.5, y = face.y + face.h / 2.0 - 0.5;
  const Vector3 centre = camera.ray(x, y);
  // In angles, since a wide lens stretches what lies at its edges.
  const double across = length(camera.ray(x + face.w / 2.0, y) - camera.ray(x - face.w / 2.0, y));
  const double down = length(camera.ray(x, y + face.h / 2.0) - camera.ray(x, y - face.h / 2.0));
  return {eye.origin, eye.outward(centre),
          std::fmin(face_size / std::sqrt(across * down), kFarthest)};
}

Vector3 meeting_point(const Sight& a, const Sight& b) {
  const Vector3 between = b.origin - a.origin, normal = cross(a.direction, b.direction);
  const double along_a = dot(cross(between, b.direction), normal) / dot(normal, normal);
  const double along_b = dot(cross(between, a.direction), normal) / dot(normal, normal);
  if (!(along_a > 0 && along_b > 0 && along_a < kFarthest)) return 0.5 * (a.point() + b.point());
  return 0.5 * (a.origin + along_a * a.direction + b.origin + along_b * b.direction);
}

Vector3 Head::locate(const Joints& pose, const std::optional<Box>& left,
                     const std::optional<Box>& right) const {
  const auto sight = [&](int eye, const Box& face) {
    if (!model_.cameras[eye]) throw std::invalid_argument("that eye has no camera");
    if (!is_usable(face)) throw std::invalid_argument("a box must be finite, and have an area");
    return sight_of(face, *model_.cameras[eye], eye_frame(model_, pose, eye),
                    model_.gaze.face_size);
  };
  if (left && right) return meeting_point(sight(0, *left), sight(1, *right));
  if (!left && !right) throw std::invalid_argument("a face needs a box in at least one camera");
  return (left ? sight(0, *left) : sight(1, *right)).point();
}

}  // namespace facekit
