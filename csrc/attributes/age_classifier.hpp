// The two halves of a one-against-all classifier. Each reads the arrays `name`.*.
#pragma once

#include "attributes/age_picture.hpp"
#include "model/byte_matrix.hpp"

namespace facekit {

constexpr int kAgeFeatures = 144;

// Each within +-kLargestWeight, and stored that much higher.
using AgeFeatures = std::array<std::uint8_t, kAgeFeatures>;

// Inner products of the picture's components with learned matrices, rounded and limited.
class AdaptiveFeatures {
 public:
  AdaptiveFeatures(const ModelFile& file, const std::string& name);

  AgeFeatures operator()(const AgePicture& picture) const;

 private:
  std::vector<ByteMatrix> components_;
  std::vector<float> scales_;
  std::vector<float> biases_;
  std::vector<std::int8_t> limits_;
};

// Features are whole numbers, so the distances to the support vectors are exact.
class RadialSvm {
 public:
  RadialSvm(const ModelFile& file, const std::string& name);

  // Above 0 for its class.
  float operator()(const AgeFeatures& features) const;

 private:
  RadialSvm(const ModelFile& file, const std::string& name, const Array<std::int8_t>& vectors);

  ByteMatrix vectors_;
  std::vector<std::int32_t> offsets_;  // the part of each squared distance that is the vector's own
  std::vector<float> coefficients_;
  float gamma_;
  float intercept_;
};

}  // namespace facekit
