// The shape and texture models of an AAM (Cootes, Edwards and Taylor, 2001).
#pragma once

#include <array>
#include <string>

#include "model/model_file.hpp"
#include "shape/patch.hpp"

namespace facekit {

// Principal components. Parameters count standard deviations.
class LinearModel {
 public:
  LinearModel(const ModelFile& file, const std::string& name);

  int modes() const { return static_cast<int>(deviations_.size()); }
  const std::vector<float>& mean() const { return mean_; }

  std::vector<float> parameters(std::span<const float> values) const;
  std::vector<float> values(std::span<const float> parameters) const;

 private:
  std::vector<float> mean_;
  std::vector<float> basis_;  // (values, modes)
  std::vector<float> deviations_;
};

using Triangle = std::array<int, 3>;

// A piecewise-affine warp to the mean shape, which fills a square of kSide pixels.
class TextureWarp {
 public:
  static constexpr int kSide = 64;

  TextureWarp(std::span<const Point> mean_shape, std::vector<Triangle> triangles);

  int texel_count() const { return static_cast<int>(texels_.size()); }

  // The pixels inside the mean shape, with a mean of 0 and a deviation of 1.
  std::vector<float> texture(const FacePatch& patch, std::span<const Point> points) const;

  // The other way, for a shape in the units of the mean.
  GreyImage drawn(std::span<const float> texture, std::span<const Point> shape, int side) const;

 private:
  struct Texel {
    int place;
    Triangle corners;
    std::array<float, 3> weights;
  };

  static std::vector<Texel> covered(std::span<const Point> points,
                                    std::span<const Triangle> triangles, int side);
  static Points places(std::span<const Texel> texels, std::span<const Point> points);

  std::vector<Triangle> triangles_;
  Box extent_;  // of the mean shape
  Points reference_;
  std::vector<Texel> texels_;
};

class AppearanceModel {
 public:
  explicit AppearanceModel(const ModelFile& file);

  // About the origin, with a root mean square radius of 1.
  const Points& mean_shape() const { return mean_shape_; }
  int parameter_count() const { return shape_.modes() + texture_.modes(); }

  std::vector<float> shape_parameters(std::span<const Point> points) const;
  std::vector<float> texture_parameters(const FacePatch& patch,
                                        std::span<const Point> points) const;
  GreyImage drawn(std::span<const float> shape, std::span<const float> texture, int side) const;

 private:
  LinearModel shape_;
  LinearModel texture_;
  Points mean_shape_;
  TextureWarp warp_;
};

}  // namespace facekit
