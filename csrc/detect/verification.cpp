#include <stdexcept>

#include "detect/grouping.hpp"
#include "detect/nearby.hpp"
#include "facekit/association.hpp"

namespace facekit {
namespace {

constexpr Vicinity kVicinity{.margin = 0.25f, .least_face = 0.7f};

class Verification final : public Detector {
 public:
  Verification(std::shared_ptr<const Detector> proposer, std::shared_ptr<const Detector> verifier)
      : proposer_(std::move(proposer)), verifier_(std::move(verifier)) {}

  std::vector<Detection> detect(const ImageView& image,
                                const DetectOptions& options) const override {
    validate(options);
    std::vector<Detection> verified;
    for (const Detection& proposal : proposer_->detect(image, {options.min_face_px, 0.f})) {
      const auto near = detect_near(*verifier_, image, proposal.box, kVicinity, options.min_score);
      verified.insert(verified.end(), near.begin(), near.end());
    }
    return group_windows(std::move(verified), image, 0, 0);
  }

  double finest_scale(int width, int height, const DetectOptions& options) const override {
    return proposer_->finest_scale(width, height, options) / kVicinity.least_face;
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
