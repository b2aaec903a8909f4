#pragma once

#include "image/grey.hpp"
#include "shape/similarity.hpp"

namespace facekit {

// A face and its surroundings in grey, at one size whatever its own. Trained models depend on it.
struct FacePatch {
  static constexpr int kSide = 176;

  FacePatch(const ImageView& image, const Box& face);
  explicit FacePatch(GreyImage pixels);

  // An upright view: pixel p shows the patch at frame_to_patch(p).
  GreyImage warped(const Similarity& frame_to_patch, Size size) const;

  GreyImage full;
  GreyImage half;
  Similarity to_image;
};

// Bilinear; outside the picture, its nearest edge.
void sample(const GreyImage& grey, std::span<const Point> places, std::uint8_t* levels);

}  // namespace facekit
