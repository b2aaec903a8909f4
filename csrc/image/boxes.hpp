#pragma once

#include <algorithm>
#include <cmath>

#include "facekit/image.hpp"

namespace facekit {

inline float centre_x(const Box& box) { return box.x + box.w / 2; }
inline float centre_y(const Box& box) { return box.y + box.h / 2; }
inline float area(const Box& box) { return box.w * box.h; }

inline float size_of(const Box& box) { return std::sqrt(area(box)); }
inline float longer_side(const Box& box) { return std::max(box.w, box.h); }

inline Box grown(const Box& box, float margin) {
  return {box.x - margin, box.y - margin, box.w + 2 * margin, box.h + 2 * margin};
}

// The square about the box's centre whose side is `sizes` times the box's size.
inline Box square_about(const Box& box, float sizes) {
  const float side = sizes * size_of(box);
  return {box.x + (box.w - side) / 2, box.y + (box.h - side) / 2, side, side};
}

inline float shared_area(const Box& a, const Box& b) {
  const float w = std::min(a.x + a.w, b.x + b.w) - std::max(a.x, b.x);
  const float h = std::min(a.y + a.h, b.y + b.h) - std::max(a.y, b.y);
  return std::max(w, 0.f) * std::max(h, 0.f);
}

inline float share_of_smaller(const Box& a, const Box& b) {
  return shared_area(a, b) / std::min(area(a), area(b));
}

// Eighths of a pixel add and print exactly, so x + w never passes the border by a rounding.
inline Box cut_to(const Box& box, const ImageView& image) {
  const auto snapped = [](float at, int size) {
    return std::round(std::clamp<float>(at, 0, size) * 8) / 8;
  };
  const float left = snapped(box.x, image.width);
  const float top = snapped(box.y, image.height);
  return {left, top, snapped(box.x + box.w, image.width) - left,
          snapped(box.y + box.h, image.height) - top};
}

class MeanBox {
 public:
  void add(const Box& box, float weight) {
    sum_ = {sum_.x + weight * box.x, sum_.y + weight * box.y, sum_.w + weight * box.w,
            sum_.h + weight * box.h};
    weight_ += weight;
  }
  float weight() const { return weight_; }
  Box mean() const {
    return {sum_.x / weight_, sum_.y / weight_, sum_.w / weight_, sum_.h / weight_};
  }

 private:
  Box sum_;
  float weight_ = 0;
};

}  // namespace facekit
