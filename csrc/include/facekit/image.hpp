#pragma once

#include <cstddef>
#include <cstdint>

#include "facekit/export.h"

namespace facekit {

// The fourth byte of `rgba` and `bgra` is never looked at.
enum class PixelFormat { grey, rgb, bgr, rgba, bgra };

constexpr int bytes_per_pixel(PixelFormat format) {
  if (format == PixelFormat::grey) return 1;
  return format == PixelFormat::rgb || format == PixelFormat::bgr ? 3 : 4;
}

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

// Borrowed 8-bit pixels, row by row.
struct ImageView {
  const std::uint8_t* pixels = nullptr;
  int width = 0;
  int height = 0;
  std::ptrdiff_t row_bytes = 0;  // from one row to the next; may be negative
  PixelFormat format = PixelFormat::rgb;
};

// A part of the image, which must hold it.
constexpr ImageView cropped(const ImageView& image, int x, int y, Size size) {
  return {image.pixels + y * image.row_bytes + x * bytes_per_pixel(image.format), size.width,
          size.height, image.row_bytes, image.format};
}

// Left, top, width and height in pixels. Pixel (0, 0) covers 0 to 1 on both axes.
struct Box {
  float x = 0;
  float y = 0;
  float w = 0;
  float h = 0;
};

}  // namespace facekit
