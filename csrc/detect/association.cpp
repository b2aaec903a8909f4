#include "facekit/association.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "detect/rowley/detector.hpp"
#include "detect/voting.hpp"

namespace facekit {
namespace {

using Members = std::vector<std::shared_ptr<const Detector>>;

class Association final : public Detector {
 public:
  Association(Members members, int votes) : members_(std::move(members)), votes_(votes) {}

  std::vector<Detection> detect(const ImageView& image,
                                const DetectOptions& options) const override {
    std::vector<std::vector<Detection>> found;
    for (int empty_handed = 0; const auto& member : members_) {
      empty_handed += found.emplace_back(member->detect(image, options)).empty();
      if (std::ssize(members_) - empty_handed < votes_) return {};
    }
    return count_votes(found, votes_);
  }

  double finest_scale(int width, int height, const DetectOptions& options) const override {
    double finest = 0;
    for (const auto& member : members_) {
      finest = std::max(finest, member->finest_scale(width, height, options));
    }
    return finest;
  }

 private:
  Members members_;
  int votes_;
};

}  // namespace

std::shared_ptr<Detector> associate(Members members, int votes) {
  if (std::ranges::count(members, nullptr)) throw std::invalid_argument("a member is null");
  if (votes < 1 || votes > std::ssize(members)) {
    throw std::invalid_argument("votes must be from 1 to the number of detectors, " +
                                std::to_string(members.size()));
  }
  if (auto joined = join_rowley_networks(members, votes)) return joined;
  return std::make_shared<Association>(std::move(members), votes);
}

}  // namespace facekit
