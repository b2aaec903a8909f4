#include "detect/rowley/merging.hpp"

#include <algorithm>
#include <cmath>

#include "image/boxes.hpp"

namespace facekit {
namespace {

constexpr float kReach = 0.13f;  // between centres, in widths
constexpr float kMostSizeRatio = 1.5f;  // two levels either way
constexpr float kEvenSupport = 4;  // scores one half
constexpr float kMostOverlap = 0.4f;  // of the smaller box

float hit_x(const WeighedWindow& hit) { return centre_x(hit.box); }

Detection with_neighbours(const Box& box, const std::vector<WeighedWindow>& by_x) {
  const float reach = kReach * box.w;
  MeanBox mean;
  for (auto hit = std::ranges::lower_bound(by_x, centre_x(box) - reach, {}, hit_x);
       hit != by_x.end() && hit_x(*hit) <= centre_x(box) + reach; ++hit) {
    const auto [smaller, larger] = std::minmax(hit->box.w, box.w);
    if (std::abs(centre_y(hit->box) - centre_y(box)) <= reach &&
        larger < kMostSizeRatio * smaller) {
      mean.add(hit->box, hit->weight);
    }
  }
  return {mean.mean(), mean.weight() / (mean.weight() + kEvenSupport)};
}

}  // namespace

std::vector<Detection> merge_hits(std::vector<WeighedWindow> hits, const ImageView& image,
                                  float min_score) {
  std::ranges::stable_sort(hits, {}, hit_x);
  std::vector<Detection> merged, faces;
  for (const WeighedWindow& hit : hits) {
    const Detection face = with_neighbours(hit.box, hits);
    if (face.score >= min_score) merged.push_back({cut_to(face.box, image), face.score});
  }
  std::ranges::stable_sort(merged, std::greater{}, &Detection::score);
  for (const Detection& face : merged) {
    const auto hides = [&](const Detection& better) {
      return share_of_smaller(face.box, better.box) > kMostOverlap;
    };
    if (std::ranges::none_of(faces, hides)) faces.push_back(face);
  }
  return faces;
}

}  // namespace facekit
