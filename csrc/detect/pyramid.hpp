#pragma once

#include <vector>

#include "facekit/detector.hpp"

namespace facekit {

// The sizes of face that a network sees, and what it may cost.
struct PyramidSpec {
  float reliable_face_px;  // min_face_px is brought to this size
  float default_area_px;  // of the first level, when no min_face_px is given
  float least_side_px;  // a picture whose longer side is shorter is enlarged to this
  float last_side_px;  // a level no longer than this needs no coarser one
  float step;  // from one level to the next
};

using Level = Size;

double first_scale(int width, int height, const DetectOptions& options, const PyramidSpec& spec);

Level scaled_level(const ImageView& image, double scale);

// Throws std::invalid_argument if min_face_px asks for too large a level.
Level first_level(const ImageView& image, const DetectOptions& options, const PyramidSpec& spec);

// Finest first.
std::vector<Level> plan_pyramid(const ImageView& image, const DetectOptions& options,
                                const PyramidSpec& spec);

// A box about a centre on some level, in the pixels of the picture.
Box box_in_image(float centre_x, float centre_y, float w, float h, const Level& level,
                 const ImageView& image);

}  // namespace facekit
