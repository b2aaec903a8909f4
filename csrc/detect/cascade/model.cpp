#include "detect/cascade/model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <string>

#include "detect/cascade/features.hpp"

namespace facekit {
namespace {

constexpr int kLargestWindowPx = 1024;
constexpr float kStageSlack = 1e-5f;  // OpenCV lowers every stage's threshold by this

Rectangle rectangle_at(const std::int32_t* values) {
  return {values[0], values[1], values[2], values[3]};
}

// The least contrast factor k at which OpenCV's test, area * k < 0.1 in double, fails.
float flat_factor(int area) {
  const auto nearest = static_cast<float>(0.1 / area);
  return 1.0 * area * nearest < 0.1 ? std::nextafter(nearest, 1.f) : nearest;
}

// Whether no sum of these leaves rounds in double, which has 29 bits more than they have.
bool add_in_any_order(std::span<const Branch> branches) {
  double total = 0, least = INFINITY;
  for (const Branch& branch : branches) {
    for (const double leaf : branch.leaves) {
      total += std::abs(leaf);
      if (leaf != 0) least = std::min(least, std::abs(leaf));
    }
  }
  return total < least * (1 << 28);
}

// The lengths must be positive, and use up exactly `total`.
void require_partition(const ModelFile& file, const std::vector<std::int32_t>& lengths,
                       std::int64_t total, const std::string& whole, const std::string& parts) {
  file.require(std::ranges::min(lengths) > 0, "a " + whole + " has no " + parts);
  file.require(std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0}) == total,
               "the " + whole + "s do not add up to the " + parts);
}

std::vector<int> features_in(const ModelFile& file, const std::vector<int>& order, int count) {
  const auto nodes = file.array<std::int32_t>("nodes", {0, 3}).values;
  std::vector<int> features;
  for (const int node : order) {
    const int feature = features.emplace_back(nodes[3 * node + 2]);
    if (feature < 0 || feature >= count) {
      file.fail("a node uses feature " + std::to_string(feature) + ", but there are " +
                std::to_string(count));
    }
  }
  return features;
}

[[noreturn]] void fail_outside(const ModelFile& file, int feature, Size window) {
  file.fail("feature " + std::to_string(feature) + " leaves the " + std::to_string(window.width) +
            " x " + std::to_string(window.height) + " window");
}

}  // namespace

CascadeModel::CascadeModel(const ModelFile& file) {
  file.expect("cascade", 1);
  const auto sides = file.array<std::int32_t>("window", {2}).values;
  window_ = {sides[0], sides[1]};
  file.require(std::ranges::min(sides) >= 3 && std::ranges::max(sides) <= kLargestWindowPx,
               "each side of the window must be 3 to 1024 pixels");
  const std::vector<int> order = read_trees(file);
  for (Stage& stage : stages_) fix_leaves(stage);
  if (file.contains("left_codes")) {
    read_lbp_tests(file, order);
  } else {
    read_haar_tests(file, order);
    for (const Stage& stage : stages_) sort_by_shape(stage);
  }
}

std::vector<int> CascadeModel::read_trees(const ModelFile& file) {
  const auto stage_sizes = file.array<std::int32_t>("stage_sizes", {0}).values;
  const auto tree_sizes = file.array<std::int32_t>("tree_sizes", {0}).values;
  const auto nodes = file.array<std::int32_t>("nodes", {0, 3});
  require_partition(file, stage_sizes, std::ssize(tree_sizes), "stage", "trees");
  require_partition(file, tree_sizes, nodes.shape[0], "tree", "nodes");
  const int largest_tree = std::ranges::max(tree_sizes);
  file.require(largest_tree <= kMostTreeNodes, "a tree has more than 255 nodes");
  only_stumps_ = largest_tree == 1;
  const auto thresholds =
      file.finite_array("stage_thresholds", {static_cast<int>(stage_sizes.size())}).values;
  const auto leaves =
      file.finite_array("leaves", {nodes.shape[0] + static_cast<int>(tree_sizes.size())}).values;

  std::vector<int> order;
  for (int tree = 0; const int trees : stage_sizes) {
    const auto first_node = static_cast<int>(order.size());
    for (const int end_tree = tree + trees; tree < end_tree; ++tree) {
      const auto root = static_cast<int>(order.size());
      const int size = tree_sizes[tree];
      for (int slot = size - 1; slot >= 0; --slot) {
        order.push_back(root + slot);
        Branch& branch = branches_.emplace_back();
        branch.slot = slot;
        for (const int side : {0, 1}) {
          const int child = only_stumps_ ? -side : nodes.values[3 * (root + slot) + side];
          if (child < -size || child >= size || (child > 0 && child <= slot)) {
            file.fail("tree " + std::to_string(tree) + " points to a missing or earlier node");
          }
          branch.children[side] = std::max(child, 0);
          branch.leaves[side] = child > 0 ? 0 : leaves[root + tree - child];
        }
      }
    }
    const float threshold = thresholds[stages_.size()] - kStageSlack;
    stages_.push_back({first_node, static_cast<int>(order.size()), threshold, 0, 0});
  }
  return order;
}

void CascadeModel::fix_leaves(Stage& stage) {
  const std::span branches(&branches_[stage.first_node], stage.end_node - stage.first_node);
  double bound = 1e-30 + std::abs(stage.threshold);
  for (const Branch& branch : branches) {
    bound += std::max(std::abs(branch.leaves[0]), std::abs(branch.leaves[1]));
  }
  const auto fixed = [&](float value) {
    return std::int32_t(std::lrint(value / bound * (1 << 29)));
  };
  std::int32_t threshold = fixed(stage.threshold);
  for (Branch& branch : branches) {
    const std::int32_t moved = only_stumps_ ? fixed(branch.leaves[1]) : 0;
    for (const int side : {0, 1}) branch.fixed_leaves[side] = fixed(branch.leaves[side]) - moved;
    threshold -= moved;
  }
  const auto rounding_error = static_cast<int>(branches.size() / 2 + 2);
  stage.surely_fails_below = threshold - rounding_error;
  stage.surely_passes_from = threshold + rounding_error;
}

void CascadeModel::read_haar_tests(const ModelFile& file, const std::vector<int>& order) {
  const auto rectangles = file.array<std::int32_t>("rectangles", {0, 3, 4});
  const int count = rectangles.shape[0];
  const auto weights = file.finite_array("weights", {count, 3}).values;
  const auto tilted = file.array<std::int32_t>("tilted", {count}).values;
  const auto thresholds = file.finite_array("thresholds", {static_cast<int>(order.size())}).values;

  for (auto node = order.begin(); const int feature : features_in(file, order, count)) {
    HaarFeature haar{.rectangles = {}, .weights = {}, .tilted = tilted[feature] != 0};
    for (int part = 0; part < 3; ++part) {
      haar.rectangles[part] = rectangle_at(&rectangles.values[(3 * feature + part) * 4]);
      haar.weights[part] = weights[3 * feature + part];
      if (!fits(haar.rectangles[part], haar.tilted, window_)) fail_outside(file, feature, window_);
    }
    tilted_ |= haar.tilted;
    for (const int step : {1, 2}) {
      haar_tests_[step - 1].push_back(
          haar_test(haar, thresholds[*node], layout_for(window_, step)));
    }
    ++node;
  }
}

// The kernel branches on each test's shape, which it can foresee only if like follows like.
void CascadeModel::sort_by_shape(const Stage& stage) {
  const std::span branches(&branches_[stage.first_node], stage.end_node - stage.first_node);
  if (!only_stumps_ || !add_in_any_order(branches)) return;
  std::vector<int> order(branches.size());
  std::iota(order.begin(), order.end(), stage.first_node);
  std::ranges::stable_sort(order, {}, [&](int node) {
    return std::pair(haar_tests_[0][node].narrow, haar_tests_[0][node].shape);
  });
  const auto rearrange = [&]<class Part>(std::vector<Part>& parts) {
    std::vector<Part> sorted;
    for (const int node : order) sorted.push_back(parts[node]);
    std::ranges::copy(sorted, parts.begin() + stage.first_node);
  };
  rearrange(branches_);
  for (auto& tests : haar_tests_) rearrange(tests);
}

void CascadeModel::read_lbp_tests(const ModelFile& file, const std::vector<int>& order) {
  const auto cells = file.array<std::int32_t>("cells", {0, 4});
  const auto codes = file.array<std::int32_t>("left_codes", {static_cast<int>(order.size()), 8});

  for (auto node = order.begin(); const int feature : features_in(file, order, cells.shape[0])) {
    const auto [x, y, w, h] = rectangle_at(&cells.values[4 * feature]);
    if (!fits({x, y, 3 * w, 3 * h}, false, window_)) fail_outside(file, feature, window_);
    for (const int step : {1, 2}) {
      lbp_tests_[step - 1].push_back(
          lbp_test({x, y, w, h}, &codes.values[8 * *node], layout_for(window_, step)));
    }
    ++node;
  }
}

TileProgram CascadeModel::program(int step) const {
  const Rectangle inner{1, 1, window_.width - 2, window_.height - 2};
  const auto inner_area = static_cast<int>(inner.w * inner.h);
  const bool is_haar = lbp_tests_[0].empty();
  TileProgram program{.layout = layout_for(window_, step),
                      .stages = stages_.data(),
                      .stage_count = stage_count(),
                      .branches = branches_.data(),
                      .haar_tests = is_haar ? haar_tests_[step - 1].data() : nullptr,
                      .lbp_tests = is_haar ? nullptr : lbp_tests_[step - 1].data(),
                      .only_stumps = only_stumps_,
                      .tilted = tilted_,
                      .inner_corners = {},
                      .inner_area = inner_area,
                      .flat_factor = flat_factor(inner_area)};
  write_corners(inner, false, program.layout, program.inner_corners);
  return program;
}

}  // namespace facekit
