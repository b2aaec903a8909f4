#pragma once

#include "facekit/image.hpp"
#include "simd/dispatch.hpp"

namespace facekit {

FACEKIT_DECLARE_KERNEL(void convert_to_grey(const std::uint8_t* colour, PixelFormat format,
                                            int width, std::uint8_t* grey))

// Weights are of 256, and `blended` is 256 times a grey level.
FACEKIT_DECLARE_KERNEL(void blend_rows(const std::uint8_t* upper, const std::uint8_t* lower,
                                       int lower_weight, int width, std::uint16_t* blended))

// 128 plus the change over two of `step`, smoothed along `side_step`, and clamped to a byte.
FACEKIT_DECLARE_KERNEL(void sobel_row(const std::uint8_t* centre, std::ptrdiff_t step,
                                      std::ptrdiff_t side_step, int width, std::uint8_t* edges))

// Averages two by two.
FACEKIT_DECLARE_KERNEL(void halve_row(const std::uint8_t* upper, const std::uint8_t* lower,
                                      int halved_width, std::uint8_t* halved))

// At `count` places, given as x and y in turn, which are clamped to the picture.
// That is 2 by 2 pixels or more, and under 2 gigabytes.
FACEKIT_DECLARE_KERNEL(void sample_bilinear(const ImageView& grey, const float* places, int count,
                                            std::uint8_t* levels))

struct ColumnTaps {
  const std::int32_t* left_columns;
  const std::int32_t* right_weights;
  // Unless null, each four outputs read within 16 bytes, and these pick their pairs from those.
  const std::int32_t* block_offsets;
  const std::uint32_t* shuffles;
};

// Works in whole vectors, so the taps, the input and the output run up to 16 entries past the end.
FACEKIT_DECLARE_KERNEL(void blend_columns(const std::uint16_t* blended, const ColumnTaps& taps,
                                          int width, std::uint8_t* output))

}  // namespace facekit
