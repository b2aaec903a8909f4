#pragma once

#include <optional>

#include "facekit/aam.hpp"
#include "shape/appearance.hpp"
#include "shape/point_features.hpp"
#include "shape/pose.hpp"

namespace facekit {

// An appearance model, and the updates that fit it: learned by cascaded regression from SIFT at the
// points (after Xiong and De la Torre, 2013). Points are in the pixels of a FacePatch.
class AamModel {
 public:
  explicit AamModel(const ModelFile& file);

  const AppearanceModel& appearance() const { return appearance_; }
  int point_count() const { return static_cast<int>(start_.size()); }

  Points search(const FacePatch& patch) const;
  Points refine(const FacePatch& patch, Points points) const;

  // From its 3D face, if it has one.
  std::optional<HeadAxes> head_axes(std::span<const Point> points) const;

 private:
  struct Update {
    FeatureMapping parameters;
    std::vector<float> basis;  // (parameters, coordinates), in the mean shape's frame
  };

  std::vector<Update> read_updates(const ModelFile& file, const std::string& name) const;
  Points updated(const FacePatch& patch, Points points, std::span<const Update> updates) const;

  AppearanceModel appearance_;
  Points start_;
  std::vector<Update> coarse_;
  std::vector<Update> fine_;
  std::vector<float> axis_weights_;
};

}  // namespace facekit
