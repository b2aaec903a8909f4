#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/dispatch.hpp"

namespace facekit {

constexpr int kRowleySide = 20;
constexpr int kRowleyPixels = kRowleySide * kRowleySide;
constexpr int kUnitsPerField = 3;
constexpr int kWindowBlock = 64;  // windows are scored in whole blocks of at most this many

// Four pixels side by side, and what each unit of a field weighs them with.
struct QuadWeights {
  std::int32_t quad;
  std::int8_t weights[kUnitsPerField][4];
};

struct Field {
  int quads;
  float scales[kUnitsPerField];
  float biases[kUnitsPerField];
  float output_weights[kUnitsPerField];
};

struct NetworkProgram {
  const Field* fields;
  int field_count;
  const QuadWeights* quads;  // of each field in turn
  float output_bias;
};

// Window i has its top left at pixels + i, and its logit from network n goes to
// logits[n * count + i]; a flat window's is minus infinity. `count` is whole blocks.
FACEKIT_DECLARE_KERNEL(void score_windows(const std::uint8_t* pixels, std::ptrdiff_t row_bytes,
                                          int count, const NetworkProgram* networks,
                                          int network_count, float* logits))

// What the networks see of separate windows of kRowleyPixels bytes each.
FACEKIT_DECLARE_KERNEL(void equalise_windows(const std::uint8_t* windows, std::ptrdiff_t count,
                                             std::uint8_t* equalised))

}  // namespace facekit
