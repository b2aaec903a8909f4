#pragma once

#include <vector>

#include "detect/cascade/tile.hpp"
#include "model/model_file.hpp"

namespace facekit {

// A cascade, checked and laid out for the kernels. docs/formats.md describes the arrays.
class CascadeModel {
 public:
  explicit CascadeModel(const ModelFile& file);

  Size window() const { return window_; }
  int stage_count() const { return static_cast<int>(stages_.size()); }

  // For windows `step` pixels apart. It points into this model.
  TileProgram program(int step) const;

 private:
  // Returns the file's number of each node, in the order of branches_.
  std::vector<int> read_trees(const ModelFile& file);
  void fix_leaves(Stage& stage);
  void read_haar_tests(const ModelFile& file, const std::vector<int>& order);
  void sort_by_shape(const Stage& stage);
  void read_lbp_tests(const ModelFile& file, const std::vector<int>& order);

  Size window_;
  std::vector<Stage> stages_;
  std::vector<Branch> branches_;
  bool only_stumps_ = true;
  bool tilted_ = false;
  std::vector<HaarTest> haar_tests_[2];  // for steps of 1 and 2
  std::vector<LbpTest> lbp_tests_[2];
};

}  // namespace facekit
