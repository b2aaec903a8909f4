#pragma once

#include "facekit/image.hpp"
#include "match/products_kernel.hpp"

namespace facekit {

constexpr int kScoreOverrun = 32;  // entries past a row's end that the kernel may touch

struct Normalisation {
  Size window;
  double tap_sum;  // of whatever the pixels were multiplied by
  double tap_spread;  // the area times their standard deviation; not 0
  std::uint32_t* scratch;  // four rows as wide as the pixels, each with kScoreOverrun
};

// From the products of each place in a tile to its correlation. `products` needs the overrun.
FACEKIT_DECLARE_KERNEL(void normalise(Rows<const std::uint8_t> pixels, Rows<const double> products,
                                      const Normalisation& how, Size places, Rows<float> scores))

}  // namespace facekit
