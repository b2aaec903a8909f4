// From a tile's sums to a layer's outputs. For kernel files only.
#pragma once

#include "nn/convolve_kernel.hpp"
#include "simd/vector.hpp"

namespace facekit::FACEKIT_LEVEL {

FACEKIT_INLINE F32 to_float(I32 values) { return __builtin_convertvector(values, F32); }

// Adding 1.5 * 2^23 leaves the nearest integer in a float's low bits, at every level alike.
FACEKIT_INLINE I32 rounded(F32 values) { return I32(U32(values + 0x1.8p23f) - 0x4b400000); }

// Pixel p's outputs go to offsets[p] + shift, from `channel` on.
template <int kVectors, int kPixels>
FACEKIT_INLINE void finish_tile(const Convolution& c, const std::ptrdiff_t* offsets,
                                std::ptrdiff_t shift, int channel,
                                const I32 (&tile)[kPixels][kVectors]) {
  const auto for_each_value = [&](auto write) __attribute__((always_inline)) {
    FACEKIT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const int first = channel + v * kLanes;
      const F32 scale = load<F32>(c.scale + first);
      FACEKIT_UNROLL
      for (int p = 0; p < kPixels; ++p)
        write(to_float(tile[p][v]) * scale, offsets[p] + shift + first, first);
    }
  };
  if (c.real_output) {
    for_each_value([&](F32 value, std::ptrdiff_t to, int) { store(c.real_output + to, value); });
  } else if (c.skip) {
    for_each_value([&](F32 value, std::ptrdiff_t to, int first) {
      value += to_float(load_widened(c.skip + to)) * load<F32>(c.skip_scale + first);
      store_saturated(c.output + to, rounded(value));
    });
  } else {
    for_each_value(
        [&](F32 value, std::ptrdiff_t to, int) { store_saturated(c.output + to, rounded(value)); });
  }
}

}  // namespace facekit::FACEKIT_LEVEL
