#pragma once

#include <array>

#include "facekit/image.hpp"

namespace facekit {

constexpr int kLumaSide = 36, kChromaSide = kLumaSide / 2;
constexpr int kLumaPixels = kLumaSide * kLumaSide, kChromaPixels = kChromaSide * kChromaSide;

// The luma, then the blue and the red difference, each about 128.
using AgePicture = std::array<std::uint8_t, kLumaPixels + 2 * kChromaPixels>;

// The face, scaled, converted in colour and aligned in brightness. Trained models depend on it.
AgePicture age_picture(const ImageView& image, const Box& face, float roll = 0);

}  // namespace facekit
