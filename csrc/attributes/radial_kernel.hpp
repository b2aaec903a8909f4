#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace facekit {

constexpr int kRadialBlock = 16;

// The sum of coefficients[i] * exp(-gamma * (own + offsets[i] - 2 * products[i])), over a multiple
// of kRadialBlock terms.
FACEKIT_DECLARE_KERNEL(float radial_sum(const std::int32_t* products, const std::int32_t* offsets,
                                        std::int32_t own, float gamma, const float* coefficients,
                                        int count))

}  // namespace facekit
