#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "detect/boxes.hpp"
#include "detect/grouping.hpp"
#include "facekit/association.hpp"

namespace facekit {
namespace {

// In sizes of the proposed box.
constexpr float kMargin = 0.25f;
constexpr float kLeastFace = 0.7f;

class Verification final : public Detector {
 public:
  Verification(std::shared_ptr<const Detector> proposer, std::shared_ptr<const Detector> verifier)
      : proposer_(std::move(proposer)), verifier_(std::move(verifier)) {}

  std::vector<Detection> detect(const ImageView& image,
                                const DetectOptions& options) const override {
    validate(options);
    std::vector<Detection> verified;
    for (const Detection& proposal : proposer_->detect(image, {options.min_face_px, 0.f})) {
      const auto& [x, y, w, h] = proposal.box;
      const float size = std::max(w, h), margin = kMargin * size;
      const Box around = cut_to({x - margin, y - margin, w + 2 * margin, h + 2 * margin}, image);
      const int left = around.x, top = around.y;
      const Size crop{std::max<int>(around.w, 1), std::max<int>(around.h, 1)};
      const DetectOptions nearby{std::max(kLeastFace * size, kLeastMinFacePx), options.min_score};
      for (Detection face : verifier_->detect(cropped(image, left, top, crop), nearby)) {
        face.box.x += left;
        face.box.y += top;
        verified.push_back(face);
      }
    }
    return group_windows(std::move(verified), image, 0, 0);
  }

  double finest_scale(int width, int height, const DetectOptions& options) const override {
    return proposer_->finest_scale(width, height, options) / kLeastFace;
  }

 private:
  std::shared_ptr<const Detector> proposer_;
  std::shared_ptr<const Detector> verifier_;
};

}  // namespace

std::shared_ptr<Detector> verify_proposals(std::shared_ptr<const Detector> proposer,
                                           std::shared_ptr<const Detector> verifier) {
  if (!proposer || !verifier) throw std::invalid_argument("a detector is null");
  return std::make_shared<Verification>(std::move(proposer), std::move(verifier));
}

}  // namespace facekit
