// Sums down each column slide from row to row, and their running sums give any window's.
// All are whole numbers until the last division, so a nearly flat window loses no digits.
#include "match/scores_kernel.hpp"

#include "simd/vector.hpp"

namespace facekit::FACEKIT_LEVEL {
namespace {

constexpr int kMostSummedPixels = 33'000;  // whose squares fit 31 bits

template <bool kDropsARow>
void slide_down(const std::uint8_t* entering, const std::uint8_t* leaving, int width,
                std::uint32_t* __restrict sums, std::uint32_t* __restrict squares) {
  for (int x = 0; x < width; ++x) {
    const int in = entering[x], out = kDropsARow ? leaving[x] : 0;
    sums[x] += in - out;
    squares[x] += (in - out) * (in + out);
  }
}

// totals[x] is the sum of the values before x. It may wrap, since only differences are used.
void run_along(const std::uint32_t* values, int width, std::uint32_t* totals) {
  U32 before{};
  for (int x = 0; x <= width; x += kLanes) {
    const U32 these = load<U32>(values + x), running = running_sums(these);
    store(totals + x, before + running - these);
    before += running[kLanes - 1];
  }
}

FACEKIT_INLINE Doubles window_sums(const std::uint32_t* totals, int width, int most_width) {
  const auto between = [&](int left, int right) FACEKIT_INLINE_LAMBDA {
    return as_doubles(I32(load<U32>(totals + right) - load<U32>(totals + left)));
  };
  int left = (width - 1) % most_width + 1;
  Doubles sums = between(0, left);
  for (; left < width; left += most_width) {
    const Doubles more = between(left, left + most_width);
    sums = {sums.low + more.low, sums.high + more.high};
  }
  return sums;
}

}  // namespace

void normalise(Rows<const std::uint8_t> pixels, Rows<const double> products,
               const Normalisation& how, Size places, Rows<float> scores) {
  const auto [window, tap_sum, tap_spread, scratch] = how;
  const int width = places.width + window.width - 1, stride = width + kScoreOverrun;
  std::uint32_t *sums = scratch, *squares = sums + stride;
  std::uint32_t *sum_totals = squares + stride, *square_totals = sum_totals + stride;
  std::memset(scratch, 0, 2 * stride * sizeof *scratch);
  const double area = 1.0 * window.width * window.height;
  const int most_width = kMostSummedPixels / window.height;

  for (int y = 0; y < window.height; ++y) {
    slide_down<false>(pixels.values + y * pixels.stride, nullptr, width, sums, squares);
  }
  for (int y = 0; y < places.height; ++y) {
    if (y > 0) {
      const std::uint8_t* leaving = pixels.values + (y - 1) * pixels.stride;
      slide_down<true>(leaving + window.height * pixels.stride, leaving, width, sums, squares);
    }
    run_along(sums, width, sum_totals);
    run_along(squares, width, square_totals);
    for (int x = 0; x < places.width; x += kLanes) {
      const Doubles sum = window_sums(sum_totals + x, window.width, most_width);
      const Doubles square = window_sums(square_totals + x, window.width, most_width);
      const double* product = products.values + y * products.stride + x;
      const F32 covariance =
          as_floats({area * load<HalfF64>(product) - tap_sum * sum.low,
                     area * load<HalfF64>(product + kLanes / 2) - tap_sum * sum.high});
      const F32 variance = as_floats(
          {area * square.low - sum.low * sum.low, area * square.high - sum.high * sum.high});
      F32 score = covariance / (square_root(variance) * static_cast<float>(tap_spread));
      score = variance > 0 ? score : 0;
      score = score < 1 ? score : 1;
      score = score > -1 ? score : -1;
      float* to = scores.values + y * scores.stride + x;
      if (x + kLanes <= places.width) {
        store(to, score);
      } else {
        for (int lane = 0; lane < places.width - x; ++lane) to[lane] = score[lane];
      }
    }
  }
}

}  // namespace facekit::FACEKIT_LEVEL
