// Pictures made from results: with their faces hidden, and aligned crops of them.
#pragma once

#include <array>
#include <span>

#include "facekit/shape.hpp"

namespace facekit {

// Borrowed samples to change, row by row: packed pixels, or one plane of a video's frame.
struct Canvas {
  void* samples = nullptr;
  int width = 0;
  int height = 0;
  std::ptrdiff_t row_bytes = 0;
  int channels = 3;  // 1 to 4
  int sample_bytes = 1;  // or 2
  std::array<std::uint16_t, 4> solid_colour{0, 0, 0, 255};
};

enum class HideStyle { blur, pixelate, solid };

// A mask is the ellipse through the corners of a face's box, so its sides are this many of the
// box's.
constexpr float kMaskOverFace = 1.42f;

// Each mask keeps only the means of a few cells, so a large face is hidden as well as a small one.
FACEKIT_API void hide_faces(const Canvas& canvas, std::span<const Box> faces,
                            HideStyle style = HideStyle::blur);

// Writes side * side RGB pixels, with the face of these 68 points on ArcFace's five-point template.
// What lies outside the picture is black. `side` is at most 4096.
FACEKIT_API void aligned_crop(const ImageView& image, std::span<const Point> landmarks, int side,
                              std::uint8_t* rgb);

}  // namespace facekit
