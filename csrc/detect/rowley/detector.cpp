// Rowley's detector: the networks vote on each window of a pyramid, and the hits are merged.
// Voting before merging matters: their false alarms share a region more often than a window.
#include "detect/rowley/detector.hpp"

#include "detect/load.hpp"
#include "detect/rowley/merging.hpp"
#include "detect/rowley/network.hpp"
#include "detect/window_pyramid.hpp"

namespace facekit {
namespace {

constexpr float kPyramidStep = 1.2f;
constexpr float kDefaultScore = 0.5f;
constexpr float kLeastLogit = -1;  // a hit weighs what its logit has above this

class RowleyDetector final : public Detector {
 public:
  RowleyDetector(std::vector<RowleyNetwork> networks, int votes)
      : networks_(std::move(networks)), votes_(votes) {}

  const std::vector<RowleyNetwork>& networks() const { return networks_; }

  std::vector<Detection> detect(const ImageView& image,
                                const DetectOptions& options) const override {
    std::vector<WeighedWindow> hits;
    pyramid_.for_each_level(image, options, [&](const ImageView& level) {
      for (const auto [x, y, logit] : scan_windows(networks_, votes_, level, kLeastLogit)) {
        hits.push_back({pyramid_.box(x, y, level, image), logit - kLeastLogit});
      }
    });
    return merge_hits(std::move(hits), image, options.min_score.value_or(kDefaultScore));
  }

  double finest_scale(int width, int height, const DetectOptions& options) const override {
    return pyramid_.finest_scale(width, height, options);
  }

 private:
  std::vector<RowleyNetwork> networks_;
  int votes_;
  WindowPyramid pyramid_{{kRowleySide, kRowleySide}, kPyramidStep};
};

}  // namespace

std::shared_ptr<Detector> make_rowley_detector(const ModelFile& file) {
  return std::make_shared<RowleyDetector>(std::vector{RowleyNetwork(file)}, 1);
}

std::shared_ptr<Detector> join_rowley_networks(
    const std::vector<std::shared_ptr<const Detector>>& members, int votes) {
  std::vector<RowleyNetwork> networks;
  for (const auto& member : members) {
    const auto* rowley = dynamic_cast<const RowleyDetector*>(member.get());
    if (!rowley || rowley->networks().size() > 1) return nullptr;
    networks.push_back(rowley->networks()[0]);
  }
  return std::make_shared<RowleyDetector>(std::move(networks), votes);
}

}  // namespace facekit
