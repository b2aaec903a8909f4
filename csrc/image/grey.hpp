// Grey pictures, with the roundings of OpenCV's cvtColor and INTER_LINEAR_EXACT.
#pragma once

#include <vector>

#include "facekit/image.hpp"

namespace facekit {

struct GreyImage {
  std::vector<std::uint8_t> pixels;
  int width = 0;
  int height = 0;

  GreyImage() = default;
  explicit GreyImage(Size size)
      : pixels(std::size_t{1} * size.width * size.height), width(size.width), height(size.height) {}

  std::uint8_t* row(int y) { return pixels.data() + std::ptrdiff_t{y} * width; }
  ImageView view() const { return {pixels.data(), width, height, width, PixelFormat::grey}; }
};

// Throws std::invalid_argument unless the view holds a grey picture.
void require_grey(const ImageView& image);

GreyImage copied(const ImageView& grey);

// Averaged two by two; an odd row or column is dropped.
GreyImage halved(const ImageView& grey);

// The image itself if it is grey, or else its conversion, held in `storage`.
ImageView as_grey(const ImageView& image, GreyImage& storage);

// A region, resampled to this size.
GreyImage grey_crop(const ImageView& image, const Box& region, Size size);

// The whole image at another size, held in `storage` unless it is the image itself.
ImageView as_grey(const ImageView& image, Size size, GreyImage& storage);

// Bilinear at any ratio, so it aliases as OpenCV's pyramids do.
class LinearResize {
 public:
  // Bytes after each row of the output that write_rows() may overwrite.
  static constexpr int kOverrun = 16;

  LinearResize(const ImageView& grey, Size size);

  void write_rows(int first, int count, std::uint8_t* output, std::ptrdiff_t row_bytes) const;

 private:
  ImageView source_;
  Size size_;
  std::vector<std::int32_t> left_columns_;
  std::vector<std::int32_t> right_weights_;
  std::vector<std::int32_t> block_offsets_;  // these two are empty where it more than halves
  std::vector<std::uint32_t> shuffles_;
};

}  // namespace facekit
