#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace facekit {

constexpr int kOutputMultiple = 64;

// sums[o] is the dot product of the inputs and output o's weights.
FACEKIT_DECLARE_KERNEL(void multiply_bytes(const std::uint8_t* inputs, int input_count,
                                           const std::int8_t* weights, int outputs,
                                           std::int32_t* sums))

}  // namespace facekit
