#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/dispatch.hpp"

namespace facekit {

constexpr int kRowWeightBits = 8;
constexpr int kColumnWeightBits = 6;
constexpr int kColumnGroup = 4;  // output pixels that the widest level makes at once

// blended[i] = the weighted mean of byte i of `rows` rows.
struct RowBlend {
  const std::uint8_t* first_row;
  std::ptrdiff_t row_bytes;
  const std::uint16_t* weights;  // (rows,), summing to 1 << kRowWeightBits
  int rows;
  int bytes;
  std::uint8_t* blended;
};

// Each RGBX output pixel is a weighted mean of 4 * quads neighbouring pixels of a row.
struct ColumnBlend {
  const std::uint8_t* row;  // readable for 16 bytes from the start of any quad
  int pixel_bytes;
  int channel_offsets[3];  // of red, green and blue within a pixel
  int quads;
  int width;
  // Both are padded to whole groups of kColumnGroup pixels.
  const std::int32_t* first_bytes;  // (width,)
  const std::uint8_t* weights;  // (quads, width, RGBX, 4), summing to 1 << kColumnWeightBits
  std::uint8_t* output;
};

FACEKIT_DECLARE_KERNEL(void blend_rows(const RowBlend& blend))
FACEKIT_DECLARE_KERNEL(void blend_columns(const ColumnBlend& blend))

}  // namespace facekit
