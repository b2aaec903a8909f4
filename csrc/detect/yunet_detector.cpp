#include <algorithm>
#include <cmath>

#include "detect/grouping.hpp"
#include "detect/load.hpp"
#include "detect/pyramid.hpp"
#include "facekit/error.hpp"
#include "image/resample.hpp"

namespace facekit {
namespace {

constexpr float kDefaultScore = 0.6f;
constexpr int kStrides[] = {8, 16, 32};
constexpr int kSideMultiple = 32;
constexpr PyramidSpec kPyramid{.reliable_face_px = 16,
                               .default_area_px = 640 * 480,
                               .least_side_px = 96,
                               .last_side_px = 768,
                               .step = 4};

class YuNetDetector final : public Detector {
 public:
  explicit YuNetDetector(std::shared_ptr<const Network> network) : network_(std::move(network)) {
    const NetworkSignature& signature = network_->signature();
    if (const auto [batch, channels, height, width] = signature.input; width && height) {
      fixed_canvas_ = {width, height};
    }
    for (const int stride : kStrides) {
      for (const char* kind : {"cls_", "obj_", "bbox_"}) {
        outputs_.push_back(kind + std::to_string(stride));
        if (std::ranges::count(signature.outputs, outputs_.back()) == 0) {
          throw ModelError(signature.name + ": a detector needs YuNet's outputs, but '" +
                           outputs_.back() + "' is missing");
        }
      }
    }
  }

  std::vector<Detection> detect(const ImageView& image,
                                const DetectOptions& options) const override {
    validate(image);
    validate(options);
    const float min_score = options.min_score.value_or(kDefaultScore);
    const float least_score = std::min(min_score, kVotingScore);
    std::vector<Detection> windows;
    if (fixed_canvas_) {
      const Level level = scaled_level(image, finest_scale(image.width, image.height, options));
      scan(image, level, *fixed_canvas_, least_score, windows);
    } else {
      const auto padded = [](int side) { return (side + kSideMultiple - 1) & -kSideMultiple; };
      for (const Level& level : plan_pyramid(image, options, kPyramid)) {
        scan(image, level, {padded(level.width), padded(level.height)}, least_score, windows);
      }
    }
    return group_windows(std::move(windows), image, min_score, options.min_face_px.value_or(0));
  }

  double finest_scale(int width, int height, const DetectOptions& options) const override {
    if (!fixed_canvas_) return first_scale(width, height, options, kPyramid);
    return std::min(1.0 * fixed_canvas_->width / width, 1.0 * fixed_canvas_->height / height);
  }

 private:
  void scan(const ImageView& image, const Level& level, const Level& canvas, float least_score,
            std::vector<Detection>& windows) const {
    const std::size_t area = static_cast<std::size_t>(canvas.width) * canvas.height;
    thread_local std::vector<std::uint8_t> rgbx;
    thread_local std::vector<float> bgr;
    rgbx.assign(area * kRgbxBytes, 0);
    bgr.resize(area * 3);
    resample(image, bounds(image),
             {rgbx.data(), level.width, level.height, canvas.width * kRgbxBytes});
    split_planes(rgbx.data(), area, &bgr[2 * area], &bgr[area], &bgr[0]);
    const auto tensors = network_->run(bgr.data(), {1, 3, canvas.height, canvas.width}, outputs_);

    for (auto tensor = tensors.begin(); const int stride : kStrides) {
      const auto& classes = *tensor++;
      const auto& objects = *tensor++;
      const auto& boxes = *tensor++;
      const std::size_t columns = canvas.width / stride;
      const std::size_t cells = columns * (canvas.height / stride);
      if (classes.size() != cells || objects.size() != cells || boxes.size() != 4 * cells) {
        throw ModelError(network_->signature().name + ": its outputs lack YuNet's shapes");
      }
      for (std::size_t i = 0; i < cells; ++i) {
        const float squared_score = classes[i] * objects[i];
        if (squared_score < least_score * least_score) continue;
        const float* box = &boxes[4 * i];
        windows.push_back(
            {box_in_image((i % columns + box[0]) * stride, (i / columns + box[1]) * stride,
                          std::exp(box[2]) * stride, std::exp(box[3]) * stride, level, image),
             std::min(std::sqrt(squared_score), 1.f)});
      }
    }
  }

  std::shared_ptr<const Network> network_;
  std::optional<Level> fixed_canvas_;
  std::vector<std::string> outputs_;
};

}  // namespace

std::shared_ptr<Detector> make_yunet_detector(std::shared_ptr<const Network> network) {
  return std::make_shared<YuNetDetector>(std::move(network));
}

}  // namespace facekit
