#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "facekit/shape.hpp"

namespace facekit {

using Points = std::vector<Point>;

// From x and y in turn.
inline Points as_points(std::span<const float> coordinates) {
  Points points(coordinates.size() / 2);
  for (std::size_t i = 0; i < points.size(); ++i)
    points[i] = {coordinates[2 * i], coordinates[2 * i + 1]};
  return points;
}

// A turn and a scaling (together, the complex number a + ib), and then a shift.
struct Similarity {
  float a = 1;
  float b = 0;
  Point shift;

  Point operator()(Point p) const {
    return {a * p.x - b * p.y + shift.x, b * p.x + a * p.y + shift.y};
  }

  Points operator()(std::span<const Point> points) const {
    Points moved(points.size());
    std::ranges::transform(points, moved.begin(), [&](Point p) { return (*this)(p); });
    return moved;
  }

  Similarity inverse() const {
    const float norm = std::max(a * a + b * b, 1e-20f);
    const Similarity turn{a / norm, -b / norm, {}};
    return {turn.a, turn.b, turn(Point{-shift.x, -shift.y})};
  }
};

inline Point centroid(std::span<const Point> points) {
  Point sum;
  for (const auto [x, y] : points) sum = {sum.x + x, sum.y + y};
  return {sum.x / points.size(), sum.y / points.size()};
}

// Procrustes: brings `from` nearest to `to`, in least squares.
inline Similarity aligning(std::span<const Point> from, std::span<const Point> to) {
  const Point origin = centroid(from), target = centroid(to);
  float along = 0, across = 0, norm = 1e-20f;
  for (std::size_t i = 0; i < from.size(); ++i) {
    const float x = from[i].x - origin.x, y = from[i].y - origin.y;
    const float u = to[i].x - target.x, v = to[i].y - target.y;
    along += x * u + y * v, across += x * v - y * u, norm += x * x + y * y;
  }
  const Similarity turn{along / norm, across / norm, {}};
  return {turn.a, turn.b, {target.x - turn(origin).x, target.y - turn(origin).y}};
}

inline Box bounding_box(std::span<const Point> points) {
  const auto [left, right] = std::ranges::minmax(points, {}, &Point::x);
  const auto [top, bottom] = std::ranges::minmax(points, {}, &Point::y);
  return {left.x, top.y, right.x - left.x, bottom.y - top.y};
}

// From the pixels of a square of the picture, resampled to `side`, to the picture's.
inline Similarity from_crop(const Box& region, int side) {
  const float step = region.w / side;
  return {step, 0, {region.x + (step - 1) / 2, region.y + (step - 1) / 2}};
}

}  // namespace facekit
