#pragma once

#include <cmath>

#include "facekit/head.hpp"

namespace facekit {

inline Vector3 operator+(Vector3 a, Vector3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vector3 operator-(Vector3 a, Vector3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vector3 operator*(double scale, Vector3 a) {
  return {scale * a.x, scale * a.y, scale * a.z};
}
inline double dot(Vector3 a, Vector3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline double length(Vector3 a) { return std::sqrt(dot(a, a)); }
inline Vector3 unit(Vector3 a) { return 1 / (length(a) + 1e-300) * a; }
inline bool is_finite(Vector3 a) { return std::isfinite(dot(a, a)); }

inline Vector3 cross(Vector3 a, Vector3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// Close to the angle between two directions while that is small, and never falling as it grows.
inline double chord(Vector3 a, Vector3 b) { return length(unit(a) - unit(b)); }

struct Turn {
  double sine;
  double cosine;
};

inline Turn turn_of(double angle) { return {std::sin(angle), std::cos(angle)}; }

// A frame's axes and origin, in its parent's.
struct Frame {
  Vector3 x{1, 0, 0};
  Vector3 y{0, 1, 0};
  Vector3 z{0, 0, 1};
  Vector3 origin;

  Vector3 outward(Vector3 direction) const {
    return direction.x * x + direction.y * y + direction.z * z;
  }
  Vector3 inward(Vector3 direction) const {
    return {dot(x, direction), dot(y, direction), dot(z, direction)};
  }

  void pitch(Turn turn) { swing(x, z, turn); }
  void roll(Turn turn) { swing(y, z, turn); }
  void yaw(Turn turn) { swing(x, y, turn); }

  // About its own axes, by the vector's length.
  void spin(Vector3 angles) {
    const double angle = length(angles);
    if (angle == 0) return;
    const Vector3 axis = outward(1 / angle * angles);
    const auto [sine, cosine] = turn_of(angle);
    for (Vector3* each : {&x, &y})
      *each = cosine * *each + sine * cross(axis, *each) + (1 - cosine) * dot(axis, *each) * axis;
    x = unit(x);
    z = unit(cross(x, y));
    y = cross(z, x);
  }

 private:
  static void swing(Vector3& from, Vector3& toward, Turn turn) {
    const Vector3 before = from;
    from = turn.cosine * before + turn.sine * toward;
    toward = turn.cosine * toward - turn.sine * before;
  }
};

}  // namespace facekit
