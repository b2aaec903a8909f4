#include "pipeline/observation.hpp"

#include "shape/aam_model.hpp"

namespace facekit {
namespace {

// Below this, SIFT has too few pixels to gain much.
constexpr float kLeastRefinedPx = 24;
// The points know a head's turn best, until half of them are hidden.
constexpr float kFrontalYaw = 30, kProfileYaw = 55;
constexpr float kPointsShareOfPose = 0.6f;
constexpr float kLargestLogit = 8;

bool is_refined(const Box& face, const GeometryModels& models) {
  return models.aam && face.w * face.h >= kLeastRefinedPx * kLeastRefinedPx;
}

void blend(std::span<Point> points, std::span<const Point> others, float share) {
  for (auto other = others.begin(); Point& point : points) {
    point = {point.x + share * (other->x - point.x), point.y + share * (other->y - point.y)};
    ++other;
  }
}

}  // namespace

bool needs_patch(const Box& face, const GeometryModels& models) {
  return models.action_units || is_refined(face, models);
}

std::vector<float> expression_logits(const Heads& heads) {
  std::vector<float> logits = heads.expression;
  const float smile = heads.attributes.smile;
  logits.push_back(std::isnan(smile) ? 0 : std::log(smile / (1 - smile)));
  for (float& logit : logits) logit = std::clamp(logit, -kLargestLogit, kLargestLogit);
  return logits;
}

void observe_geometry(Observation& seen, const GeometryModels& models) {
  const Box region = face_region(seen.found);
  const Similarity from_region{
      region.w, 0, {region.x + region.w / 2 - 0.5f, region.y + region.h / 2 - 0.5f}};
  Points points = from_region(as_points(seen.heads.landmarks));
  HeadAxes axes;
  std::ranges::copy(as_points(seen.heads.axes), axes.begin());

  const float frontal = std::clamp(
      (kProfileYaw - std::abs(pose_of(axes).yaw)) / (kProfileYaw - kFrontalYaw), 0.f, 1.f);
  if (is_refined(seen.found, models) && frontal > 0) {
    const AamModel& aam = models.aam->model();
    const Similarity& to_image = seen.patch->to_image;
    blend(points, to_image(aam.refine(*seen.patch, to_image.inverse()(points))), frontal);
    if (const auto of_points = aam.head_axes(points))
      blend(axes, *of_points, frontal * kPointsShareOfPose);
  }
  if (models.action_units) {
    seen.evidence = models.action_units->model().evidence(
        *seen.patch, seen.patch->to_image.inverse()(points), expression_logits(seen.heads));
  }
  seen.face.pose = pose_of(axes);
  seen.face.landmarks = from_crop({0, 0, 1.f * seen.reduction, 1.f * seen.reduction}, 1)(points);
}

}  // namespace facekit
