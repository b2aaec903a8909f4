#include <algorithm>
#include <cmath>

#include "detect/exported_dense.hpp"
#include "detect/grouping.hpp"
#include "detect/load.hpp"
#include "detect/pyramid.hpp"

namespace facekit {
namespace {

constexpr float kDefaultScore = 0.5f;
constexpr float kBoxUnitPx = 24;

// Focal loss leaves scores timid. These spread them, and put the best operating point at 0.5.
constexpr float kLogitGain = 1.6f;
constexpr float kEvenLogit = -0.08f;
// Windows under these sizes see too little to be trusted as much. On a coarser level the size is
// larger, since the level before has had a better look at the same face.
constexpr float kSureSizePx = 17;
constexpr float kCoarseSureSizePx = 34;
constexpr float kSmallnessPenalty = 2.4f;  // in logits, for a window of no size

// A thread keeps its scratch for the next picture, unless a level passed about 16 megapixels.
constexpr std::size_t kMostKeptCellValues = 4'000'000;
constexpr PyramidSpec kPyramid{.reliable_face_px = 18,
                               .default_area_px = 280'000,
                               .least_side_px = 96,
                               .last_side_px = 72,
                               .step = 2.5f};

template <class Engine>
class DenseDetector final : public Detector {
 public:
  explicit DenseDetector(Engine network) : network_(std::move(network)) {}

  std::vector<Detection> detect(const ImageView& image,
                                const DetectOptions& options) const override {
    validate(image);
    validate(options);
    const float min_score = options.min_score.value_or(kDefaultScore);
    // Two, since each level is made from the one before.
    thread_local DenseNetwork::Workspace workspaces[2];

    std::vector<Detection> windows;
    ImageView finer = image;
    for (int index = 0; const Level& level : plan_pyramid(image, options, kPyramid)) {
      auto& workspace = workspaces[index % 2];
      const RgbxView input = workspace.input(level, network_.side_multiple());
      resample(finer, bounds(finer), input);
      const float sure_size_px = index++ == 0 ? kSureSizePx : kCoarseSureSizePx;
      collect(network_.run(workspace), level, sure_size_px, image,
              std::min(min_score, kVotingScore), windows);
      finer = input.readable();
    }
    for (auto& workspace : workspaces) {
      if (workspace.cells.size() > kMostKeptCellValues) workspace = {};
    }
    return group_windows(std::move(windows), image, min_score, options.min_face_px.value_or(0));
  }

  double finest_scale(int width, int height, const DetectOptions& options) const override {
    return first_scale(width, height, options, kPyramid);
  }

 private:
  void collect(const DenseNetwork::Cells& cells, const Level& level, float sure_size_px,
               const ImageView& image, float least_score, std::vector<Detection>& windows) const {
    const float least_logit = std::log(least_score / (1 - least_score)) / kLogitGain + kEvenLogit;
    const float cell_px = network_.cell_px();
    const float* cell = cells.values;
    for (int row = 0; row < cells.rows; ++row) {
      for (int column = 0; column < cells.columns; ++column, cell += cells.stride) {
        if (cell[0] < least_logit) continue;
        const float w = std::exp(cell[3]) * kBoxUnitPx;
        const float h = std::exp(cell[4]) * kBoxUnitPx;
        const float smallness = std::max(1 - std::sqrt(w * h) / sure_size_px, 0.f);
        const float logit = cell[0] - kSmallnessPenalty * smallness;
        if (logit < least_logit) continue;
        const float x = (column + 0.5f + cell[1]) * cell_px;
        const float y = (row + 0.5f + cell[2]) * cell_px;
        windows.push_back({box_in_image(x, y, w, h, level, image),
                           1 / (1 + std::exp(kLogitGain * (kEvenLogit - logit)))});
      }
    }
  }

  Engine network_;
};

}  // namespace

std::shared_ptr<Detector> make_dense_detector(const ModelFile& file) {
  return std::make_shared<DenseDetector<DenseNetwork>>(DenseNetwork(file));
}

std::shared_ptr<Detector> make_dense_detector(std::shared_ptr<const Network> network) {
  return std::make_shared<DenseDetector<ExportedDenseNetwork>>(ExportedDenseNetwork(network));
}

}  // namespace facekit
