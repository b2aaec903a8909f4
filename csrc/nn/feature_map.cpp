#include "nn/feature_map.hpp"

#include <cstring>

namespace facekit {

void FeatureMap::reshape(int pictures, Size size, int channels) {
  if (size != size_ || channels != channels_) bordered_pictures_ = 0;
  pictures_ = pictures;
  size_ = size;
  channels_ = channels;
  if (const std::size_t bytes = pictures * picture_bytes(); bytes_.size() < bytes) {
    bordered_pictures_ = 0;
    bytes_ = AlignedVector<std::uint8_t>(bytes);
  }
  for (; bordered_pictures_ < pictures; ++bordered_pictures_) {
    const int picture = bordered_pictures_;
    std::memset(at(picture, -1, -1), 0, row_bytes() + channels);
    // The end of one row, and the start of the next.
    for (int y = 0; y < size.height; ++y) std::memset(at(picture, size.width, y), 0, 2 * channels);
    std::memset(at(picture, -1, size.height), 0, row_bytes());
  }
}

}  // namespace facekit
