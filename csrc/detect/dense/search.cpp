#include "detect/dense/search.hpp"

#include <cmath>

#include "model/model_file.hpp"

namespace facekit {
namespace {

// `region` is the part of the picture that `input` shows.
void collect_windows(const SearchNetwork& network, const OutputMap& cells, const RgbxView& input,
                     const Box& region, int level, const WindowScoring& scoring,
                     std::vector<Detection>& windows) {
  const float scale_x = region.w / input.width, scale_y = region.h / input.height;
  const float* cell = cells.of_picture(0);
  for (int row = 0; row < cells.rows; ++row) {
    for (int column = 0; column < cells.columns; ++column, cell += cells.channels) {
      if (cell[0] < scoring.least_logit) continue;
      const float w = std::exp(cell[3]) * kBoxUnitPx;
      const float h = std::exp(cell[4]) * kBoxUnitPx;
      const float score = scoring.score(cell[0], std::sqrt(w * h), level);
      if (!(score > 0)) continue;
      const float left = (column + 0.5f + cell[1]) * network.cell_px - w / 2;
      const float top = (row + 0.5f + cell[2]) * network.cell_px - h / 2;
      windows.push_back(
          {{region.x + left * scale_x, region.y + top * scale_y, w * scale_x, h * scale_y}, score});
    }
  }
}

}  // namespace

SearchNetwork read_search_network(const ModelFile& file, const std::string& prefix) {
  const auto network = std::make_shared<const Int8Network>(file, prefix);
  const std::vector<int> strides = network->output_strides();
  file.require(strides.size() == 1, "its search network must have one output");
  return {
      strides[0], network->side_multiple(),
      [network](Workspace& workspace) -> const OutputMap& { return network->run(workspace)[0]; }};
}

std::vector<Detection> search_pyramid(const SearchNetwork& network, const ImageView& image,
                                      std::span<const Level> levels, const WindowScoring& scoring) {
  // Two, since each level is made from the one before.
  thread_local Workspace workspaces[2];
  std::vector<Detection> windows;
  ImageView finer = image;
  for (int index = 0; index < std::ssize(levels); ++index) {
    Workspace& workspace = workspaces[index % 2];
    workspace.reshape(1, levels[index], network.side_multiple);
    const RgbxView input = workspace.input(0);
    resample(finer, bounds(finer), input);
    collect_windows(network, network.run(workspace), input, bounds(image), index, scoring, windows);
    finer = input.readable();
  }
  for (Workspace& workspace : workspaces) workspace.trim();
  return windows;
}

std::vector<Detection> search_region(const SearchNetwork& network, const ImageView& image,
                                     const Box& region, Size size, const WindowScoring& scoring) {
  thread_local Workspace workspace;
  workspace.reshape(1, size, network.side_multiple);
  const RgbxView input = workspace.input(0);
  resample(image, region, input);
  std::vector<Detection> windows;
  collect_windows(network, network.run(workspace), input, region, 0, scoring, windows);
  workspace.trim();
  return windows;
}

}  // namespace facekit
