#pragma once

#include <cstddef>
#include <cstdint>

#include "facekit/export.h"

namespace facekit {

// The fourth byte of `rgba` and `bgra` is never looked at. For `yuv420`, a view's pixels are its
// luma, and its Chroma has the rest.
enum class PixelFormat { grey, rgb, bgr, rgba, bgra, yuv420 };

constexpr int bytes_per_pixel(PixelFormat format) {
  if (format == PixelFormat::grey || format == PixelFormat::yuv420) return 1;
  return format == PixelFormat::rgb || format == PixelFormat::bgr ? 3 : 4;
}

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

enum class YuvMatrix { bt601, bt709 };

// Two planes of half the picture's width and height, rounded up.
struct Chroma {
  const std::uint8_t* u = nullptr;
  const std::uint8_t* v = nullptr;
  std::ptrdiff_t row_bytes = 0;
  YuvMatrix matrix = YuvMatrix::bt601;
  bool full_range = false;  // as in JPEG; most video has luma from 16 to 235
};

// Borrowed 8-bit pixels, row by row.
struct ImageView {
  const std::uint8_t* pixels = nullptr;
  int width = 0;
  int height = 0;
  std::ptrdiff_t row_bytes = 0;  // from one row to the next; may be negative
  PixelFormat format = PixelFormat::rgb;
  Chroma chroma{};
};

// A part of the image, which must hold it. From an odd corner, chroma lies a pixel off.
constexpr ImageView cropped(const ImageView& image, int x, int y, Size size) {
  ImageView part = image;
  part.pixels += y * image.row_bytes + x * bytes_per_pixel(image.format);
  part.width = size.width;
  part.height = size.height;
  if (image.format == PixelFormat::yuv420) {
    const std::ptrdiff_t offset = y / 2 * image.chroma.row_bytes + x / 2;
    part.chroma.u += offset;
    part.chroma.v += offset;
  }
  return part;
}

// Left, top, width and height in pixels. Pixel (0, 0) covers 0 to 1 on both axes.
struct Box {
  float x = 0;
  float y = 0;
  float w = 0;
  float h = 0;
};

}  // namespace facekit
