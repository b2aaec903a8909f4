// Winograd's F(2 x 2, 3 x 3), for CPUs without an 8-bit dot product: 16 products for four outputs,
// in place of 36. The weights' transform is doubled along each axis, so that it is whole, and all
// the arithmetic is exact. Transformed inputs and weights both fit 16 bits, and lie in pairs of
// input channels: a step broadcasts one pair of each of six tiles against two weight vectors.
#include "nn/finish_kernel.hpp"

#ifndef FACEKIT_DOT4

namespace facekit::FACEKIT_LEVEL {
namespace {

constexpr int kTiles = 6, kVectors = 2;

struct Tile {
  const std::uint8_t* input;  // the corner of its 4 x 4 window
  std::ptrdiff_t output_offset;
};

// Walks the tiles in row order, and stays on the last once there. Along an odd side, the last
// tile overlaps the one before.
class TileCursor {
 public:
  explicit TileCursor(const Convolution& c) : c_(c) {}

  bool has_ended() const { return has_ended_; }

  FACEKIT_INLINE Tile next() {
    const std::ptrdiff_t x = x_ + 2 > c_.width ? x_ - 1 : x_, y = y_ + 2 > c_.height ? y_ - 1 : y_;
    const Tile tile{
        c_.input + picture_ * c_.input_picture_bytes + y * c_.input_row_bytes +
            x * c_.input_channels,
        picture_ * c_.output_picture_values + y * c_.output_row_values + x * c_.channels};
    if (x_ + 2 < c_.width) {
      x_ += 2;
    } else if (y_ + 2 < c_.height) {
      x_ = 0;
      y_ += 2;
    } else if (picture_ + 1 < c_.pictures) {
      x_ = y_ = 0;
      ++picture_;
    } else {
      has_ended_ = true;
    }
    return tile;
  }

 private:
  const Convolution& c_;
  std::ptrdiff_t x_ = 0;
  std::ptrdiff_t y_ = 0;
  std::ptrdiff_t picture_ = 0;
  bool has_ended_ = false;
};

// (places, blocks of input channels, tiles) vectors.
using Inputs = I16[kWinogradPlaces][kMostWinogradInputs / (2 * kLanes)][kTiles];
using Products = U32[kWinogradPlaces][kTiles][kVectors];

FACEKIT_INLINE void transform_four(I16& a, I16& b, I16& c, I16& d) {
  const I16 sum = b + c, difference = c - b;
  a -= c;
  d = b - d;
  b = sum;
  c = difference;
}

FACEKIT_INLINE void transform_inputs(const Convolution& c, const Tile& tile, int index,
                                     Inputs& inputs) {
  for (int block = 0; block < c.input_channels / (2 * kLanes); ++block) {
    I16 window[4][4];
    FACEKIT_UNROLL
    for (int y = 0; y < 4; ++y) {
      const std::uint8_t* row = tile.input + y * c.input_row_bytes + block * 2 * kLanes;
      FACEKIT_UNROLL
      for (int x = 0; x < 4; ++x) window[y][x] = load_words(row + x * c.input_channels);
      transform_four(window[y][0], window[y][1], window[y][2], window[y][3]);
    }
    FACEKIT_UNROLL
    for (int x = 0; x < 4; ++x) {
      transform_four(window[0][x], window[1][x], window[2][x], window[3][x]);
      FACEKIT_UNROLL
      for (int y = 0; y < 4; ++y) inputs[4 * y + x][block][index] = window[y][x];
    }
  }
}

// Not inlined, so that the loop has all the registers to itself.
__attribute__((noinline)) void multiply(const Convolution& c, const Inputs& inputs, int channel,
                                        Products& products) {
  const std::int16_t* weights = c.winograd_weights + 2 * channel;
  const std::ptrdiff_t weights_a_pair = 2 * c.channels;
  const unsigned pairs = c.input_channels / 2;
  for (int place = 0; place < kWinogradPlaces; ++place) {
    I32 sums[kTiles][kVectors] = {};
    const auto* blocks = reinterpret_cast<const std::uint8_t*>(inputs[place]);
    unsigned pair = 0;
    do {
      const std::uint8_t* first =
          blocks + pair / kLanes * kTiles * kVectorBytes + pair % kLanes * 4;
      const I16 left = load<I16>(weights), right = load<I16>(weights + 2 * kLanes);
      FACEKIT_UNROLL
      for (int tile = 0; tile < kTiles; ++tile) {
        const I16 both = I16(broadcast_quad(first + tile * kVectorBytes));
        sums[tile][0] = add_dot2(sums[tile][0], both, left);
        sums[tile][1] = add_dot2(sums[tile][1], both, right);
        keep_in_register(sums[tile][0]);
        keep_in_register(sums[tile][1]);
      }
      weights += weights_a_pair;
    } while (++pair < pairs);
    FACEKIT_UNROLL
    for (int tile = 0; tile < kTiles; ++tile) {
      FACEKIT_UNROLL
      for (int v = 0; v < kVectors; ++v) products[place][tile][v] = U32(sums[tile][v]);
    }
  }
}

// Unsigned, since a partial sum may wrap where the whole does not.
FACEKIT_INLINE void transform_outputs(const Convolution& c, const Products& products, int tile,
                                      int channel, I32 (&sums)[4][kVectors]) {
  FACEKIT_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    U32 rows[2][4];
    FACEKIT_UNROLL
    for (int x = 0; x < 4; ++x) {
      const U32 second = products[4 + x][tile][v], third = products[8 + x][tile][v];
      rows[0][x] = products[x][tile][v] + second + third;
      rows[1][x] = second - third - products[12 + x][tile][v];
    }
    const I32 bias = load<I32>(c.bias + channel + v * kLanes);
    FACEKIT_UNROLL
    for (int y = 0; y < 2; ++y) {
      sums[2 * y][v] = (I32(rows[y][0] + rows[y][1] + rows[y][2]) >> 2) + bias;
      sums[2 * y + 1][v] = (I32(rows[y][1] - rows[y][2] - rows[y][3]) >> 2) + bias;
    }
  }
}

}  // namespace

void convolve_by_winograd(const Convolution& arguments) {
  const Convolution c = arguments;  // a copy, which byte stores cannot alias
  const std::ptrdiff_t offsets[4] = {0, c.channels, c.output_row_values,
                                     c.output_row_values + c.channels};
  Inputs inputs;
  Products products;
  for (TileCursor cursor(c); !cursor.has_ended();) {
    Tile tiles[kTiles];
    for (int index = 0; index < kTiles; ++index)
      transform_inputs(c, tiles[index] = cursor.next(), index, inputs);
    for (int channel = 0; channel < c.channels; channel += kVectors * kLanes) {
      multiply(arguments, inputs, channel, products);
      for (int index = 0; index < kTiles; ++index) {
        I32 sums[4][kVectors];
        transform_outputs(c, products, index, channel, sums);
        finish_tile(c, offsets, tiles[index].output_offset, channel, sums);
      }
    }
  }
}

}  // namespace facekit::FACEKIT_LEVEL

#endif
