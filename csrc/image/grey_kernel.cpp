// Loops over a caller's pixels are left to the compiler, which never reads past a row's end.
#include "image/grey_kernel.hpp"

#include "simd/vector.hpp"

namespace facekit::FACEKIT_LEVEL {
namespace {

template <int kBytes, int kRed>
void convert(const std::uint8_t* __restrict colour, int width, std::uint8_t* __restrict grey) {
  for (int x = 0; x < width; ++x, colour += kBytes) {
    grey[x] = (9798 * colour[kRed] + 19235 * colour[1] + 3735 * colour[2 - kRed] + 16384) >> 15;
  }
}

}  // namespace

void convert_to_grey(const std::uint8_t* colour, PixelFormat format, int width,
                     std::uint8_t* grey) {
  if (format == PixelFormat::rgb) convert<3, 0>(colour, width, grey);
  if (format == PixelFormat::bgr) convert<3, 2>(colour, width, grey);
  if (format == PixelFormat::rgba) convert<4, 0>(colour, width, grey);
  if (format == PixelFormat::bgra) convert<4, 2>(colour, width, grey);
}

void sobel_row(const std::uint8_t* centre, std::ptrdiff_t step, std::ptrdiff_t side_step, int width,
               std::uint8_t* __restrict edges) {
  const auto change = [step](const std::uint8_t* at) { return at[step] - at[-step]; };
  for (int x = 0; x < width; ++x) {
    const std::uint8_t* at = centre + x;
    const std::int16_t sum = change(at - side_step) + 2 * change(at) + change(at + side_step);
    const std::int16_t level = 128 + (sum >> 2);
    edges[x] = level < 0 ? 0 : level > 255 ? 255 : level;
  }
}

void halve_row(const std::uint8_t* upper, const std::uint8_t* lower, int halved_width,
               std::uint8_t* __restrict halved) {
  for (int x = 0; x < halved_width; ++x) {
    halved[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2;
  }
}

void sample_bilinear(const ImageView& grey, const float* places, int count,
                     std::uint8_t* __restrict levels) {
  // In three passes, so that only the loads are scalar.
  constexpr int kAtOnce = 128;
  const int stride = static_cast<int>(grey.row_bytes);
  const float last_x = 256.f * (grey.width - 1) - 1, last_y = 256.f * (grey.height - 1) - 1;
  const auto fixed = [](float at, float last) {
    const float scaled = 256 * at + 0.5f, raised = scaled > 0 ? scaled : 0;
    return static_cast<int>(raised < last ? raised : last);
  };
  for (; count > 0; count -= kAtOnce, places += 2 * kAtOnce, levels += kAtOnce) {
    const int these = count < kAtOnce ? count : kAtOnce;
    std::int32_t offsets[kAtOnce];
    std::uint16_t across[kAtOnce], down[kAtOnce], upper[kAtOnce], lower[kAtOnce];
    for (int i = 0; i < these; ++i) {
      const int x = fixed(places[2 * i], last_x), y = fixed(places[2 * i + 1], last_y);
      offsets[i] = (y >> 8) * stride + (x >> 8), across[i] = x & 255, down[i] = y & 255;
    }
    for (int i = 0; i < these; ++i) {
      upper[i] = load<std::uint16_t>(grey.pixels + offsets[i]);
      lower[i] = load<std::uint16_t>(grey.pixels + offsets[i] + stride);
    }
    for (int i = 0; i < these; ++i) {
      const auto blended = [&](int pair) {
        return (pair & 255) * (256 - across[i]) + (pair >> 8) * across[i];
      };
      levels[i] = (blended(upper[i]) * (256 - down[i]) + blended(lower[i]) * down[i] + 32768) >> 16;
    }
  }
}

void blend_rows(const std::uint8_t* upper, const std::uint8_t* lower, int lower_weight, int width,
                std::uint16_t* __restrict blended) {
  for (int x = 0; x < width; ++x) {
    blended[x] = upper[x] * (256 - lower_weight) + lower[x] * lower_weight;
  }
}

void blend_columns(const std::uint16_t* blended, const ColumnTaps& taps, int width,
                   std::uint8_t* output) {
  const auto [left_columns, right_weights, block_offsets, shuffles] = taps;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(blended);
  for (int x = 0; x < width; x += kLanes) {
    const U32 pairs = shuffles ? U32(shuffle_in_blocks(gather_blocks(bytes, block_offsets + x / 4),
                                                       load<U8>(shuffles + x)))
                               : gather_pairs(blended, load<I32>(left_columns + x));
    const I32 left = I32(pairs & 0xffff);
    const I32 right = I32(pairs >> 16);
    const I32 sum = (left << 8) + (right - left) * load<I32>(right_weights + x);
    store_saturated(output + x, (sum + 32768) >> 16);
  }
}

}  // namespace facekit::FACEKIT_LEVEL
