#pragma once

#include <cstdint>

#include "facekit/image.hpp"
#include "simd/aligned.hpp"

namespace facekit {

// (pictures, rows, columns, channels) bytes. Each picture has a border of zeros, one pixel wide.
class FeatureMap {
 public:
  // Zeroes the borders, and leaves the insides as they come.
  void reshape(int pictures, Size size, int channels);

  int pictures() const { return pictures_; }
  Size size() const { return size_; }
  int channels() const { return channels_; }
  std::ptrdiff_t row_bytes() const { return std::ptrdiff_t{size_.width + 2} * channels_; }
  std::ptrdiff_t picture_bytes() const { return row_bytes() * (size_.height + 2); }
  std::size_t capacity() const { return bytes_.size(); }

  std::uint8_t* at(int picture, int x, int y) {
    return bytes_.data() + picture * picture_bytes() + (y + 1) * row_bytes() + (x + 1) * channels_;
  }

 private:
  int pictures_ = 0;
  int bordered_pictures_ = 0;  // those whose borders are known to be zero, in this shape
  Size size_;
  int channels_ = 0;
  AlignedVector<std::uint8_t> bytes_;
};

}  // namespace facekit
