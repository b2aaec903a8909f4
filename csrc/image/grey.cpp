#include "image/grey.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "image/grey_kernel.hpp"
#include "image/resample.hpp"

namespace facekit {
namespace {

struct Tap {
  int first;
  int second_weight;  // of 256
};

Tap tap_for(int position, int source_length, int length) {
  const double step = 1 / (static_cast<double>(length) / source_length);
  const double centre = step * (position + 0.5) - 0.5;
  if (centre < 0) return {0, 0};
  const int first = static_cast<int>(centre);
  if (first >= source_length - 1) return {source_length - 1, 0};
  return {first, static_cast<int>(std::lrint((centre - first) * 256))};
}

GreyImage converted(const ImageView& image) {
  GreyImage grey({image.width, image.height});
  const auto convert_row = FACEKIT_DISPATCH(convert_to_grey);
  for (int y = 0; y < image.height; ++y) {
    convert_row(image.pixels + y * image.row_bytes, image.format, image.width, grey.row(y));
  }
  return grey;
}

}  // namespace

void require_grey(const ImageView& image) {
  validate(image);
  if (image.format != PixelFormat::grey) {
    throw std::invalid_argument("this takes grey pictures; convert colour ones first");
  }
}

GreyImage copied(const ImageView& grey) {
  GreyImage copy({grey.width, grey.height});
  for (int y = 0; y < grey.height; ++y)
    std::copy_n(grey.pixels + y * grey.row_bytes, grey.width, copy.row(y));
  return copy;
}

GreyImage halved(const ImageView& grey) {
  GreyImage half({grey.width / 2, grey.height / 2});
  const auto halve = FACEKIT_DISPATCH(halve_row);
  for (int y = 0; y < half.height; ++y) {
    const std::uint8_t* upper = grey.pixels + 2 * y * grey.row_bytes;
    halve(upper, upper + grey.row_bytes, half.width, half.row(y));
  }
  return half;
}

GreyImage grey_crop(const ImageView& image, const Box& region, Size size) {
  RgbxImage colour;
  const RgbxView resized = colour.reshape(size);
  resample(image, region, resized);
  return converted(resized.readable());
}

ImageView as_grey(const ImageView& image, GreyImage& storage) {
  return as_grey(image, {image.width, image.height}, storage);
}

ImageView as_grey(const ImageView& image, Size size, GreyImage& storage) {
  const bool same_size = size == Size{image.width, image.height};
  if (same_size && image.format == PixelFormat::grey) return image;
  const bool is_packed = image.format != PixelFormat::yuv420;
  storage = same_size && is_packed ? converted(image) : grey_crop(image, bounds(image), size);
  return storage.view();
}

LinearResize::LinearResize(const ImageView& grey, Size size)
    : source_(grey),
      size_(size),
      left_columns_(size.width + kOverrun),
      right_weights_(size.width + kOverrun) {
  for (int x = 0; x < size.width; ++x) {
    const Tap tap = tap_for(x, grey.width, size.width);
    left_columns_[x] = tap.first;
    right_weights_[x] = tap.second_weight;
  }
  if (grey.width >= 2 * size.width) return;
  for (int x = 0; x < std::ssize(left_columns_); ++x) {
    const int offset = 2 * left_columns_[x];
    if (x % 4 == 0) block_offsets_.push_back(offset);
    shuffles_.push_back(0x03020100 + 0x01010101 * std::max(offset - block_offsets_.back(), 0));
  }
}

// OpenCV goes across and then down, but rounds only at the end, so the order is free.
void LinearResize::write_rows(int first, int count, std::uint8_t* output,
                              std::ptrdiff_t row_bytes) const {
  const auto blend_down = FACEKIT_DISPATCH(blend_rows);
  const auto blend_across = FACEKIT_DISPATCH(blend_columns);
  std::vector<std::uint16_t> blended(source_.width + kOverrun);
  const ColumnTaps taps{left_columns_.data(), right_weights_.data(), block_offsets_.data(),
                        shuffles_.empty() ? nullptr : shuffles_.data()};
  for (int y = first; y < first + count; ++y, output += row_bytes) {
    const Tap tap = tap_for(y, source_.height, size_.height);
    const std::uint8_t* upper = source_.pixels + tap.first * source_.row_bytes;
    const std::uint8_t* lower = tap.second_weight ? upper + source_.row_bytes : upper;
    blend_down(upper, lower, tap.second_weight, source_.width, blended.data());
    blend_across(blended.data(), taps, size_.width, output);
  }
}

}  // namespace facekit
