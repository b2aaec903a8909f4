#include "attributes/attribute_model.hpp"

#include <algorithm>
#include <numeric>

#include "facekit/error.hpp"
#include "image/boxes.hpp"
#include "runtime/signature.hpp"

namespace facekit {
namespace {

// Takes in the hairline and the jaw. Trained models depend on it.
constexpr float kRegionOverFace = 1.3f;
constexpr int kLargestSidePx = 1024;

// On a CPU, larger batches gain next to nothing. A GPU's are bounded by what each thread must copy.
std::size_t largest_batch(const NetworkSignature& signature) {
  const double area = 1.0 * signature.input[2] * signature.input[3];
  return signature.on_gpu ? std::clamp(64 * 224 * 224 / area, 1.0, 256.0) : 16;
}

// ONNX Runtime plans every CUDA convolution anew when a batch's size changes, so a GPU gets few
// sizes: 1, 4, 16, 64 and 256.
std::size_t padded_for_gpu(std::size_t count, std::size_t largest) {
  std::size_t batch = 1;
  while (batch < count) batch *= 4;
  return std::min(batch, largest);
}

// As ONNX Runtime's arena, CUDA and its libraries put it.
bool says_out_of_memory(std::string_view message) {
  constexpr std::string_view kPhrases[] = {"Failed to allocate memory", "smaller than requested",
                                           "out of memory", "ALLOC_FAILED"};
  return std::ranges::any_of(kPhrases,
                             [&](auto phrase) { return message.find(phrase) != message.npos; });
}

}  // namespace

Box face_region(const Box& face) { return square_about(face, kRegionOverFace); }

AttributeModel::AttributeModel(std::shared_ptr<const Network> network)
    : network_(std::move(network)),
      side_px_(signature().input[3]),
      batch_(largest_batch(signature())) {
  if (metadata(signature(), "kind") != "attributes")
    throw ModelError(signature().name + ": expected a model from `facekit train attributes`");
  format_version(signature(), 1);
  if (side_px_ < 1 || side_px_ > kLargestSidePx ||
      signature().input != TensorShape{0, 3, side_px_, side_px_}) {
    throw ModelError(signature().name + ": an attribute model takes (any batch, 3, side, side)");
  }
}

bool AttributeModel::has_head(const std::string& name) const {
  return std::ranges::count(signature().outputs, name) > 0;
}

std::optional<std::size_t> AttributeModel::request(const std::string& name, std::size_t length) {
  if (!has_head(name)) return {};
  const std::size_t place = std::ranges::find(head_names_, name) - head_names_.begin();
  if (place == head_names_.size()) {
    head_names_.push_back(name);
    head_lengths_.push_back(length);
  }
  if (head_lengths_[place] != length)
    throw ModelError(signature().name + ": its head '" + name + "' is named like another column");
  return std::accumulate(head_lengths_.begin(), head_lengths_.begin() + place, std::size_t{0});
}

RgbxImage AttributeModel::crop(const ImageView& image, const Box& face, float roll) const {
  RgbxImage crop;
  resample(image, face_region(face), crop.reshape({side_px_, side_px_}), roll);
  return crop;
}

std::vector<std::vector<float>> AttributeModel::describe(
    std::span<const RgbxImage* const> crops) const {
  std::vector<std::vector<float>> results(crops.size());
  for (std::size_t done = 0; done < crops.size() && !head_names_.empty();) {
    const std::size_t largest = batch_, count = std::min(largest, crops.size() - done);
    const std::size_t batch = signature().on_gpu ? padded_for_gpu(count, largest) : count;
    try {
      run(crops.subspan(done, count), batch, std::span(results).subspan(done, count));
      done += count;
    } catch (const std::exception& error) {
      if (batch == 1 || !says_out_of_memory(error.what())) throw;
      batch_ = std::min<std::size_t>(batch_, batch / 2);
    }
  }
  return results;
}

void AttributeModel::run(std::span<const RgbxImage* const> crops, std::size_t batch,
                         std::span<std::vector<float>> results) const {
  const std::size_t area = std::size_t{1} * side_px_ * side_px_;
  thread_local std::vector<float> planes;
  if (planes.size() < batch * 3 * area) planes.resize(batch * 3 * area);
  for (std::size_t face = 0; face < crops.size(); ++face) {
    float* red = &planes[face * 3 * area];
    split_planes(crops[face]->pixels.data(), area, red, red + area, red + 2 * area);
  }
  const auto outputs =
      network_->run(planes.data(), {static_cast<int>(batch), 3, side_px_, side_px_}, head_names_);

  for (std::size_t head = 0; head < head_names_.size(); ++head) {
    const std::size_t length = head_lengths_[head];
    if (outputs.at(head).size() != batch * length) {
      throw ModelError(signature().name + ": '" + head_names_[head] + "' must give " +
                       (length == 1 ? "one number" : std::to_string(length) + " numbers") +
                       " a face");
    }
    for (std::size_t face = 0; face < crops.size(); ++face) {
      const float* values = &outputs[head][face * length];
      results[face].insert(results[face].end(), values, values + length);
    }
  }
}

}  // namespace facekit
