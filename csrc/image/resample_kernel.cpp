// Rows are blended first, as plain bytes: that needs no shuffle, and leaves fewer rows for the
// costlier second pass. There a 16-byte block holds four neighbouring pixels. One shuffle sorts
// them into RRRR GGGG BBBB, which converts any pixel format for free, and one dot product
// weighs them.
#include "image/resample_kernel.hpp"

#include "simd/vector.hpp"

namespace facekit::FACEKIT_LEVEL {

void blend_rows(const RowBlend& arguments) {
  const RowBlend blend = arguments;  // a copy, which byte stores cannot alias
  constexpr std::uint16_t kHalf = 1 << (kRowWeightBits - 1);
  if (blend.bytes < kVectorBytes) {
    for (int i = 0; i < blend.bytes; ++i) {
      int sum = kHalf;
      for (int r = 0; r < blend.rows; ++r) {
        sum += blend.first_row[r * blend.row_bytes + i] * blend.weights[r];
      }
      blend.blended[i] = static_cast<std::uint8_t>(sum >> kRowWeightBits);
    }
    return;
  }
  // The CPU's own prefetcher loses the thread while the columns are blended.
  const std::uintptr_t ahead = 2 * blend.rows * blend.row_bytes;
  const int last = blend.bytes - kVectorBytes;
  for (int start = 0; start < blend.bytes; start += kVectorBytes) {
    const int i = start < last ? start : last;  // overlap rather than read past the row
    U16 even = U16{} + kHalf;
    U16 odd = even;
    for (int r = 0; r < blend.rows; ++r) {
      const std::uint8_t* at = blend.first_row + r * blend.row_bytes + i;
      __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(at) + ahead));
      const U16 pairs = load<U16>(at);
      even += (pairs & 255) * blend.weights[r];
      odd += (pairs >> 8) * blend.weights[r];
    }
    store(blend.blended + i, (even >> 8) | (odd & 0xff00));
  }
}

void blend_columns(const ColumnBlend& arguments) {
  const ColumnBlend blend = arguments;
  std::uint8_t block_order[16] = {};
  for (int i = 0; i < 12; ++i) {
    block_order[i] = i % 4 * blend.pixel_bytes + blend.channel_offsets[i / 4];
  }
  constexpr std::int32_t kSameBlock[kBlocks] = {};
  const U8 order = gather_blocks(block_order, kSameBlock);
  const std::ptrdiff_t padded_width = (blend.width + kColumnGroup - 1) & -kColumnGroup;

  const auto pixels_at = [&](std::ptrdiff_t x) __attribute__((always_inline)) {
    I32 sums = I32{} + (1 << (kColumnWeightBits - 1));
    for (int quad = 0; quad < blend.quads; ++quad) {
      const U8 taps =
          gather_blocks(blend.row + quad * 4 * blend.pixel_bytes, blend.first_bytes + x);
      sums = add_dot4(sums, shuffle_in_blocks(taps, order),
                      load<U8>(blend.weights + (quad * padded_width + x) * 16));
    }
    return sums >> kColumnWeightBits;
  };
  std::ptrdiff_t x = 0;
  for (; x + kBlocks <= blend.width; x += kBlocks) {
    store_saturated(blend.output + 4 * x, pixels_at(x));
  }
  if (x < blend.width) {
    std::uint8_t tail[kLanes];
    store_saturated(tail, pixels_at(x));
    std::memcpy(blend.output + 4 * x, tail, 4 * (blend.width - x));
  }
}

void convert_yuv_row(const std::uint8_t* luma, const std::uint8_t* u, const std::uint8_t* v,
                     int pairs, const YuvToRgb& conversion, std::uint8_t* __restrict rgbx) {
  const YuvToRgb c = conversion;
  const auto level = [](int value) FACEKIT_INLINE_LAMBDA {
    value >>= kYuvBits;
    return static_cast<std::uint32_t>(value < 0 ? 0 : value > 255 ? 255 : value);
  };
  for (std::ptrdiff_t pair = 0; pair < pairs; ++pair) {
    const int blue_difference = u[pair] - 128, red_difference = v[pair] - 128;
    const int red = c.red_from_v * red_difference, blue = c.blue_from_u * blue_difference;
    const int green = c.green_from_u * blue_difference + c.green_from_v * red_difference;
    for (std::ptrdiff_t x = 2 * pair; x < 2 * pair + 2; ++x) {
      const int grey = c.luma_gain * (luma[x] - c.black) + (1 << (kYuvBits - 1));
      store(rgbx + 4 * x, level(grey + red) | level(grey + green) << 8 | level(grey + blue) << 16);
    }
  }
}

// A lane holds a pixel. Red with blue, and then green, are blended in its two halves.
void sample_line(const LineSampling& arguments) {
  const LineSampling line = arguments;
  const auto* halves = reinterpret_cast<const std::uint16_t*>(line.square);
  const auto fixed = [last = 256.f * (line.side - 1) - 1](F32 at) FACEKIT_INLINE_LAMBDA {
    at = 256 * at + 0.5f;
    at = at > 0 ? at : 0;
    return __builtin_convertvector(at < last ? at : last, I32);
  };
  const auto mixed = [](U32 a, U32 b, I32 place) FACEKIT_INLINE_LAMBDA {
    const U16 share = U16((place & 255) * 0x10001), rest = 256 - share;
    const U16 red_blue = (U16(a) & 255) * rest + (U16(b) & 255) * share + 128;
    const U16 green = (U16(a) >> 8) * rest + (U16(b) >> 8) * share + 128;
    return U32((red_blue >> 8) | (green & 0xff00));
  };
  F32 steps;
  for (int lane = 0; lane < kLanes; ++lane) steps[lane] = lane;
  for (int done = 0; done < line.count; done += kLanes, steps += kLanes) {
    const I32 x = fixed(line.x + steps * line.step_x), y = fixed(line.y + steps * line.step_y);
    const auto row_at = [&](I32 row) FACEKIT_INLINE_LAMBDA {
      const I32 left = 2 * (row * line.side + (x >> 8));
      return mixed(gather_pairs(halves, left), gather_pairs(halves, left + 2), x);
    };
    const U32 pixels = mixed(row_at(y >> 8), row_at((y >> 8) + 1), y);
    if (done + kLanes <= line.count) {
      store(line.output + 4 * done, pixels);
    } else {
      std::memcpy(line.output + 4 * done, &pixels, 4 * (line.count - done));
    }
  }
}

}  // namespace facekit::FACEKIT_LEVEL
