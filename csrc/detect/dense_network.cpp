#include "detect/dense_network.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>

#include "detect/convolve_kernel.hpp"
#include "model/byte_matrix.hpp"
#include "runtime/rounding.hpp"

namespace facekit {
namespace {

constexpr int kFormatVersion = 1;
constexpr int kMostLayers = 64;
constexpr int kCoarsestPx = 64;
constexpr int kLargestBias = 1 << 30;  // leaves room for any sum of products

template <class Value>
bool all_within(const std::vector<Value>& values, double limit) {
  return std::ranges::all_of(values, [&](double value) { return std::abs(value) <= limit; });
}

}  // namespace

void FeatureMap::reshape(int width, int height, int channels) {
  width_ = width;
  height_ = height;
  channels_ = channels;
  const std::size_t bytes = row_bytes() * (height + 2);
  if (bytes_.size() < bytes) bytes_ = AlignedVector<std::uint8_t>(bytes);
  std::memset(at(-1, -1), 0, row_bytes() + channels);
  for (int y = 0; y < height; ++y) std::memset(at(width, y), 0, 2 * channels);
  std::memset(at(-1, height), 0, row_bytes());
}

DenseNetwork::DenseNetwork(const ModelFile& file) {
  file.expect("dense-detector", kFormatVersion);
  const auto wiring = file.array<std::int32_t>("wiring", {0, 2});
  file.require(wiring.shape[0] <= kMostLayers, "has too many layers");
  for (int i = 0; i < wiring.shape[0]; ++i) {
    layers_.push_back(read_layer(file, wiring.values[2 * i], wiring.values[2 * i + 1]));
    side_multiple_ = std::max(side_multiple_, layers_.back().px_per_output);
  }
  file.require(layers_.back().skip == 0, "its last layer has a skip");
}

DenseNetwork::Layer DenseNetwork::read_layer(const ModelFile& file, int stride, int skip) const {
  const std::string name = "layer" + std::to_string(layers_.size());
  const int inputs = layers_.empty() ? kRgbxBytes : layers_.back().channels;
  const auto weights = small_weights(file, name + ".weight", {0, 0, 0, inputs});
  const int channels = weights.shape[0];
  const int size = weights.shape[1];
  file.require(channels % kChannelMultiple == 0 && channels <= kMostChannels,
               name + " has an unusable number of channels");
  file.require((stride == 1 || stride == 2 || stride == 4) && size == weights.shape[2] &&
                   size >= stride && size <= stride + 2,
               name + " has an unusable size or stride");

  int px_per_output = (layers_.empty() ? 1 : layers_.back().px_per_output) * stride;
  int repeat_shift = 0;
  file.require(px_per_output <= kCoarsestPx, name + " is too coarse");
  if (skip != 0) {
    file.require(skip > 0 && skip <= std::ssize(layers_), name + " adds a map that it cannot see");
    const Layer& source = layers_[skip - 1];
    repeat_shift = px_per_output == 2 * source.px_per_output;
    px_per_output >>= repeat_shift;
    file.require(source.channels == channels && source.px_per_output == px_per_output,
                 name + " adds a map of another shape");
  }

  Layer layer{
      size,
      stride,
      skip,
      repeat_shift,
      channels,
      px_per_output,
      in_quads(weights, channels),
      file.array<std::int32_t>(name + ".bias", {channels}).values,
      file.array<float>(name + ".scale", {channels}).values,
      skip ? file.array<float>(name + ".skip_scale", {channels}).values : std::vector<float>()};
  file.require(all_within(layer.bias, kLargestBias) && all_within(layer.scale, 1e4) &&
                   all_within(layer.skip_scale, 1e4),
               name + " has a value out of range");
  return layer;
}

RgbxView DenseNetwork::Workspace::input(Size size, int side_multiple) {
  const auto [width, height] = size;
  FeatureMap& map = maps.empty() ? maps.emplace_back() : maps[0];
  map.reshape(rounded_up(width, side_multiple), rounded_up(height, side_multiple), kRgbxBytes);
  for (int y = 0; y < map.height(); ++y) {
    const int used = y < height ? width : 0;
    std::memset(map.at(used, y), 0, (map.width() - used) * kRgbxBytes);
  }
  return {map.at(0, 0), width, height, map.row_bytes()};
}

DenseNetwork::Cells DenseNetwork::run(Workspace& workspace) const {
  auto& maps = workspace.maps;
  maps.resize(layers_.size());
  Convolution c{};
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    const Layer& layer = layers_[i];
    const int padding = (layer.size - layer.stride + 1) / 2;
    c = {.input = maps[i].at(-padding, -padding),
         .input_row_bytes = maps[i].row_bytes(),
         .input_channels = maps[i].channels(),
         .size = layer.size,
         .stride = layer.stride,
         .repeat_shift = layer.repeat_shift,
         .weights = layer.weights.data(),
         .bias = layer.bias.data(),
         .scale = layer.scale.data(),
         .skip_scale = layer.skip_scale.data(),
         .skip = layer.skip ? maps[layer.skip].at(0, 0) : nullptr,
         .width = maps[0].width() / layer.px_per_output,
         .height = maps[0].height() / layer.px_per_output,
         .channels = layer.channels,
         .output_row_values = 0,
         .output = nullptr,
         .real_output = nullptr};
    if (i + 1 < layers_.size()) {
      maps[i + 1].reshape(c.width, c.height, c.channels);
      c.output_row_values = maps[i + 1].row_bytes();
      c.output = maps[i + 1].at(0, 0);
    } else {
      c.output_row_values = std::ptrdiff_t{c.width} * c.channels;
      const std::size_t values = c.output_row_values * c.height;
      if (workspace.cells.size() < values) workspace.cells.resize(values);
      c.real_output = workspace.cells.data();
    }
    FACEKIT_DISPATCH(convolve)(c);
  }
  return {c.real_output, c.height, c.width, c.channels};
}

}  // namespace facekit
