// What the learned steps see of a face, and the linear maps that read it.
#pragma once

#include <string>

#include "model/byte_matrix.hpp"
#include "shape/patch.hpp"

namespace facekit {

struct PointFeatures {
  // Each point's SIFT descriptor; then its offset from the mean shape; then zeros, to a multiple
  // of 4.
  std::vector<std::uint8_t> bytes;
  Similarity from_mean;  // to the patch
};

// In a frame where the face is upright and its root mean square radius is `radius_px`.
PointFeatures point_features(const FacePatch& patch, std::span<const Point> points,
                             std::span<const Point> mean_shape, float radius_px);

class FeatureMapping {
 public:
  // Reads NAME.weights, .scales, .biases and .radius.
  FeatureMapping(const ModelFile& file, const std::string& name, int points);

  float radius_px() const { return radius_px_; }
  int outputs() const { return weights_.rows(); }
  std::vector<float> operator()(const PointFeatures& features) const;

 private:
  float radius_px_;
  ByteMatrix weights_;
  std::vector<float> scales_;
  std::vector<float> biases_;
};

}  // namespace facekit
