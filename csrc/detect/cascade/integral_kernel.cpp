// A tile's integral images, in the layout of tile.hpp. They wrap at 32 bits, as OpenCV's do.
#include "detect/cascade/tile.hpp"
#include "simd/vector.hpp"

namespace facekit::FACEKIT_LEVEL {
namespace {

// Adds one row of values, kStep phases of a vector at a time, to the integral's row above.
template <int kStep>
struct RowIntegrator {
  U32 before{};  // the sum of the row so far, in every lane

  template <class Store>
  FACEKIT_INLINE void add(U32 even, U32 odd, const TileLayout& layout, const std::uint32_t* above,
                          Store write) {
    const U32 both = kStep == 2 ? even + odd : even;
    const U32 running = running_sums(both);
    const U32 left = before + running - both;
    before += U32{} + running[kLanes - 1];
    write(0, load<U32>(above) + left);
    if constexpr (kStep == 2) {
      write(layout.phase_length, load<U32>(above + layout.phase_length) + left + even);
    }
  }
};

// LBP needs neither the squares nor 16 bits.
template <int kStep, bool kHaar>
void integrate(const TileLayout layout, const std::uint8_t* pixels, std::ptrdiff_t row_bytes,
               int entries_across, int rows, const Tile tile) {
  std::uint32_t* squares = tile.integrals;
  std::uint32_t* sums = squares + layout.plane;
  std::memset(squares, 0, layout.stride * sizeof *squares);
  std::memset(sums, 0, layout.stride * sizeof *sums);
  std::memset(tile.narrow_integrals, 0, layout.stride * sizeof *tile.narrow_integrals);
  for (int y = 0; y < rows; ++y, pixels += row_bytes) {
    RowIntegrator<kStep> of_pixels, of_squares;
    for (int i = 0; i < entries_across; i += kLanes) {
      const U32 loaded =
          kStep == 2 ? load_widened_pairs(pixels + 2 * i) : U32(load_widened(pixels + i));
      const U32 even = loaded & 255;
      const U32 odd = loaded >> 8;
      const int above = y * layout.stride + i;
      const int own = above + layout.stride;
      of_pixels.add(even, odd, layout, sums + above, [&](int phase, U32 entries) {
        store(sums + own + phase, entries);
        if constexpr (kHaar) store_low_halves(tile.narrow_integrals + own + phase, entries);
      });
      if constexpr (kHaar) {
        of_squares.add(U32(U16(even) * U16(even)), U32(U16(odd) * U16(odd)), layout,
                       squares + above,
                       [&](int phase, U32 entries) { store(squares + own + phase, entries); });
      }
    }
  }
}

// The smallest tilted rectangle is two pixels, one above the other, and any other is a sum of
// these. So each entry need only agree with three above it; what lies on the borders cancels.
void integrate_tilted(const TileLayout layout, int entries_across, int rows, const Tile tile) {
  const int stride = layout.stride;
  std::uint32_t* sums = tile.integrals + layout.plane;
  for (int top = layout.plane; top < layout.plane + 2 * stride; top += kLanes) {
    store(sums + top, U32{});
    store_low_halves(tile.narrow_integrals + top, U32{});
  }
  for (int y = 2; y <= rows; ++y) {
    for (int phase = 0; phase < layout.step; ++phase) {
      const int own = y * stride + phase * layout.phase_length;
      const int other_phase = y * stride + (layout.step - 1 - phase) * layout.phase_length;
      const int left = other_phase - (phase == 0);
      const int right = other_phase + (phase == layout.step - 1);
      for (int i = 0; i < entries_across; i += kLanes) {
        const auto upright = [&](int at) { return load<U32>(sums + at + i); };
        const auto tilted = [&](int at) { return upright(layout.plane + at); };
        const U32 two_pixels =
            upright(own) - upright(left) - upright(own - 2 * stride) + upright(left - 2 * stride);
        const U32 entries =
            two_pixels + tilted(left - stride) + tilted(right - stride) - tilted(own - 2 * stride);
        store(sums + layout.plane + own + i, entries);
        store_low_halves(tile.narrow_integrals + layout.plane + own + i, entries);
      }
    }
  }
}

}  // namespace

void integrate_tile(const TileProgram& program, const std::uint8_t* pixels,
                    std::ptrdiff_t row_bytes, int columns, int rows, const Tile& tile) {
  const TileLayout& layout = program.layout;
  const int entries_across = columns / layout.step + 1;
  const auto upright = program.haar_tests
                           ? (layout.step == 2 ? integrate<2, true> : integrate<1, true>)
                           : (layout.step == 2 ? integrate<2, false> : integrate<1, false>);
  upright(layout, pixels, row_bytes, entries_across, rows, tile);
  if (program.tilted) integrate_tilted(layout, entries_across, rows, tile);
}

}  // namespace facekit::FACEKIT_LEVEL
