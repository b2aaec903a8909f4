#include "detect/dense/proposer.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "detect/dense/regions.hpp"
#include "detect/grouping.hpp"
#include "image/boxes.hpp"

namespace facekit {
namespace {

constexpr PyramidSpec kPyramid{.reliable_face_px = 18,
                               .default_area_px = 140'000,
                               .least_side_px = 96,
                               .last_side_px = 72,
                               .step = 2.5f};

// Sizes here are the root of a box's area, in the pixels that were searched.
constexpr float kLeastScore = 0.13f;
constexpr float kLeastThoroughScore = 0.11f;
constexpr float kLeastCoarseSizePx = 16;  // the level before has had a better look

constexpr float kZoom = 2.2f;
constexpr float kLeastZoom = 1.4f;  // less would see nothing new
constexpr float kLargestZoomedScale = 1.5f;
constexpr float kTinySizePx = 12;
constexpr float kLeastTinyScore = 0.25f;
constexpr float kLeastThoroughTinyScore = 0.18f;
constexpr float kUnzoomedTrust = 0.8f;  // so that the zoom's box of the same face wins
constexpr float kLargestZoomedSizePx = 40;
constexpr float kZoomMarginPx = 10;

// Faces that the first pass barely sees come in crowds. So where the zoom finds one, it goes on to
// the faint windows nearby.
constexpr float kLeastFaintScore = 0.02f, kSureScore = 0.7f;
constexpr float kFaintSizePx = 6.8f, kNeighbourhoodPx = 44;

float sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }
float logit_of(float score) { return std::log(score / (1 - score)); }

// A face that a region's edge cuts has a wrong box, unless that edge is the picture's.
bool is_cut(const Box& face, const Box& region, const ImageView& image) {
  return (face.x < region.x && region.x > 0) || (face.y < region.y && region.y > 0) ||
         (face.x + face.w > region.x + region.w && region.x + region.w < image.width) ||
         (face.y + face.h > region.y + region.h && region.y + region.h < image.height);
}

// The windows of a finer search about the seeds, which are in `image`'s pixels.
std::vector<Detection> zoom_about(const SearchNetwork& network, const ImageView& image,
                                  std::span<const Detection> seeds, float scale,
                                  float least_score) {
  std::vector<Box> surroundings;
  for (const Detection& seed : seeds)
    surroundings.push_back(grown(seed.box, kZoomMarginPx / scale));
  const WindowScoring scoring{logit_of(least_score), [](float logit, float size_px, int) {
                                return size_px > kLargestZoomedSizePx ? 0 : sigmoid(logit);
                              }};
  std::vector<Detection> windows;
  for (const auto& [region, size] :
       covering_regions(surroundings, image, scale, network.side_multiple)) {
    for (const Detection& window : search_region(network, image, region, size, scoring)) {
      if (!is_cut(window.box, region, image)) windows.push_back(window);
    }
  }
  return windows;
}

// Moves out those that pass.
std::vector<Detection> taken_from(std::vector<Detection>& faces, const auto& passes) {
  const auto moved = std::ranges::stable_partition(faces, std::not_fn(passes));
  std::vector<Detection> taken(moved.begin(), moved.end());
  faces.erase(moved.begin(), moved.end());
  return taken;
}

}  // namespace

Proposer::Proposer(SearchNetwork whole, SearchNetwork zoom)
    : whole_(std::move(whole)), zoom_(std::move(zoom)) {}

double Proposer::first_scale(int width, int height, const DetectOptions& options) {
  return facekit::first_scale(width, height, options, kPyramid);
}

std::vector<Detection> Proposer::candidates(const ImageView& image,
                                            const DetectOptions& options) const {
  const float least_score = options.thorough ? kLeastThoroughScore : kLeastScore;
  const float least_tiny_score = options.thorough ? kLeastThoroughTinyScore : kLeastTinyScore;
  const WindowScoring of_pyramid{
      logit_of(kLeastFaintScore), [](float logit, float size_px, int level) {
        return level > 0 && size_px < kLeastCoarseSizePx ? 0 : sigmoid(logit);
      }};
  auto windows = search_pyramid(whole_, image, plan_pyramid(image, options, kPyramid), of_pyramid);

  // The verifier may enlarge a box, so those a little under min_face stay.
  const float least_side = 0.6f * options.min_face_px.value_or(0);
  const float scale = first_scale(image.width, image.height, options);
  const float zoomed_scale = std::min(kZoom * scale, kLargestZoomedScale);
  if (zoomed_scale < kLeastZoom * scale)
    return group_windows(std::move(windows), image, least_score, least_side);

  const auto is_tiny = [&](const Detection& window) {
    return size_of(window.box) * scale < kTinySizePx;
  };
  std::vector<Detection> faint = taken_from(windows, [&](const Detection& window) {
    return is_tiny(window) && window.score < least_tiny_score;
  });
  std::erase_if(windows, [](const Detection& window) { return window.score < kVotingScore; });
  std::vector<Detection> seeds = group_windows(windows, image, least_tiny_score, least_side);
  std::erase_if(seeds, std::not_fn(is_tiny));
  for (Detection& window : windows) {
    if (is_tiny(window)) window.score *= kUnzoomedTrust;
  }

  while (!seeds.empty()) {
    std::vector<Detection> found = zoom_about(zoom_, image, seeds, zoomed_scale, least_tiny_score);
    windows.insert(windows.end(), found.begin(), found.end());
    std::vector<Box> neighbourhoods;
    for (const Detection& face : group_windows(std::move(found), image, kSureScore, 0)) {
      if (size_of(face.box) * scale < kFaintSizePx)
        neighbourhoods.push_back(grown(face.box, kNeighbourhoodPx / 2 / scale));
    }
    const auto is_near = [&](const Detection& face) {
      return std::ranges::any_of(neighbourhoods,
                                 [&](const Box& near) { return shared_area(near, face.box) > 0; });
    };
    seeds = group_windows(taken_from(faint, is_near), image, kLeastFaintScore, least_side);
  }
  return group_windows(std::move(windows), image, least_score, least_side);
}

}  // namespace facekit
