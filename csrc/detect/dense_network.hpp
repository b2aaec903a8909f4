#pragma once

#include <span>
#include <vector>

#include "image/resample.hpp"
#include "simd/aligned.hpp"

namespace facekit {

class ModelFile;

// (rows, columns, channels) bytes inside a border of zeros, one pixel wide.
class FeatureMap {
 public:
  // Zeroes the border, and leaves the inside as it comes.
  void reshape(int width, int height, int channels);

  int width() const { return width_; }
  int height() const { return height_; }
  int channels() const { return channels_; }
  std::ptrdiff_t row_bytes() const { return std::ptrdiff_t{width_ + 2} * channels_; }
  std::uint8_t* at(int x, int y) {
    return bytes_.data() + (y + 1) * row_bytes() + (x + 1) * channels_;
  }

 private:
  int width_ = 0;
  int height_ = 0;
  int channels_ = 0;
  AlignedVector<std::uint8_t> bytes_;
};

// The quantised fully convolutional network. docs/formats.md describes its file.
// Immutable: threads share it, and each brings a Workspace.
class DenseNetwork {
 public:
  struct Workspace {
    // Where to put a picture of this size for run(). It is padded with black.
    RgbxView input(Size size, int side_multiple);

    std::vector<FeatureMap> maps;
    AlignedVector<float> cells;
  };

  // (rows, columns, stride) floats, of which the first five of a cell count: the score's logit,
  // the centre's offset in cells (x, y), and the logarithm of the size (w, h).
  struct Cells {
    const float* values;
    int rows;
    int columns;
    int stride;
  };

  explicit DenseNetwork(const ModelFile& file);

  int cell_px() const { return layers_.back().px_per_output; }
  int side_multiple() const { return side_multiple_; }

  // Leaves the input as it was. The result lives in the workspace.
  Cells run(Workspace& workspace) const;

 private:
  struct Layer {
    int size;
    int stride;
    int skip;  // the map to add, or 0 for none
    int repeat_shift;
    int channels;
    int px_per_output;
    AlignedVector<std::int8_t> weights;
    std::vector<std::int32_t> bias;
    std::vector<float> scale;
    std::vector<float> skip_scale;
  };

  Layer read_layer(const ModelFile& file, int stride, int skip) const;

  std::vector<Layer> layers_;
  int side_multiple_ = 1;
};

}  // namespace facekit
