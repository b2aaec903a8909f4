#include "detect/cascade/features.hpp"

#include <algorithm>
#include <cmath>

namespace facekit {
namespace {

std::int32_t offset_of(std::int64_t x, std::int64_t y, const TileLayout& layout, int plane = 0) {
  const auto entry = y * layout.stride + x % layout.step * layout.phase_length + x / layout.step;
  return static_cast<std::int32_t>(plane * layout.plane + entry);
}

// Most features are a rectangle and one half of it. With their common edge first, it is read once.
void share_an_edge(HaarTest& test) {
  auto& [first, second, third] = test.corners;
  for (const int added : {0, 2}) {
    for (const int subtracted : {1, 3}) {
      if (first[added] != second[added] || first[subtracted] != second[subtracted]) continue;
      for (auto* corners : {first, second}) {
        std::swap(corners[0], corners[added]);
        std::swap(corners[1], corners[subtracted]);
      }
      test.shape = HaarTest::two_sharing_an_edge;
      return;
    }
  }
}

// Whether the value is an integer of 16 bits for any pixels, and OpenCV's floats hold it exactly.
bool is_narrow(HaarFeature feature) {
  std::array<std::int64_t, 6> xs, ys;
  for (int part = 0; part < 3; ++part) {
    Rectangle& r = feature.rectangles[part];
    // Along the diagonals a tilted rectangle is upright, with a pixel at every other place.
    if (feature.tilted) r = {r.x + r.y, r.y - r.x, 2 * r.w, 2 * r.h};
    const float weight = feature.weights[part];
    if (weight != std::rint(weight) || std::abs(weight) * (r.w * r.h + 1) * 255 > 1 << 22)
      return false;
    xs[part] = r.x, xs[part + 3] = r.x + r.w;
    ys[part] = r.y, ys[part + 3] = r.y + r.h;
  }
  std::ranges::sort(xs);
  std::ranges::sort(ys);
  double positive = 0, negative = 0;
  for (int cell = 0; cell < 25; ++cell) {
    const auto x = xs[cell % 5], y = ys[cell / 5];
    const auto places = (xs[cell % 5 + 1] - x) * (ys[cell / 5 + 1] - y);
    double weight = 0;
    for (int part = 0; const Rectangle& r : feature.rectangles) {
      weight += feature.weights[part++] * (x >= r.x && x < r.x + r.w && y >= r.y && y < r.y + r.h);
    }
    (weight > 0 ? positive : negative) +=
        std::abs(weight) * (feature.tilted ? (places + 1) / 2 : places);
  }
  return 255 * std::max(positive, negative) <= INT16_MAX;
}

}  // namespace

bool fits(const Rectangle& r, bool tilted, Size window) {
  const auto left = tilted ? r.x - r.h : r.x;
  const auto bottom = tilted ? r.y + r.w + r.h : r.y + r.h;
  return std::min({left, r.y, r.w, r.h}) >= 0 && r.x + r.w <= window.width &&
         bottom <= window.height;
}

TileLayout layout_for(Size window, int step) {
  // A run may start in a tile's last column, and its idle lanes read on into the next row.
  const int entries = kTileColumns + window.width / step + 1;
  const int phase_length = (entries + kWidestLanes - 1) / kWidestLanes * kWidestLanes;
  const int stride = phase_length * step;
  return {step, phase_length, stride, stride * (kTileRows * step + window.height + 2)};
}

void write_corners(const Rectangle& r, bool tilted, const TileLayout& layout,
                   std::int32_t* corners) {
  const auto at = [&](auto x, auto y) { return offset_of(x, y, layout, tilted); };
  const auto [x, y, w, h] = r;
  std::ranges::copy(
      tilted ? std::array{at(x, y), at(x - h, y + h), at(x + w - h, y + w + h), at(x + w, y + w)}
             : std::array{at(x, y), at(x, y + h), at(x + w, y + h), at(x + w, y)},
      corners);
}

HaarTest haar_test(const HaarFeature& feature, float threshold, const TileLayout& layout) {
  HaarTest test{};
  test.narrow = is_narrow(feature);
  for (int part = 0; part < 3; ++part) {
    write_corners(feature.rectangles[part], feature.tilted, layout, test.corners[part]);
    test.weights[part] = feature.weights[part];
    if (test.narrow) std::ranges::fill(test.narrow_weights[part], std::int16_t(test.weights[part]));
  }
  test.threshold = threshold;
  test.shape = test.weights[2] != 0 ? HaarTest::three : HaarTest::two;
  if (test.shape == HaarTest::two) share_an_edge(test);
  return test;
}

LbpTest lbp_test(const Rectangle& cell, const std::int32_t* left_codes, const TileLayout& layout) {
  LbpTest test;
  for (int line = 0; line < 4; ++line) {
    test.columns[line] = offset_of(cell.x + line * cell.w, 0, layout);
    test.rows[line] = offset_of(0, cell.y + line * cell.h, layout);
  }
  std::copy_n(left_codes, 8, test.left_codes);
  return test;
}

}  // namespace facekit
