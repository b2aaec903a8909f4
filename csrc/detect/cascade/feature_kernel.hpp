// Haar and LBP tests on runs of neighbouring windows. For scan_kernel.cpp alone.
#pragma once

#include "detect/cascade/tile.hpp"
#include "simd/vector.hpp"

namespace facekit::FACEKIT_LEVEL {

// A run is as many windows as one load serves, and fills this many vectors of 32-bit lanes.
template <class Test>
constexpr int kVectorsPerRun = 1;
template <>
constexpr int kVectorsPerRun<HaarTest> = sizeof(ShortU16) / 2 / kLanes;

template <class Vector, class Entry>
struct Corners {
  const Entry* origin;

  FACEKIT_INLINE Vector at(std::ptrdiff_t offset) const { return load<Vector>(origin + offset); }
  FACEKIT_INLINE Vector edge(const std::int32_t* corners) const {
    return at(corners[0]) - at(corners[1]);
  }
  FACEKIT_INLINE Vector sum(const std::int32_t* corners) const {
    return edge(corners) + edge(corners + 2);
  }
};

using WideCorners = Corners<U32, std::uint32_t>;
using NarrowCorners = Corners<ShortU16, std::uint16_t>;

// What a test needs to know of kLanes windows.
struct Windows {
  WideCorners wide;
  NarrowCorners narrow;
  F32 contrast_factors;
};

FACEKIT_INLINE F32 weighted(U32 sum, const HaarTest& test, int part) {
  return __builtin_convertvector(I32(sum), F32) * test.weights[part];
}

FACEKIT_INLINE ShortU16 weighted(ShortU16 sum, const HaarTest& test, int part) {
  using Pairs = std::int32_t __attribute__((vector_size(sizeof(ShortU16))));
  return sum * ShortU16(Pairs{} + load<std::int32_t>(test.narrow_weights[part]));
}

template <HaarTest::Shape kShape, class AnyCorners>
FACEKIT_INLINE auto haar_value(const HaarTest& test, AnyCorners corners) {
  const auto& [first, second, third] = test.corners;
  const auto edge = corners.edge(first);
  const auto second_edge = kShape == HaarTest::two_sharing_an_edge ? edge : corners.edge(second);
  const auto value = weighted(edge + corners.edge(first + 2), test, 0) +
                     weighted(second_edge + corners.edge(second + 2), test, 1);
  return kShape == HaarTest::three ? value + weighted(corners.sum(third), test, 2) : value;
}

// Each `decide` calls choose(vector, mask) with the lanes that go left.
template <HaarTest::Shape kShape, int kVectors, class Choose>
FACEKIT_INLINE void decide_shape(const HaarTest& test, const Windows (&windows)[kVectors],
                                 Choose choose) {
  const auto compare = [&](int i, F32 value) FACEKIT_INLINE_LAMBDA {
    choose(i, value * windows[i].contrast_factors < test.threshold);
  };
  if (test.narrow) [[likely]] {
    FACEKIT_UNROLL
    for (int i = 0; i < kVectors; i += kVectorsPerRun<HaarTest>) {
      const ShortU16 value = haar_value<kShape>(test, windows[i].narrow);
      compare(i, __builtin_convertvector(sign_extended<0>(value), F32));
      if constexpr (kVectorsPerRun<HaarTest> == 2) {
        compare(i + 1, __builtin_convertvector(sign_extended<1>(value), F32));
      }
    }
  } else {
    FACEKIT_UNROLL
    for (int i = 0; i < kVectors; ++i) compare(i, haar_value<kShape>(test, windows[i].wide));
  }
}

template <int kVectors, class Choose>
FACEKIT_INLINE void decide(const HaarTest& test, const Windows (&windows)[kVectors],
                           Choose choose) {
  if (test.shape == HaarTest::two_sharing_an_edge) {
    decide_shape<HaarTest::two_sharing_an_edge>(test, windows, choose);
  } else if (test.shape == HaarTest::two) {
    decide_shape<HaarTest::two>(test, windows, choose);
  } else {
    decide_shape<HaarTest::three>(test, windows, choose);
  }
}

template <int kVectors, class Choose>
FACEKIT_INLINE void decide(const LbpTest& test, const Windows (&windows)[kVectors], Choose choose) {
  FACEKIT_UNROLL
  for (int i = 0; i < kVectors; ++i) {
    I32 cells[3][3];
    U32 above[3];
    FACEKIT_UNROLL
    for (int y = 0; y < 4; ++y) {
      const WideCorners line{windows[i].wide.origin + test.rows[y]};
      FACEKIT_UNROLL
      for (int x = 0; x < 3; ++x) {
        const U32 strip = line.at(test.columns[x + 1]) - line.at(test.columns[x]);
        if (y > 0) cells[y - 1][x] = I32(strip - above[x]);
        above[x] = strip;
      }
    }
    const auto with = [&](I32 code, I32 cell, int bit) {
      return cell >= cells[1][1] ? code | bit : code;
    };
    const I32 word = with(with(with(I32{}, cells[0][0], 4), cells[0][1], 2), cells[0][2], 1);
    I32 bit = with(with(I32{}, cells[1][2], 16), cells[2][2], 8);
    bit = with(with(with(bit, cells[2][1], 4), cells[2][0], 2), cells[1][0], 1);
    choose(i, (look_up_8(test.left_codes, word) >> bit & 1) != 0);
  }
}

}  // namespace facekit::FACEKIT_LEVEL
