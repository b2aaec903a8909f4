#include "shape/appearance.hpp"

#include <numeric>
#include <stdexcept>

namespace facekit {
namespace {

constexpr float kDrawnGrey = 128, kDrawnContrast = 45;
constexpr float kDrawnShare =
    0.8f;  // of the side that the mean shape fills, leaving room for others
constexpr int kMostPoints = 512;

Similarity filling(const Box& extent, int side, float share) {
  const float zoom = share * (side - 1) / std::max({extent.w, extent.h, 1e-6f}),
              middle = (side - 1) / 2.f;
  return {zoom,
          0,
          {middle - zoom * (extent.x + extent.w / 2), middle - zoom * (extent.y + extent.h / 2)}};
}

Points read_mean_shape(const ModelFile& file, const LinearModel& shape) {
  const Points points = as_points(shape.mean());
  file.require(3 <= points.size() && points.size() <= kMostPoints && shape.mean().size() % 2 == 0,
               "a shape must have 3 to 512 points");
  float squares = 0;
  for (const auto [x, y] : points) squares += x * x + y * y;
  file.require(std::abs(squares / points.size() - 1) < 0.01f, "the mean shape's radius is not 1");
  return points;
}

std::vector<Triangle> read_triangles(const ModelFile& file, int points) {
  const auto corners = file.array<std::int32_t>("triangles", {0, 3}).values;
  const auto [least, most] = std::ranges::minmax(corners);
  file.require(least >= 0 && most < points, "a triangle has a corner that is no point");
  std::vector<Triangle> triangles;
  for (auto at = corners.begin(); at != corners.end(); at += 3)
    triangles.push_back({at[0], at[1], at[2]});
  return triangles;
}

}  // namespace

LinearModel::LinearModel(const ModelFile& file, const std::string& name)
    : mean_(file.finite_array(name + ".mean", {0}).values),
      deviations_(file.finite_array(name + ".deviations", {0}).values) {
  basis_ = file.finite_array(name + ".basis", {static_cast<int>(mean_.size()), modes()}).values;
  file.require(std::ranges::min(deviations_) > 0, "a deviation is not positive");
}

std::vector<float> LinearModel::parameters(std::span<const float> values) const {
  std::vector<float> parameters(modes());
  for (std::size_t i = 0; i < mean_.size(); ++i) {
    const float offset = values[i] - mean_[i], *along = &basis_[i * modes()];
    for (float& parameter : parameters) parameter += offset * *along++;
  }
  std::ranges::transform(parameters, deviations_, parameters.begin(), std::divides{});
  return parameters;
}

std::vector<float> LinearModel::values(std::span<const float> parameters) const {
  const auto is_sane = [](float parameter) { return std::abs(parameter) <= 1000; };
  if (std::ssize(parameters) > modes() || !std::ranges::all_of(parameters, is_sane)) {
    throw std::invalid_argument("expected up to " + std::to_string(modes()) +
                                " parameters, each within 1000 deviations");
  }
  std::vector<float> values = mean_;
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t mode = 0; mode < parameters.size(); ++mode) {
      values[i] += parameters[mode] * deviations_[mode] * basis_[i * modes() + mode];
    }
  }
  return values;
}

TextureWarp::TextureWarp(std::span<const Point> mean_shape, std::vector<Triangle> triangles)
    : triangles_(std::move(triangles)),
      extent_(bounding_box(mean_shape)),
      reference_(filling(extent_, kSide, 1)(mean_shape)),
      texels_(covered(reference_, triangles_, kSide)) {}

std::vector<TextureWarp::Texel> TextureWarp::covered(std::span<const Point> points,
                                                     std::span<const Triangle> triangles,
                                                     int side) {
  std::vector<Texel> texels;
  std::vector<char> taken(side * side);
  const auto pixel = [&](float at) {
    return static_cast<int>(std::fmin(std::fmax(at, 0.f), side - 1));
  };
  for (const Triangle& corners : triangles) {
    const Point a = points[corners[0]], b = points[corners[1]], c = points[corners[2]];
    const float area = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
    const Box box = bounding_box(std::array{a, b, c});
    for (int y = pixel(box.y); area != 0 && y <= pixel(box.y + box.h); ++y) {
      for (int x = pixel(box.x); x <= pixel(box.x + box.w); ++x) {
        const float to_b = ((x - a.x) * (c.y - a.y) - (y - a.y) * (c.x - a.x)) / area;
        const float to_c = ((b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x)) / area;
        const std::array weights{1 - to_b - to_c, to_b, to_c};
        if (std::ranges::min(weights) < -1e-5f || taken[y * side + x]) continue;
        taken[y * side + x] = true;
        texels.push_back({y * side + x, corners, weights});
      }
    }
  }
  return texels;
}

Points TextureWarp::places(std::span<const Texel> texels, std::span<const Point> points) {
  Points places(texels.size());
  std::ranges::transform(texels, places.begin(), [&](const Texel& texel) {
    const auto [u, v, w] = texel.weights;
    const Point a = points[texel.corners[0]], b = points[texel.corners[1]],
                c = points[texel.corners[2]];
    return Point{u * a.x + v * b.x + w * c.x, u * a.y + v * b.y + w * c.y};
  });
  return places;
}

std::vector<float> TextureWarp::texture(const FacePatch& patch,
                                        std::span<const Point> points) const {
  std::vector<std::uint8_t> levels(texels_.size());
  sample(patch.full, places(texels_, points), levels.data());
  int sum = 0, squares = 0;
  for (const int level : levels) sum += level, squares += level * level;
  const double mean = 1.0 * sum / levels.size();
  const float gain = 1 / std::sqrt(std::max(1.0 * squares / levels.size() - mean * mean, 1.0));
  std::vector<float> texture(levels.size());
  std::ranges::transform(levels, texture.begin(),
                         [&, middle = float(mean)](int level) { return (level - middle) * gain; });
  return texture;
}

GreyImage TextureWarp::drawn(std::span<const float> texture, std::span<const Point> shape,
                             int side) const {
  GreyImage flat({kSide, kSide}), face({side, side});
  std::ranges::fill(flat.pixels, kDrawnGrey);
  for (auto value = texture.begin(); const Texel& texel : texels_) {
    flat.pixels[texel.place] =
        std::fmin(std::fmax(kDrawnGrey + kDrawnContrast * *value++, 0.f), 255);
  }
  const auto pixels = covered(filling(extent_, side, kDrawnShare)(shape), triangles_, side);
  std::vector<std::uint8_t> levels(pixels.size());
  sample(flat, places(pixels, reference_), levels.data());
  for (auto level = levels.begin(); const Texel& pixel : pixels)
    face.pixels[pixel.place] = *level++;
  return face;
}

AppearanceModel::AppearanceModel(const ModelFile& file)
    : shape_(file, "shape"),
      texture_(file, "texture"),
      mean_shape_(read_mean_shape(file, shape_)),
      warp_(mean_shape_, read_triangles(file, static_cast<int>(mean_shape_.size()))) {
  file.require(std::ssize(texture_.mean()) == warp_.texel_count(),
               "the texture does not fit the mean shape");
}

std::vector<float> AppearanceModel::shape_parameters(std::span<const Point> points) const {
  const Points aligned = aligning(mean_shape_, points).inverse()(points);
  return shape_.parameters({&aligned[0].x, 2 * aligned.size()});
}

std::vector<float> AppearanceModel::texture_parameters(const FacePatch& patch,
                                                       std::span<const Point> points) const {
  return texture_.parameters(warp_.texture(patch, points));
}

GreyImage AppearanceModel::drawn(std::span<const float> shape, std::span<const float> texture,
                                 int side) const {
  if (side < 2 || side > 4096) throw std::invalid_argument("the side must be 2 to 4096 pixels");
  return warp_.drawn(texture_.values(texture), as_points(shape_.values(shape)), side);
}

}  // namespace facekit
