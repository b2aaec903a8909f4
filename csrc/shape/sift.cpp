#include "shape/sift.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "image/grey.hpp"
#include "image/resample.hpp"
#include "runtime/parallel.hpp"
#include "runtime/rounding.hpp"
#include "shape/similarity.hpp"
#include "simd/aligned.hpp"

namespace facekit {
namespace {

constexpr int kStep = 2;  // halving, and then Sobel, come to about Lowe's blur of 1.6 pixels
constexpr float kMostSharedPixels = 300 * 300;  // so that their strengths stay in the cache

// The part of the picture from (left, top), with the edge pixels repeated beyond it.
GreyImage extended(const ImageView& grey, int left, int top, Size size) {
  GreyImage part(size);
  const int first = std::clamp(-left, 0, size.width);
  const int end = std::clamp(grey.width - left, first, size.width);
  for (int y = 0; y < size.height; ++y) {
    const std::uint8_t* row =
        grey.pixels + std::clamp(top + y, 0, grey.height - 1) * grey.row_bytes;
    std::fill_n(part.row(y), first, row[0]);
    if (end > first) std::copy_n(row + left + first, end - first, part.row(y) + first);
    std::fill_n(part.row(y) + end, size.width - end, row[grey.width - 1]);
  }
  return part;
}

void describe_together(const ImageView& grey, const SiftWindow& window,
                       std::span<const Point> points, float* descriptors) {
  const Box box = bounding_box(points);
  const auto first = [&](float at) {
    return kStep * (int(std::floor(at / kStep)) - window.reach() - 1);
  };
  const auto length = [&](float span) {
    return kStep * (int(span / kStep) + 2 * window.reach() + 5);
  };
  const int left = first(box.x), top = first(box.y);
  const GreyImage part = halved(extended(grey, left, top, {length(box.w), length(box.h)}).view());
  std::vector<Point> inside;
  for (const auto [x, y] : points) {
    inside.push_back({(x - left + 0.5f) / kStep - 0.5f, (y - top + 0.5f) / kStep - 0.5f});
  }
  window.describe(part.view(), inside, descriptors);
}

}  // namespace

SiftWindow::SiftWindow(float size) {
  const float cell = size / kSiftCells;
  length_ = static_cast<int>(std::ceil(2 * cell));
  reach_ = static_cast<int>(2.5f * cell) + 3;
  for (int phase = 0; phase < kPhases; ++phase) {
    const float point = reach_ - 1 + 1.f * phase / kPhases;
    for (int index = 0; index < kSiftCells; ++index) {
      const float centre = point + (index - 1.5f) * cell;
      const int start = starts_[phase][index] = static_cast<int>(centre - cell) + 1;
      for (int pixel = start; pixel < start + length_; ++pixel) {
        const float from_point = (pixel - point) / cell;
        weights_.push_back(std::max(1 - std::abs(pixel - centre) / cell, 0.f) *
                           std::exp(-from_point * from_point / 8));
      }
    }
  }
}

CellWeights SiftWindow::cells(int phase) const {
  const auto [a, b, c, d] = starts_[phase];
  return {{a, b, c, d}, length_, &weights_[phase * kSiftCells * length_]};
}

void SiftWindow::describe(const ImageView& grey, std::span<const Point> points,
                          float* descriptors) const {
  thread_local AlignedVector<float> strength_space, scratch_space;
  thread_local AlignedVector<std::uint8_t> pixel_space;
  const std::ptrdiff_t width = grey.width,
                       row_floats = rounded_up(grey.width, kSiftOverrun) * kOrientations;
  float* strengths = at_least(strength_space, row_floats * grey.height);
  float* scratch =
      at_least(scratch_space, kSiftCells * (2 * reach_ + kSiftOverrun) * kOrientations);
  std::uint8_t* pixels = at_least(pixel_space, width * grey.height + kSiftOverrun);
  for (int y = 0; y < grey.height; ++y) {
    std::copy_n(grey.pixels + y * grey.row_bytes, width, pixels + y * width);
  }
  // The strengths start at pixel (1, 1).
  const auto orient = FACEKIT_DISPATCH(orient_row);
  for (int y = 1; y < grey.height - 1; ++y) {
    orient(pixels + y * width + 1, width, grey.width - 2, strengths + (y - 1) * row_floats);
  }
  const auto pool = FACEKIT_DISPATCH(pool_cells);
  for (const Point& point : points) {
    const auto phases = [&](float at, int side) {
      return static_cast<int>(0.5f +
                              kPhases * std::fmax(std::fmin(at, side - 1 - reach_) - reach_, 0.f));
    };
    const int x = phases(point.x, grey.width), y = phases(point.y, grey.height);
    pool(strengths + y / kPhases * row_floats + x / kPhases * kOrientations, row_floats,
         cells(x % kPhases), cells(y % kPhases), scratch, descriptors);
    descriptors += kSiftLength;
  }
}

void sift(const ImageView& grey, std::span<const Point> points, float size, float* descriptors,
          int threads) {
  require_grey(grey);
  if (!(4 <= size && size <= 1024)) throw std::invalid_argument("size must be 4 to 1024 pixels");
  std::vector<Point> near;
  for (const auto [x, y] : points) {
    if (!std::isfinite(x + y)) throw std::invalid_argument("a point is not a finite number");
    near.push_back({std::clamp(x, -2 * size, grey.width + 2 * size),
                    std::clamp(y, -2 * size, grey.height + 2 * size)});
  }
  const SiftWindow window(size / kStep);

  // Runs of points that lie close together share their gradients.
  std::vector<std::span<const Point>> runs;
  const float margin = 2.f * window.reach();
  Box shared;
  for (const Point& point : near) {
    const Box wider = bounding_box(std::array{point, Point{shared.x, shared.y},
                                              Point{shared.x + shared.w, shared.y + shared.h}});
    const float pixels = (wider.w / kStep + margin) * (wider.h / kStep + margin);
    const bool joins =
        !runs.empty() &&
        pixels <= std::min(kMostSharedPixels, 4 * (runs.back().size() + 8) * margin * margin);
    if (!joins) runs.emplace_back(&point, 0);
    runs.back() = {runs.back().data(), runs.back().size() + 1};
    shared = joins ? wider : Box{point.x, point.y, 0, 0};
  }
  parallel_for(std::ssize(runs), threads, [&](int run) {
    describe_together(grey, window, runs[run],
                      descriptors + (runs[run].data() - near.data()) * kSiftLength);
  });
}

}  // namespace facekit
