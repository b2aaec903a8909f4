#include "shape/patch.hpp"

#include <stdexcept>

#include "image/boxes.hpp"
#include "image/grey_kernel.hpp"

namespace facekit {
namespace {

constexpr float kRegionOverFace = 1.8f;
constexpr float kLeastHalvedStep = 1.6f;  // patch pixels to a frame's

}  // namespace

FacePatch::FacePatch(GreyImage pixels) : full(std::move(pixels)), half(halved(full.view())) {}

FacePatch::FacePatch(const ImageView& image, const Box& face) {
  const Box region = square_about(face, kRegionOverFace);
  if (!(face.w > 0 && region.w >= 1 && region.w + std::abs(face.x) + std::abs(face.y) < 1e7f)) {
    throw std::invalid_argument("a face's box must be x, y, w, h, with a size");
  }
  full = grey_crop(image, region, {kSide, kSide});
  half = halved(full.view());
  to_image = from_crop(region, kSide);
}

GreyImage FacePatch::warped(const Similarity& frame_to_patch, Size size) const {
  const auto [a, b, shift] = frame_to_patch;
  const bool coarse = std::hypot(a, b) >= kLeastHalvedStep;
  const Similarity to_source =
      coarse ? Similarity{a / 2, b / 2, {shift.x / 2 - 0.25f, shift.y / 2 - 0.25f}}
             : frame_to_patch;
  GreyImage frame(size);
  Points row(size.width);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) row[x] = to_source(Point{1.f * x, 1.f * y});
    sample(coarse ? half : full, row, frame.row(y));
  }
  return frame;
}

void sample(const GreyImage& grey, std::span<const Point> places, std::uint8_t* levels) {
  FACEKIT_DISPATCH(sample_bilinear)(grey.view(), reinterpret_cast<const float*>(places.data()),
                                    static_cast<int>(places.size()), levels);
}

}  // namespace facekit
