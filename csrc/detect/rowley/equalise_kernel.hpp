// Lighting correction and histogram equalisation for a block of windows, one to each byte lane.
//
// One load gives the same pixel of all the windows, so no step reduces across lanes or scatters.
// A histogram is then 15 comparisons a pixel, and a look-up is a tree of blends. Where 16 bits are
// needed, the even and the odd windows take turns.
#pragma once

#include "detect/rowley/window_kernel.hpp"
#include "simd/vector.hpp"

namespace facekit::FACEKIT_LEVEL {

// Pixels at each end of a row that lie outside the oval, which keeps the background out of the fit.
constexpr int kOvalInsets[kRowleySide] = {6, 4, 3, 2, 1, 1, 0, 0, 0, 0,
                                          0, 0, 0, 0, 1, 1, 2, 3, 4, 6};
constexpr float kOvalPixels = 332;
constexpr float kOvalMoment = 35'052;  // the sum of (2x - 19) squared; the same for y
constexpr int kGreyLevel = 32;  // in the plane's fixed point
constexpr float kCodesPerDeviation = 40;  // so the histogram spans 3.2 mean deviations each way
constexpr float kFlatDeviation = 2.51f;  // grey levels; below it there is only noise to amplify
constexpr int kBins = 16;

struct WindowBlock {
  const std::uint8_t* pixels;
  std::ptrdiff_t row_bytes;
  std::ptrdiff_t column_bytes;

  FACEKIT_INLINE I16 every_second(int first, int x, int y) const {
    return load<I16>(pixels + first + y * row_bytes + x * column_bytes) & 255;
  }
};

// Sixteen-bit lanes as floats: the low and the high half of each 32 bits.
struct Halves {
  F32 low{};
  F32 high{};

  FACEKIT_INLINE void add(I16 values, float weight) {
    low += weight * __builtin_convertvector(I32(U32(values) << 16) >> 16, F32);
    high += weight * __builtin_convertvector(I32(values) >> 16, F32);
  }

  template <class Function>
  FACEKIT_INLINE I16 rounded(Function function) const {
    const auto bits = [](F32 value) FACEKIT_INLINE_LAMBDA { return U32(value + 0x1.8p23f); };
    return I16((bits(function(low)) & 0xffff) | bits(function(high)) << 16);
  }
};

// For every second window of a block.
class Lighting {
 public:
  FACEKIT_INLINE Lighting(const WindowBlock& block, int first) : block_(block), first_(first) {
    fit_plane();
    fit_gain();
  }

  // The corrected pixel, from -128 to 127.
  FACEKIT_INLINE I16 code(int x, int y) const {
    const I16 scaled = high_product(residual(x, y), gain_);
    const I16 raised = scaled > -128 ? scaled : -128;
    return raised < 127 ? raised : 127;
  }

  FACEKIT_INLINE I16 is_flat() const { return gain_ == 0; }

 private:
  FACEKIT_INLINE I16 residual(int x, int y) const {
    const I16 row_start = corner_ + down_ * static_cast<std::int16_t>(y);
    return block_.every_second(first_, x, y) * kGreyLevel - row_start -
           across_ * static_cast<std::int16_t>(x);
  }

  // The oval is symmetric, so each coefficient has an equation of its own.
  FACEKIT_INLINE void fit_plane() {
    Halves total, by_x, by_y;
    for (int y = 0; y < kRowleySide; ++y) {
      U16 sum{}, moment{};
      for (int x = kOvalInsets[y]; x < kRowleySide - kOvalInsets[y]; ++x) {
        const U16 pixel = U16(block_.every_second(first_, x, y));
        sum += pixel;
        moment += pixel * static_cast<std::uint16_t>(2 * x - 19);
      }
      total.add(I16(sum), kGreyLevel / kOvalPixels);
      by_x.add(I16(moment), 2 * kGreyLevel / kOvalMoment);
      by_y.add(I16(sum), (2 * y - 19) * (2 * kGreyLevel / kOvalMoment));
    }
    const auto same = [](F32 value) FACEKIT_INLINE_LAMBDA { return value; };
    across_ = by_x.rounded(same);
    down_ = by_y.rounded(same);
    total.add(across_ + down_, -9.5f);
    corner_ = total.rounded(same);
  }

  FACEKIT_INLINE void fit_gain() {
    Halves deviation;
    for (int y = 0; y < kRowleySide; ++y) {
      I16 sum{};
      for (int x = kOvalInsets[y]; x < kRowleySide - kOvalInsets[y]; ++x) {
        const I16 off = residual(x, y);
        sum += ((off < 0 ? -off : off) + 4) >> 3;
      }
      deviation.add(sum, 8.f / kGreyLevel / kOvalPixels);
    }
    gain_ = deviation.rounded([](F32 levels) FACEKIT_INLINE_LAMBDA {
      const F32 gain = 65536 * kCodesPerDeviation / kGreyLevel / (levels + 1e-6f);
      return levels < kFlatDeviation ? F32{} : gain;
    });
  }

  WindowBlock block_;
  int first_;
  I16 corner_, across_, down_, gain_;
};

FACEKIT_INLINE U8 from_even_and_odd(U16 even, U16 odd) { return U8((even & 255) | odd << 8); }

// starts[b]: the share of the oval, of 254, that lies below bin b.
FACEKIT_INLINE void accumulate_histogram(const U8* codes, U8* starts) {
  constexpr int kBinsAtOnce = 5;
  for (int first_bin = 1; first_bin < kBins; first_bin += kBinsAtOnce) {
    U8 counts[2][kBinsAtOnce];  // of the upper and the lower half, so that each fits a byte
    for (int half = 0; half < 2; ++half) {
      U8 below[kBinsAtOnce] = {};
      for (int y = half * kRowleySide / 2; y < (half + 1) * kRowleySide / 2; ++y) {
        for (int x = kOvalInsets[y]; x < kRowleySide - kOvalInsets[y]; ++x) {
          FACEKIT_UNROLL
          for (int i = 0; i < kBinsAtOnce; ++i) {
            const auto edge = static_cast<std::int8_t>(16 * (first_bin + i) - 128);
            below[i] = count_where(I8(codes[y * kRowleySide + x]) < edge, below[i]);
          }
        }
      }
      for (int i = 0; i < kBinsAtOnce; ++i) counts[half][i] = below[i];
    }
    for (int i = 0; i < kBinsAtOnce; ++i) {
      const U16 upper = U16(counts[0][i]), lower = U16(counts[1][i]);
      starts[first_bin + i] = from_even_and_odd(((upper & 255) + (lower & 255)) * 196 >> 8,
                                                ((upper >> 8) + (lower >> 8)) * 196 >> 8);
    }
  }
  starts[0] = U8{};
  starts[kBins] = U8{} + 254;
}

// Each lane's entry of its own table, chosen by the top bits of `index`.
template <int kEntries>
FACEKIT_INLINE U8 look_up(const U8* table, U8 index) {
  if constexpr (kEntries == 1) {
    return table[0];
  } else {
    const U8 upper = look_up<kEntries / 2>(table + kEntries / 2, index + index);
    const U8 lower = look_up<kEntries / 2>(table, index + index);
    return I8(index) < 0 ? upper : lower;
  }
}

// Fills kRowleyPixels vectors, and returns the windows that are flat.
inline U8 equalise(const WindowBlock& block, U8* __restrict pixels) {
  const Lighting even(block, 0), odd(block, 1);
  for (int y = 0; y < kRowleySide; ++y) {
    for (int x = 0; x < kRowleySide; ++x) {
      pixels[y * kRowleySide + x] = from_even_and_odd(U16(even.code(x, y)), U16(odd.code(x, y)));
    }
  }
  U8 starts[kBins + 1];
  accumulate_histogram(pixels, starts);
  for (int i = 0; i < kRowleyPixels; ++i) {
    const U8 code = pixels[i] ^ 128;
    const U8 start = look_up<kBins>(starts, code);
    const U16 rise = U16(look_up<kBins>(starts + 1, code) - start);
    const U16 within = U16((code + code + 1) & 31);  // of 32, to the middle of the code
    pixels[i] = start + from_even_and_odd((rise & 255) * (within & 255) >> 5,
                                          (rise >> 8) * (within >> 8) >> 5);
  }
  return from_even_and_odd(U16(even.is_flat()), U16(odd.is_flat()));
}

}  // namespace facekit::FACEKIT_LEVEL
