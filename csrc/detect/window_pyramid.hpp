#pragma once

#include <algorithm>

#include "detect/pyramid.hpp"
#include "image/grey.hpp"
#include "image/resample.hpp"

namespace facekit {

// The grey levels that a classifier of one window size slides over.
class WindowPyramid {
 public:
  WindowPyramid(Size window, float step) : window_(window) {
    const float side = std::max(window.width, window.height);
    spec_ = {.reliable_face_px = side,
             .default_area_px = 640 * 480,
             .least_side_px = 0,
             .last_side_px = side,
             .step = step};
  }

  double finest_scale(int width, int height, const DetectOptions& options) const {
    return first_scale(width, height, options, spec_);
  }

  ImageView finest_level(const ImageView& image, const DetectOptions& options,
                         GreyImage& storage) const {
    validate(image);
    validate(options);
    return as_grey(image, first_level(image, options, spec_), storage);
  }

  // Calls visit(grey) on each level that holds the window, finest first.
  template <class Visit>
  void for_each_level(const ImageView& image, const DetectOptions& options, Visit visit) const {
    GreyImage finest_storage, storage;
    const ImageView finest = finest_level(image, options, finest_storage);
    for (const Level& level : plan_pyramid(image, options, spec_)) {
      if (level.width < window_.width || level.height < window_.height) break;
      visit(as_grey(finest, level, storage));
    }
  }

  // Of the window whose top left is (x, y) on a level.
  Box box(int x, int y, const ImageView& level, const ImageView& image) const {
    const float w = window_.width, h = window_.height;
    return box_in_image(x + w / 2, y + h / 2, w, h, {level.width, level.height}, image);
  }

 private:
  Size window_;
  PyramidSpec spec_;
};

}  // namespace facekit
