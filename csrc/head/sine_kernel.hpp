#pragma once

#include "simd/dispatch.hpp"

namespace facekit {

constexpr int kSineBlock = 8;

// Each angle's sine and cosine, in pairs. Both arrays are padded to a multiple of kSineBlock
// angles.
FACEKIT_DECLARE_KERNEL(void sines_and_cosines(const double* angles, int count, double* pairs))

}  // namespace facekit
