// The search network on another runtime, from the ONNX file that `facekit convert` makes of it.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "detect/dense/search.hpp"
#include "facekit/error.hpp"
#include "runtime/signature.hpp"

namespace facekit {
namespace {

constexpr int kCellValues = 5;

int stride_named(const NetworkSignature& signature, const std::string& key) {
  const unsigned long pixels = std::strtoul(metadata(signature, key).c_str(), nullptr, 10);
  if (pixels > 64 || !std::has_single_bit(pixels))
    throw ModelError(signature.name + ": has an unusable " + key);
  return static_cast<int>(pixels);
}

const OutputMap& run_exported(const Network& network, int cell_px, Workspace& workspace) {
  FeatureMap& picture = workspace.maps[0];
  const auto [width, height] = picture.size();
  workspace.outputs.resize(1);
  OutputMap& output = workspace.outputs[0];

  const std::size_t area = std::size_t{1} * width * height;
  float* planes = at_least(output.values, 3 * area);
  for (int y = 0; y < height; ++y) {
    float* red = planes + std::size_t{1} * y * width;
    split_planes(picture.at(0, 0, y), width, red, red + area, red + 2 * area);
  }
  const std::string names[] = {"cells"};
  const auto cells = network.run(planes, {1, 3, height, width}, names).at(0);

  output.rows = height / cell_px;
  output.columns = width / cell_px;
  output.channels = kCellValues;
  if (cells.size() != std::size_t{kCellValues} * output.rows * output.columns)
    throw ModelError(network.signature().name + ": gives the wrong number of cells");
  std::ranges::copy(cells, at_least(output.values, cells.size()));
  return output;
}

}  // namespace

SearchNetwork exported_search_network(std::shared_ptr<const Network> network) {
  const int cell_px = stride_named(network->signature(), "cell_px");
  return {cell_px, stride_named(network->signature(), "side_multiple"),
          [network, cell_px](Workspace& workspace) -> const OutputMap& {
            return run_exported(*network, cell_px, workspace);
          }};
}

}  // namespace facekit
