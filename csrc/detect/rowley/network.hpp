#pragma once

#include <span>
#include <vector>

#include "detect/rowley/window_kernel.hpp"
#include "facekit/image.hpp"
#include "model/model_file.hpp"

namespace facekit {

// A perceptron for a 20 x 20 window, whose hidden units each see one field of it.
class RowleyNetwork {
 public:
  explicit RowleyNetwork(const ModelFile& file);

  NetworkProgram program() const {
    return {fields_.data(), static_cast<int>(fields_.size()), quads_.data(), output_bias_};
  }

 private:
  std::vector<Field> fields_;
  std::vector<QuadWeights> quads_;
  float output_bias_;
};

struct WindowHit {
  int x;
  int y;
  float logit;
};

// The windows of a grey picture, row by row, for which at least `votes` networks give more than
// `least_logit`, each with its deciding logit. The networks share each window's preprocessing.
std::vector<WindowHit> scan_windows(std::span<const RowleyNetwork> networks, int votes,
                                    const ImageView& grey, float least_logit);

}  // namespace facekit
