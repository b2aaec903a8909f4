#pragma once

#include <array>
#include <vector>

#include "facekit/shape.hpp"
#include "shape/sift_kernel.hpp"

namespace facekit {

// SIFT descriptors of one size, with no smoothing but Sobel's.
class SiftWindow {
 public:
  explicit SiftWindow(float size);

  // Pixels that a descriptor reads on each side of its point.
  int reach() const { return reach_; }

  // A point nearer than reach() to an edge is moved inward; the picture must have room for that.
  void describe(const ImageView& grey, std::span<const Point> points, float* descriptors) const;

 private:
  static constexpr int kPhases = 16;  // places within a pixel

  CellWeights cells(int phase) const;

  int reach_;
  int length_;
  std::array<std::array<int, kSiftCells>, kPhases> starts_;
  std::vector<float> weights_;
};

}  // namespace facekit
