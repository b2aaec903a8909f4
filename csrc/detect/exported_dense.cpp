#include "detect/exported_dense.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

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

}  // namespace

ExportedDenseNetwork::ExportedDenseNetwork(std::shared_ptr<const Network> network)
    : network_(std::move(network)),
      cell_px_(stride_named(network_->signature(), "cell_px")),
      side_multiple_(stride_named(network_->signature(), "side_multiple")) {
  require_first_version(network_->signature());
}

DenseNetwork::Cells ExportedDenseNetwork::run(DenseNetwork::Workspace& workspace) const {
  FeatureMap& picture = workspace.maps[0];
  const int width = picture.width(), height = picture.height();
  const std::size_t area = std::size_t{1} * width * height;
  float* planes = at_least(workspace.cells, 3 * area);
  for (int y = 0; y < height; ++y) {
    float* red = planes + std::size_t{1} * y * width;
    split_planes(picture.at(0, y), width, red, red + area, red + 2 * area);
  }
  const std::string outputs[] = {"cells"};
  const auto cells = network_->run(planes, {1, 3, height, width}, outputs).at(0);
  const int rows = height / cell_px_, columns = width / cell_px_;
  if (cells.size() != std::size_t{kCellValues} * rows * columns)
    throw ModelError(network_->signature().name + ": gives the wrong number of cells");
  float* kept = at_least(workspace.cells, cells.size());
  std::ranges::copy(cells, kept);
  return {kept, rows, columns, kCellValues};
}

}  // namespace facekit
