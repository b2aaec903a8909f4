#include "shape/point_features.hpp"

#include "runtime/rounding.hpp"
#include "shape/sift.hpp"

namespace facekit {
namespace {

constexpr float kDescriptorPx = 16;
constexpr float kSpareShare = 0.08f;  // of the mean shape's size, on each side, for other shapes
constexpr float kOffsetSteps = 250;  // for each radius

int feature_count(int points) { return rounded_up((kSiftLength + 2) * points, 4); }

}  // namespace

PointFeatures point_features(const FacePatch& patch, std::span<const Point> points,
                             std::span<const Point> mean_shape, float radius_px) {
  static const SiftWindow window(kDescriptorPx);
  const Box extent = bounding_box(mean_shape);
  const float margin = window.reach() + 1 + kSpareShare * radius_px * std::max(extent.w, extent.h);
  const Similarity to_frame{
      radius_px, 0, {margin - radius_px * extent.x, margin - radius_px * extent.y}};
  const Size size{static_cast<int>(radius_px * extent.w + 2 * margin),
                  static_cast<int>(radius_px * extent.h + 2 * margin)};
  const Points framed_mean = to_frame(mean_shape);
  const Similarity frame_to_patch = aligning(framed_mean, points);
  const Points framed = frame_to_patch.inverse()(points);

  std::vector<float> values(points.size() * kSiftLength);
  window.describe(patch.warped(frame_to_patch, size).view(), framed, values.data());
  PointFeatures features{std::vector<std::uint8_t>(feature_count(points.size())),
                         aligning(mean_shape, points)};
  auto byte = std::ranges::transform(values, features.bytes.begin(), [](float v) {
                return static_cast<int>(v + 0.5f);
              }).out;
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (const float offset : {framed[i].x - framed_mean[i].x, framed[i].y - framed_mean[i].y}) {
      *byte++ = std::fmin(std::fmax(128.5f + offset * kOffsetSteps / radius_px, 0.f), 255);
    }
  }
  return features;
}

FeatureMapping::FeatureMapping(const ModelFile& file, const std::string& name, int points)
    : radius_px_(file.finite_array(name + ".radius", {1}).values[0]),
      weights_(small_weights(file, name + ".weights", {0, feature_count(points)})),
      scales_(file.finite_array(name + ".scales", {outputs()}).values),
      biases_(file.finite_array(name + ".biases", {outputs()}).values) {
  file.require(2 <= radius_px_ && radius_px_ <= 100, name + " has an unusable radius");
}

std::vector<float> FeatureMapping::operator()(const PointFeatures& features) const {
  const auto sums = weights_.times(features.bytes.data());
  std::vector<float> values = biases_;
  for (int output = 0; output < outputs(); ++output)
    values[output] += scales_[output] * sums[output];
  return values;
}

}  // namespace facekit
