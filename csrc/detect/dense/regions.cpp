#include "detect/dense/regions.hpp"

#include <algorithm>
#include <cmath>

#include "image/boxes.hpp"
#include "runtime/rounding.hpp"

namespace facekit {
namespace {

// What a region costs beyond its pixels: the rounding of its sides, and a run's fixed work.
constexpr float kOverheadPx = 1200;

Box joined(const Box& a, const Box& b) {
  const float left = std::min(a.x, b.x), top = std::min(a.y, b.y);
  return {left, top, std::max(a.x + a.w, b.x + b.w) - left, std::max(a.y + a.h, b.y + b.h) - top};
}

// Joins two regions wherever one costs less than both.
std::vector<Box> merged(std::span<const Box> boxes, float overhead) {
  std::vector<Box> regions;
  for (Box box : boxes) {
    const auto is_worth_joining = [&](const Box& region) {
      return area(joined(box, region)) <= area(box) + area(region) + overhead;
    };
    for (auto other = std::ranges::find_if(regions, is_worth_joining); other != regions.end();
         other = std::ranges::find_if(regions, is_worth_joining)) {
      box = joined(box, *other);
      regions.erase(other);
    }
    regions.push_back(box);
  }
  return regions;
}

}  // namespace

std::vector<ZoomRegion> covering_regions(std::span<const Box> boxes, const ImageView& image,
                                         float scale, int side_multiple) {
  std::vector<Box> inside;
  for (const Box& box : boxes) inside.push_back(cut_to(box, image));

  const auto side = [&](float length) {
    return rounded_up(std::max(static_cast<int>(std::ceil(length * scale)), 1), side_multiple);
  };
  std::vector<ZoomRegion> regions;
  for (const Box& box : merged(inside, kOverheadPx / (scale * scale))) {
    const Size size{side(box.w), side(box.h)};
    const float w = size.width / scale, h = size.height / scale;
    regions.push_back({{centre_x(box) - w / 2, centre_y(box) - h / 2, w, h}, size});
  }
  return regions;
}

}  // namespace facekit
