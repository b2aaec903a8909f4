// A cascade behind the Detector interface: OpenCV's default search, with scores.
#include <algorithm>
#include <cmath>

#include "detect/cascade/neighbours.hpp"
#include "detect/load.hpp"
#include "detect/window_pyramid.hpp"
#include "image/boxes.hpp"

namespace facekit {
namespace {

// Four windows, the fewest that OpenCV's default of three neighbours keeps, score this.
constexpr float kDefaultScore = 0.5f;
constexpr float kEvenWindows = 4;

class CascadeDetector final : public Detector {
 public:
  explicit CascadeDetector(Cascade cascade) : cascade_(std::move(cascade)) {}

  std::vector<Detection> detect(const ImageView& image,
                                const DetectOptions& options) const override {
    GreyImage storage;
    const ImageView grey = pyramid_.finest_level(image, options, storage);
    const Level level{grey.width, grey.height};
    CascadeOptions ungrouped;
    ungrouped.min_neighbours = 0;
    const auto windows = cascade_.detect(grey, ungrouped);

    std::vector<Detection> faces;
    for (const CascadeHit& hit : group_neighbours(windows, 0)) {
      // The last stage's sum orders the hits of one count.
      const auto support =
          static_cast<float>(hit.windows + 0.5 + std::tanh(hit.last_stage_sum / 4) * 0.49);
      const float score = support / (support + kEvenWindows);
      if (score < options.min_score.value_or(kDefaultScore)) continue;
      const Box box =
          box_in_image(hit.x + hit.w / 2.f, hit.y + hit.h / 2.f, hit.w, hit.h, level, image);
      faces.push_back({cut_to(box, image), score});
    }
    std::ranges::stable_sort(faces, std::greater{}, &Detection::score);
    return faces;
  }

  double finest_scale(int width, int height, const DetectOptions& options) const override {
    return pyramid_.finest_scale(width, height, options);
  }

 private:
  Cascade cascade_;
  // For the first level alone; the cascade makes the others.
  WindowPyramid pyramid_{cascade_.window(), static_cast<float>(CascadeOptions{}.scale_factor)};
};

}  // namespace

std::shared_ptr<Detector> make_cascade_detector(Cascade cascade) {
  return std::make_shared<CascadeDetector>(std::move(cascade));
}

}  // namespace facekit
