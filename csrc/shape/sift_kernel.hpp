#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/dispatch.hpp"

namespace facekit {

constexpr int kOrientations = 8;
constexpr int kSiftCells = 4;  // each way
constexpr int kSiftOverrun = 16;  // pixels past a row's end that the kernels may touch

// For each pixel of a row, its gradient's strength in each orientation. Reads one pixel all round.
FACEKIT_DECLARE_KERNEL(void orient_row(const std::uint8_t* pixels, std::ptrdiff_t row_bytes,
                                       int width, float* strengths))

// How the cells along one axis weigh the pixels.
struct CellWeights {
  int starts[kSiftCells];  // from the window's first pixel
  int length;
  const float* weights;  // (kSiftCells, length)
};

// `strengths` is the window's first pixel. `scratch` holds kSiftCells rows of it, with the overrun.
FACEKIT_DECLARE_KERNEL(void pool_cells(const float* strengths, std::ptrdiff_t row_floats,
                                       const CellWeights& across, const CellWeights& down,
                                       float* scratch, float* descriptor))

}  // namespace facekit
