#pragma once

#include "image/grey.hpp"

namespace facekit {

// The numbers are stored in model files.
enum class Filter { grey = 0, sobel_x = 1, sobel_y = 2 };

// Without the outermost pixels, so two less each way. Sobel edges keep their sign, about 128.
GreyImage filtered(const ImageView& grey, Filter filter);

}  // namespace facekit
