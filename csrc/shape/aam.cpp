#include <stdexcept>

#include "image/resample.hpp"
#include "shape/aam_model.hpp"

namespace facekit {
namespace {

const ModelFile& as_aam(const ModelFile& file) {
  file.expect("aam", 1);
  return file;
}

}  // namespace

AamModel::AamModel(const ModelFile& file) : appearance_(as_aam(file)) {
  const int points = std::ssize(appearance_.mean_shape());
  start_ = as_points(file.finite_array("start", {2 * points}).values);
  coarse_ = read_updates(file, "coarse");
  fine_ = read_updates(file, "fine");
  if (file.contains("axis_weights"))
    axis_weights_ = file.finite_array("axis_weights", {points, 3}).values;
}

std::vector<AamModel::Update> AamModel::read_updates(const ModelFile& file,
                                                     const std::string& name) const {
  std::vector<Update> updates;
  for (std::string part;
       file.contains((part = name + std::to_string(updates.size())) + ".basis");) {
    const FeatureMapping parameters(file, part, point_count());
    updates.push_back(
        {parameters,
         file.finite_array(part + ".basis", {parameters.outputs(), 2 * point_count()}).values});
  }
  return updates;
}

Points AamModel::updated(const FacePatch& patch, Points points,
                         std::span<const Update> updates) const {
  for (const Update& update : updates) {
    const auto features =
        point_features(patch, points, appearance_.mean_shape(), update.parameters.radius_px());
    std::vector<float> moves(2 * points.size());
    for (auto along = update.basis.begin(); const float parameter : update.parameters(features)) {
      for (float& move : moves) move += parameter * *along++;
    }
    for (auto move = moves.begin(); Point& point : points) {
      point =
          Similarity{features.from_mean.a, features.from_mean.b, point}(Point{move[0], move[1]});
      move += 2;
    }
  }
  return points;
}

Points AamModel::search(const FacePatch& patch) const {
  return refine(patch, updated(patch, start_, coarse_));
}

Points AamModel::refine(const FacePatch& patch, Points points) const {
  return updated(patch, std::move(points), fine_);
}

std::optional<HeadAxes> AamModel::head_axes(std::span<const Point> points) const {
  if (axis_weights_.empty()) return {};
  const Similarity placing = aligning(appearance_.mean_shape(), points);
  const float size = std::hypot(placing.a, placing.b) + 1e-20f;
  HeadAxes axes{};
  for (auto weight = axis_weights_.begin(); const auto [x, y] : points) {
    for (Point& axis : axes) {
      axis.x += *weight * (x - placing.shift.x) / size;
      axis.y += *weight++ * (y - placing.shift.y) / size;
    }
  }
  return axes;
}

Aam::Aam(const std::filesystem::path& file) : model_(std::make_shared<AamModel>(ModelFile(file))) {}

AamFit Aam::fit(const ImageView& image, const Box& face, std::span<const Point> start) const {
  validate(image);
  const auto is_finite = [](Point point) { return std::isfinite(point.x + point.y); };
  if (!start.empty() &&
      (std::ssize(start) != model_->point_count() || !std::ranges::all_of(start, is_finite))) {
    throw std::invalid_argument("expected " + std::to_string(model_->point_count()) +
                                " finite points to start from");
  }
  const FacePatch patch(image, face);
  const Points points = start.empty() ? model_->search(patch)
                                      : model_->refine(patch, patch.to_image.inverse()(start));
  const AppearanceModel& appearance = model_->appearance();
  return {patch.to_image(points), appearance.shape_parameters(points),
          appearance.texture_parameters(patch, points)};
}

std::vector<std::uint8_t> Aam::draw(std::span<const float> shape, std::span<const float> texture,
                                    int side) const {
  return model_->appearance().drawn(shape, texture, side).pixels;
}

}  // namespace facekit
