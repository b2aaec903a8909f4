#include "image/resample.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "image/resample_kernel.hpp"

namespace facekit {
namespace {

// Which source pixels each output pixel covers along one axis, and by how much.
class Footprints {
 public:
  struct Span {
    int first = 0;
    int count = 0;  // 0 outside the image
    double low = 0;
    double high = 0;
  };

  Footprints(double start, double length, int outputs, int source_size)
      : start_(start), step_(length / outputs), source_size_(source_size) {}

  Span operator[](int output) const {
    const double centre = start_ + (output + 0.5) * step_;
    if (!(centre >= 0 && centre < source_size_)) return {};
    // A footprint never narrower than a pixel makes enlarging bilinear.
    const double reach = std::max(step_, 1.0) / 2;
    const double low = std::max(centre - reach, 0.0);
    const double high = std::min<double>(centre + reach, source_size_);
    const int first = static_cast<int>(low);
    return {first, static_cast<int>(high - 1e-6) + 1 - first, low, high};
  }

  // Rounding the running total keeps the sum of a span's weights exact.
  template <class Visit>
  static void for_each_weight(const Span& span, int bits, Visit visit) {
    const double scale = (1 << bits) / (span.high - span.low);
    int given = 0;
    for (int tap = 0; tap < span.count; ++tap) {
      const double covered = std::min<double>(span.first + tap + 1, span.high) - span.low;
      const int total = static_cast<int>(covered * scale + 0.5);
      visit(tap, total - given);
      given = total;
    }
  }

 private:
  double start_;
  double step_;
  int source_size_;
};

struct Scratch {
  std::vector<Footprints::Span> spans;
  std::vector<std::int32_t> first_bytes;
  std::vector<std::uint8_t> column_weights;
  std::vector<std::uint16_t> row_weights;
  std::vector<std::uint8_t> row;
};

// The second pass, and the source columns that the first must give it.
struct ColumnPlan {
  ColumnBlend blend;
  int left;
  int right;
};

ColumnPlan plan_columns(const ImageView& image, const Box& region, int width, Scratch& scratch) {
  const Footprints columns(region.x, region.w, width, image.width);
  int left = image.width, right = 0, quads = 1;
  scratch.spans.resize(width);
  for (int x = 0; x < width; ++x) {
    const auto& span = scratch.spans[x] = columns[x];
    if (span.count == 0) continue;
    left = std::min(left, span.first);
    right = std::max(right, span.first + span.count);
    quads = std::max(quads, (span.count + 3) / 4);
  }
  left = std::min(left, right);

  const int pixel_bytes = bytes_per_pixel(image.format);
  const std::size_t padded_width = (width + kColumnGroup - 1) & -kColumnGroup;
  scratch.first_bytes.assign(padded_width, 0);
  scratch.column_weights.assign(quads * padded_width * 16, 0);
  scratch.row.resize(static_cast<std::size_t>(right - left + 4 * quads) * pixel_bytes + 16);
  for (int x = 0; x < width; ++x) {
    const auto& span = scratch.spans[x];
    if (span.count == 0) continue;
    scratch.first_bytes[x] = (span.first - left) * pixel_bytes;
    Footprints::for_each_weight(span, kColumnWeightBits, [&](int tap, int weight) {
      std::uint8_t* block = &scratch.column_weights[(tap / 4 * padded_width + x) * 16 + tap % 4];
      block[0] = block[4] = block[8] = static_cast<std::uint8_t>(weight);
    });
  }

  const int green = image.format == PixelFormat::grey ? 0 : 1;
  const bool blue_first = image.format == PixelFormat::bgr || image.format == PixelFormat::bgra;
  const int red = blue_first ? 2 : 0;
  return {{scratch.row.data(),
           pixel_bytes,
           {red, green, 2 * green - red},
           quads,
           width,
           scratch.first_bytes.data(),
           scratch.column_weights.data(),
           nullptr},
          left,
          right};
}

}  // namespace

void validate(const ImageView& image) {
  constexpr int kLongestSidePx = 1 << 20;
  constexpr std::ptrdiff_t kLongestStride = 1 << 30;
  if (image.width < 1 || image.height < 1 || std::max(image.width, image.height) > kLongestSidePx) {
    throw std::invalid_argument("a picture's sides must be 1 to " + std::to_string(kLongestSidePx) +
                                " pixels, got " + std::to_string(image.width) + " x " +
                                std::to_string(image.height));
  }
  if (!image.pixels) throw std::invalid_argument("the picture's pixel pointer is null");
  if (image.format < PixelFormat::grey || image.format > PixelFormat::bgra)
    throw std::invalid_argument("the picture's pixel format is not one of the five");
  if (image.row_bytes < -kLongestStride || image.row_bytes > kLongestStride)
    throw std::invalid_argument("the picture's row stride is more than a gigabyte");
  if (image.height > 1 && std::abs(image.row_bytes) < image.width * bytes_per_pixel(image.format)) {
    throw std::invalid_argument("the picture's row stride is shorter than a row of pixels");
  }
}

void validate(const Box& box) {
  if (!(std::abs(box.x) + std::abs(box.y) + box.w + box.h < 1e7f && box.w >= 0 && box.h >= 0))
    throw std::invalid_argument("a face's box must be finite, and not negative in size");
}

void resample(const ImageView& image, const Box& region, const RgbxView& output) {
  thread_local Scratch thread_scratch;
  Scratch& scratch = thread_scratch;
  auto [columns, left, right] = plan_columns(image, region, output.width, scratch);
  const Footprints rows(region.y, region.h, output.height, image.height);
  const auto blend_rows = FACEKIT_DISPATCH(blend_rows);
  const auto blend_columns = FACEKIT_DISPATCH(blend_columns);

  for (int y = 0; y < output.height; ++y) {
    columns.output = output.pixels + y * output.row_bytes;
    const auto span = rows[y];
    if (span.count == 0) {
      std::memset(columns.output, 0, static_cast<std::size_t>(output.width) * kRgbxBytes);
      continue;
    }
    scratch.row_weights.resize(span.count);
    Footprints::for_each_weight(span, kRowWeightBits, [&](int tap, int weight) {
      scratch.row_weights[tap] = static_cast<std::uint16_t>(weight);
    });
    blend_rows({image.pixels + span.first * image.row_bytes + left * columns.pixel_bytes,
                image.row_bytes, scratch.row_weights.data(), span.count,
                (right - left) * columns.pixel_bytes, scratch.row.data()});
    blend_columns(columns);
  }
}

void split_planes(const std::uint8_t* rgbx, std::size_t count, float* red, float* green,
                  float* blue) {
  for (std::size_t i = 0; i < count; ++i) {
    std::int32_t pixel;
    std::memcpy(&pixel, rgbx + i * kRgbxBytes, sizeof pixel);
    red[i] = static_cast<float>(pixel & 255);
    green[i] = static_cast<float>(pixel >> 8 & 255);
    blue[i] = static_cast<float>(pixel >> 16 & 255);
  }
}

}  // namespace facekit
