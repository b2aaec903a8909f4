#include "detect/pyramid.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace facekit {
namespace {

// The longer side over the shorter.
constexpr double kUsualPhoto = 4.0 / 3, kLongestPhoto = 2;

constexpr double kThoroughGain = 1.6, kLeastThoroughScale = 0.5;

}  // namespace

double first_scale(int width, int height, const DetectOptions& options, const PyramidSpec& spec) {
  if (options.min_face_px) return spec.reliable_face_px / *options.min_face_px;
  const double shorter = std::min(width, height), longer = std::max(width, height);
  // A panorama is searched as finely as a photo of its height.
  const double area = shorter * (longer > kLongestPhoto * shorter ? kUsualPhoto * shorter : longer);
  double scale = std::sqrt(spec.default_area_px / area);
  if (options.thorough) scale = std::max(kThoroughGain * scale, kLeastThoroughScale);
  return std::max<double>(std::min(scale, 1.0), spec.least_side_px / static_cast<float>(longer));
}

void validate(const DetectOptions& options) {
  if (options.min_face_px &&
      !(*options.min_face_px >= kLeastMinFacePx && std::isfinite(*options.min_face_px))) {
    throw std::invalid_argument("min_face must be 4 pixels or more");
  }
  if (options.min_score && !(*options.min_score >= 0 && *options.min_score <= 1)) {
    throw std::invalid_argument("min_score must be from 0 to 1");
  }
}

Level scaled_level(const ImageView& image, double scale) {
  const auto side = [&](int px) { return std::max(static_cast<int>(px * scale + 0.5), 1); };
  return {side(image.width), side(image.height)};
}

Level first_level(const ImageView& image, const DetectOptions& options, const PyramidSpec& spec) {
  constexpr double kLargestLevelPx = 128e6;
  const double largest_scale = std::sqrt(kLargestLevelPx / image.width / image.height);
  const double scale = first_scale(image.width, image.height, options, spec);
  if (scale > largest_scale) {
    const int least = static_cast<int>(spec.reliable_face_px / largest_scale) + 1;
    throw std::invalid_argument("a picture of this size needs a min_face of " +
                                std::to_string(least) + " or more");
  }
  return scaled_level(image, scale);
}

std::vector<Level> plan_pyramid(const ImageView& image, const DetectOptions& options,
                                const PyramidSpec& spec) {
  std::vector<Level> levels{first_level(image, options, spec)};
  double scale = first_scale(image.width, image.height, options, spec);
  while (std::max(levels.back().width, levels.back().height) > spec.last_side_px) {
    levels.push_back(scaled_level(image, scale /= spec.step));
  }
  return levels;
}

Box box_in_image(float centre_x, float centre_y, float w, float h, const Level& level,
                 const ImageView& image) {
  const float scale_x = static_cast<float>(image.width) / level.width;
  const float scale_y = static_cast<float>(image.height) / level.height;
  return {(centre_x - w / 2) * scale_x, (centre_y - h / 2) * scale_y, w * scale_x, h * scale_y};
}

}  // namespace facekit
