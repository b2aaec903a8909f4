#include "attributes/attribute_model.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "facekit/error.hpp"
#include "image/resample.hpp"
#include "runtime/signature.hpp"

namespace facekit {
namespace {

// Takes in the hairline and the jaw. Trained models depend on it.
constexpr float kRegionOverFace = 1.3f;

constexpr std::pair<const char*, float Attributes::*> kAttributeHeads[] = {
    {"smile", &Attributes::smile}, {"male", &Attributes::male}, {"age", &Attributes::age}};

// On a CPU, larger batches gain next to nothing. A GPU's are bounded by what each thread must copy.
std::size_t best_batch(const NetworkSignature& signature) {
  const double area = 1.0 * signature.input[2] * signature.input[3];
  return signature.on_gpu ? std::clamp(64 * 224 * 224 / area, 1.0, 256.0) : 16;
}

// As ONNX Runtime's arena, CUDA and its libraries put it.
bool says_out_of_memory(std::string_view message) {
  constexpr std::string_view kPhrases[] = {"Failed to allocate memory", "smaller than requested",
                                           "out of memory", "ALLOC_FAILED"};
  return std::ranges::any_of(kPhrases,
                             [&](auto phrase) { return message.find(phrase) != message.npos; });
}

}  // namespace

Box face_region(const Box& face) {
  const float side = kRegionOverFace * std::sqrt(face.w * face.h);
  return {face.x + (face.w - side) / 2, face.y + (face.h - side) / 2, side, side};
}

AttributeModel::AttributeModel(std::shared_ptr<const Network> network, const HeadChoice& choice)
    : network_(std::move(network)),
      side_px_(network_->signature().input[3]),
      batch_(best_batch(network_->signature())) {
  const NetworkSignature& signature = network_->signature();
  if (metadata(signature, "kind") != "attributes")
    throw ModelError(signature.name + ": expected a model from `facekit train attributes`");
  require_first_version(signature);
  const auto take = [&](const std::string& name, const Head& head) {
    if (std::ranges::count(signature.outputs, name) == 0) return false;
    names_.push_back(name);
    heads_.push_back(head);
    return true;
  };
  for (const auto& [name, field] : kAttributeHeads) {
    if (choice.attributes || (choice.geometry && field == &Attributes::smile)) {
      if (take(name, {1, field, nullptr}) && choice.attributes) attribute_names_.push_back(name);
    }
  }
  const std::string own_heads = choice.attributes ? metadata(signature, "own_heads") : "";
  for (const auto name : std::views::split(own_heads, ',')) {
    if (!take(own_names_.emplace_back(name.begin(), name.end()), {1, nullptr, nullptr}))
      throw ModelError(signature.name + ": lacks its head '" + own_names_.back() + "'");
  }
  if (choice.geometry && !(take("landmarks", {136, nullptr, &Heads::landmarks}) &&
                           take("pose", {6, nullptr, &Heads::axes}) &&
                           take("expression", {17, nullptr, &Heads::expression}))) {
    throw ModelError(signature.name + ": lacks a head that `facekit train geometry` adds");
  }
  if (heads_.empty() || side_px_ < 1 || side_px_ > 1024 ||
      signature.input != TensorShape{0, 3, side_px_, side_px_}) {
    throw ModelError(signature.name +
                     ": an attribute model takes (any batch, 3, side, side) and has an output "
                     "named smile, male or age, or in its `own_heads`");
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
  return crops.size() >= crop_bytes() * batch_;
}

std::vector<Heads> AttributeModel::describe(std::span<const std::uint8_t> crops) const {
  std::vector<Heads> described(crops.size() / crop_bytes());
  for (std::size_t done = 0; done < described.size();) {
    std::size_t batch = batch_;
    const std::size_t count = std::min(batch, described.size() - done);
    try {
      // ONNX Runtime plans every CUDA convolution anew when a batch's size changes.
      run(crops.subspan(done * crop_bytes()), network_->signature().on_gpu ? batch : count,
          std::span(described).subspan(done, count));
      done += count;
    } catch (const std::exception& error) {
      if (batch == 1 || !says_out_of_memory(error.what())) throw;
      batch_.compare_exchange_strong(batch, batch / 2);
    }
  }
  return described;
}

void AttributeModel::run(std::span<const std::uint8_t> crops, std::size_t count,
                         std::span<Heads> described) const {
  const std::size_t area = crop_bytes() / kRgbxBytes;
  thread_local std::vector<float> planes;
  if (planes.size() < count * 3 * area) planes.resize(count * 3 * area);
  for (std::size_t face = 0; face < described.size(); ++face) {
    float* red = &planes[face * 3 * area];
    split_planes(&crops[face * crop_bytes()], area, red, red + area, red + 2 * area);
  }
  const auto outputs =
      network_->run(planes.data(), {static_cast<int>(count), 3, side_px_, side_px_}, names_);

  for (std::size_t head = 0; head < heads_.size(); ++head) {
    const auto [length, number, numbers] = heads_[head];
    if (outputs[head].size() != count * length) {
      throw ModelError(network_->signature().name + ": '" + names_[head] + "' must give " +
                       (length == 1 ? "one number" : std::to_string(length) + " numbers") +
                       " a face");
    }
    for (std::size_t face = 0; face < described.size(); ++face) {
      const float* values = &outputs[head][face * length];
      if (number) described[face].attributes.*number = *values;
      if (numbers) (described[face].*numbers).assign(values, values + length);
      if (!number && !numbers) described[face].attributes.own.push_back(*values);
    }
  }
}

}  // namespace facekit
