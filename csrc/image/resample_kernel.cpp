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

}  // namespace facekit::FACEKIT_LEVEL
