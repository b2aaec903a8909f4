#pragma once

#include <functional>

#include "detect/pyramid.hpp"
#include "nn/int8_network.hpp"

namespace facekit {

constexpr float kBoxUnitPx = 24;  // the side of a box whose size outputs are 0

// A fully convolutional network with one output. The first five values of a cell are the score's
// logit, the centre's offset in cells (x, y), and the logarithm of the size (w, h).
struct SearchNetwork {
  int cell_px;
  int side_multiple;
  std::function<const OutputMap&(Workspace&)> run;
};

// From the arrays whose names start with `prefix`, on the int8 engine.
SearchNetwork read_search_network(const ModelFile& file, const std::string& prefix);

// From a file that `facekit convert` made of it, so that a GPU can run it.
SearchNetwork exported_search_network(std::shared_ptr<const Network> network);

// From a cell's logit to a score, given its box's size in searched pixels and its pyramid level.
struct WindowScoring {
  float least_logit;  // cells under this are not looked at
  std::function<float(float logit, float size_px, int level)> score;  // 0 drops the window
};

// The windows of each level, finest first, in the picture's pixels.
std::vector<Detection> search_pyramid(const SearchNetwork& network, const ImageView& image,
                                      std::span<const Level> levels, const WindowScoring& scoring);

// The windows of a part of the picture, brought to that size.
std::vector<Detection> search_region(const SearchNetwork& network, const ImageView& image,
                                     const Box& region, Size size, const WindowScoring& scoring);

}  // namespace facekit
