// A pixel's eight orientation strengths lie side by side, and are found once for all points.
// The weights of a descriptor's cells are separable, so pooling is two passes of plain sums.
#include "shape/sift_kernel.hpp"

#include "simd/vector.hpp"

namespace facekit::FACEKIT_LEVEL {
namespace {

constexpr int kLength = kSiftCells * kSiftCells * kOrientations;

FACEKIT_INLINE I32 least(I32 a, I32 b) { return a < b ? a : b; }
FACEKIT_INLINE F32 positive(I32 a) { return __builtin_convertvector(a > 0 ? a : 0, F32); }

// Summed in the same order at every level.
FACEKIT_INLINE float length_of(const float* values) {
  constexpr int kParts = 16;
  F32 parts[kParts / kLanes] = {};
  for (int i = 0; i < kLength; i += kLanes) {
    parts[i % kParts / kLanes] += load<F32>(values + i) * load<F32>(values + i);
  }
  float sum = 1e-6f;
  FACEKIT_UNROLL
  for (int part = 0; part < kParts; ++part) sum += parts[part / kLanes][part % kLanes];
  return __builtin_sqrtf(sum);
}

FACEKIT_INLINE void scale_and_cap(float* values, float scale, float cap) {
  for (int i = 0; i < kLength; i += kLanes) {
    const F32 scaled = load<F32>(values + i) * scale;
    store(values + i, scaled < cap ? scaled : cap);
  }
}

}  // namespace

// A gradient is the sum of one step along an axis and one along a diagonal. Their lengths share it
// between the two orientations nearly as its angle would, with no arc tangent.
void orient_row(const std::uint8_t* pixels, std::ptrdiff_t row_bytes, int width, float* strengths) {
  for (int x = 0; x < width; x += kLanes) {
    const auto at = [&](int dx, int dy) FACEKIT_INLINE_LAMBDA {
      return load_widened(pixels + dy * row_bytes + x + dx);
    };
    const I32 rising = at(1, -1) - at(-1, 1), falling = at(1, 1) - at(-1, -1);
    const I32 right = 2 * (at(1, 0) - at(-1, 0)) + rising + falling;
    const I32 up = 2 * (at(0, -1) - at(0, 1)) + rising - falling;
    const I32 level = right < 0 ? -right : right, steep = up < 0 ? -up : up;
    constexpr float kDiagonal = 1.41421356f;
    F32 bins[kOrientations] = {positive(right - steep),  kDiagonal * positive(least(right, up)),
                               positive(up - level),     kDiagonal * positive(least(-right, up)),
                               positive(-right - steep), kDiagonal * positive(least(-right, -up)),
                               positive(-up - level),    kDiagonal * positive(least(right, -up))};
    interleave<kOrientations>(bins);
    FACEKIT_UNROLL
    for (int i = 0; i < kOrientations; ++i)
      store(strengths + x * kOrientations + i * kLanes, bins[i]);
  }
}

void pool_cells(const float* strengths, std::ptrdiff_t row_floats, const CellWeights& across,
                const CellWeights& down, float* __restrict scratch, float* __restrict descriptor) {
  const int width = (across.starts[kSiftCells - 1] + across.length) * kOrientations;
  const int stride = width + kLanes;
  for (int x = 0; x < width; x += kLanes) {
    F32 sums[kSiftCells] = {};
    for (int i = 0; i < down.length; ++i) {
      FACEKIT_UNROLL
      for (int row = 0; row < kSiftCells; ++row) {
        sums[row] += down.weights[row * down.length + i] *
                     load<F32>(strengths + (down.starts[row] + i) * row_floats + x);
      }
    }
    FACEKIT_UNROLL
    for (int row = 0; row < kSiftCells; ++row) store(scratch + row * stride + x, sums[row]);
  }

  constexpr int kPart = kLanes < kOrientations ? kLanes : kOrientations;
  using Part = float __attribute__((vector_size(4 * kPart)));
  for (int column = 0; column < kSiftCells; ++column) {
    for (int part = 0; part < kOrientations; part += kPart) {
      Part sums[kSiftCells] = {};
      for (int i = 0; i < across.length; ++i) {
        const float* from = scratch + (across.starts[column] + i) * kOrientations + part;
        FACEKIT_UNROLL
        for (int row = 0; row < kSiftCells; ++row) {
          sums[row] += across.weights[column * across.length + i] * load<Part>(from + row * stride);
        }
      }
      FACEKIT_UNROLL
      for (int row = 0; row < kSiftCells; ++row) {
        store(descriptor + (row * kSiftCells + column) * kOrientations + part, sums[row]);
      }
    }
  }
  // Lowe's cap keeps one strong edge from deciding.
  scale_and_cap(descriptor, 1 / length_of(descriptor), 0.2f);
  scale_and_cap(descriptor, 512 / length_of(descriptor), 255);
}

}  // namespace facekit::FACEKIT_LEVEL
