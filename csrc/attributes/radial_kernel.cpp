// A support vector to a lane. Every level keeps kRadialBlock running sums, so all round alike.
#include "attributes/radial_kernel.hpp"

#include "simd/vector.hpp"

namespace facekit::FACEKIT_LEVEL {
namespace {

// 2 to the power of -x, for x of 0 or more, to float's precision.
FACEKIT_INLINE F32 halvings(F32 x) {
  x = x < 100 ? x : 100;
  const I32 whole = __builtin_convertvector(x + 0.5f, I32);
  const F32 rest = (__builtin_convertvector(whole, F32) - x) * 0.69314718f;
  F32 series = F32{} + 1;
  FACEKIT_UNROLL
  for (int term = 7; term > 0; --term) series = 1 + series * (rest * (1.f / term));
  return series * F32((127 - whole) << 23);
}

}  // namespace

float radial_sum(const std::int32_t* products, const std::int32_t* offsets, std::int32_t own,
                 float gamma, const float* coefficients, int count) {
  constexpr int kVectors = kRadialBlock / kLanes;
  const float rate = gamma * 1.44269504f;
  F32 sums[kVectors] = {}, excess[kVectors] = {};  // Kahan's: one class's terms all come first
  for (int first = 0; first < count; first += kRadialBlock) {
    FACEKIT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const int at = first + v * kLanes;
      const I32 squared = own + load<I32>(offsets + at) - 2 * load<I32>(products + at);
      const F32 nearness = halvings(rate * __builtin_convertvector(squared, F32));
      const F32 term = load<F32>(coefficients + at) * nearness - excess[v], sum = sums[v] + term;
      excess[v] = (sum - sums[v]) - term;
      sums[v] = sum;
    }
  }
  double total = 0;
  for (int lane = 0; lane < kRadialBlock; ++lane)
    total += double{sums[lane / kLanes][lane % kLanes]} - excess[lane / kLanes][lane % kLanes];
  return static_cast<float>(total);
}

}  // namespace facekit::FACEKIT_LEVEL
