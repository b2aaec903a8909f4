// A level of the pyramid is scanned in tiles of 64 x 128 window positions, each with integral
// images of its own. They fit the cache whatever the picture's size, and their stride is known when
// the cascade is loaded, so each corner of a feature is a fixed offset from the window.
//
// Where windows are two pixels apart, a row holds its even columns and then its odd ones. Either
// way, one load fetches the same corner of a vector of neighbouring windows.
//
// Those loads are unaligned, and they set the speed. So the integrals are also kept modulo 2^16,
// which halves the bytes, and is exact for any feature whose value cannot leave 16 bits.
#pragma once

#include <cstdint>

#include "facekit/image.hpp"
#include "simd/dispatch.hpp"

namespace facekit {

constexpr int kTileColumns = 64;  // so that a row's surviving windows are the bits of one word
constexpr int kTileRows = 128;
constexpr int kWidestLanes = 16;
constexpr int kMostTreeNodes = 255;

// In entries. The planes are the integrals of the squares, of the pixels, and at 45 degrees.
struct TileLayout {
  int step;  // pixels between windows: 1 or 2
  int phase_length;  // of a row's even or odd part; whole vectors
  int stride;
  int plane;
};

// Offsets are in entries from the window's own, in the plane of the pixels.
// A rectangle's sum is (corners[0] - corners[1]) + (corners[2] - corners[3]).
struct HaarTest {
  enum Shape : std::uint8_t { two_sharing_an_edge, two, three };
  std::int32_t corners[3][4];
  float weights[3];
  std::int16_t narrow_weights[3][2];  // each twice, since 32 bits broadcast faster than 16
  float threshold;
  Shape shape;
  bool narrow;
};

struct LbpTest {
  std::int32_t columns[4];
  std::int32_t rows[4];
  std::int32_t left_codes[8];  // a set of 256 bits
};

// A tree's nodes are stored children first, so each can pick between two known values.
struct Branch {
  std::uint8_t slot;  // the node's number in its tree; the root is 0
  std::uint8_t children[2];  // left and right: a slot, or 0 for the leaf below
  float leaves[2];
  std::int32_t fixed_leaves[2];  // among stumps alone, the right one is moved into the threshold
};

// OpenCV adds leaves in double. Fixed point is faster, and decides all but the closest cases.
struct Stage {
  int first_node;
  int end_node;
  float threshold;
  std::int32_t surely_fails_below;
  std::int32_t surely_passes_from;
};

struct TileProgram {
  TileLayout layout;
  const Stage* stages;
  int stage_count;
  const Branch* branches;
  const HaarTest* haar_tests;  // one of these two is null
  const LbpTest* lbp_tests;
  bool only_stumps;
  bool tilted;
  std::int32_t inner_corners[4];  // of the window less its border, for the variance
  int inner_area;
  float flat_factor;  // a window whose contrast factor reaches this is rejected
};

struct Tile {
  std::uint32_t* integrals;  // three planes
  std::uint16_t* narrow_integrals;  // the last two again
  float* contrast_factors;  // kTileRows x kTileColumns
  int columns;  // of windows
  int rows;
  // For each row, whether its first window is skipped; updated for the next tile to the right.
  bool* skips_first;
};

struct TileHit {
  int column;
  int row;
  double last_stage_sum;
};

// For `columns` x `rows` pixels. It may read layout.stride bytes of each row.
FACEKIT_DECLARE_KERNEL(void integrate_tile(const TileProgram& program, const std::uint8_t* pixels,
                                           std::ptrdiff_t row_bytes, int columns, int rows,
                                           const Tile& tile))

// Writes the windows that pass every stage, and returns their number.
FACEKIT_DECLARE_KERNEL(int scan_tile(const TileProgram& program, const Tile& tile, TileHit* hits))

}  // namespace facekit
