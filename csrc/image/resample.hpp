#pragma once

#include "facekit/image.hpp"

namespace facekit {

constexpr int kRgbxBytes = 4;

// Borrowed pixels to write to: red, green, blue and a zero.
struct RgbxView {
  std::uint8_t* pixels;
  int width;
  int height;
  std::ptrdiff_t row_bytes;

  ImageView readable() const { return {pixels, width, height, row_bytes, PixelFormat::rgba}; }
};

// Throws std::invalid_argument unless the view can hold a picture.
void validate(const ImageView& image);
// The same, unless the box is finite and not negative in size.
void validate(const Box& box);

inline Box bounds(const ImageView& image) {
  return {0, 0, static_cast<float>(image.width), static_cast<float>(image.height)};
}

// Scales a region of the image to fill the output: area averaging down, bilinear up.
// What lies outside the image is black.
void resample(const ImageView& image, const Box& region, const RgbxView& output);

// Writes `count` RGBX pixels into three float planes.
void split_planes(const std::uint8_t* rgbx, std::size_t count, float* red, float* green,
                  float* blue);

}  // namespace facekit
