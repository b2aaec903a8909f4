#include "attributes/attribute_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "facekit/error.hpp"
#include "image/resample.hpp"

namespace facekit {
namespace {

// Takes in the hairline and the jaw. Trained models depend on it.
constexpr float kRegionOverFace = 1.3f;

constexpr std::pair<const char*, float Attributes::*> kHeads[] = {
    {"smile", &Attributes::smile}, {"male", &Attributes::male}, {"age", &Attributes::age}};

}  // namespace

Box face_region(const Box& face) {
  const float side = kRegionOverFace * std::sqrt(face.w * face.h);
  return {face.x + (face.w - side) / 2, face.y + (face.h - side) / 2, side, side};
}

AttributeModel::AttributeModel(std::shared_ptr<const Network> network)
    : network_(std::move(network)), side_px_(network_->signature().input[3]) {
  const NetworkSignature& signature = network_->signature();
  for (const auto& [name, field] : kHeads) {
    if (std::ranges::count(signature.outputs, name) == 0) continue;
    heads_.push_back(name);
    fields_.push_back(field);
  }
  if (heads_.empty() || side_px_ < 1 || signature.input != TensorShape{0, 3, side_px_, side_px_}) {
    throw ModelError(signature.name +
                     ": an attribute model takes (any batch, 3, side, side) and has an output "
                     "named smile, male or age");
  }
}

std::size_t AttributeModel::crop_bytes() const {
  return static_cast<std::size_t>(side_px_) * side_px_ * kRgbxBytes;
}

void AttributeModel::append_crop(const ImageView& image, const Box& face,
                                 std::vector<std::uint8_t>& crops) const {
  const std::size_t start = crops.size();
  crops.resize(start + crop_bytes());
  resample(image, face_region(face), {&crops[start], side_px_, side_px_, side_px_ * kRgbxBytes});
}

bool AttributeModel::fills_a_run(std::span<const std::uint8_t> crops) const {
  return crops.size() >= crop_bytes() * network_->signature().best_batch;
}

std::vector<Attributes> AttributeModel::describe(std::span<const std::uint8_t> crops) const {
  const std::size_t count = crops.size() / crop_bytes();
  const std::size_t area = crop_bytes() / kRgbxBytes;
  thread_local std::vector<float> planes;
  if (planes.size() < count * 3 * area) planes.resize(count * 3 * area);
  for (std::size_t face = 0; face < count; ++face) {
    float* red = &planes[face * 3 * area];
    split_planes(&crops[face * crop_bytes()], area, red, red + area, red + 2 * area);
  }
  const auto outputs =
      network_->run(planes.data(), {static_cast<int>(count), 3, side_px_, side_px_}, heads_);

  std::vector<Attributes> described(count);
  for (std::size_t head = 0; head < heads_.size(); ++head) {
    if (outputs[head].size() != count) {
      throw ModelError(network_->signature().name + ": '" + heads_[head] +
                       "' must give one number a face");
    }
    for (std::size_t face = 0; face < count; ++face) {
      described[face].*fields_[head] = outputs[head][face];
    }
  }
  return described;
}

}  // namespace facekit
