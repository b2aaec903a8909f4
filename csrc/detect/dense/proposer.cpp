#include "detect/dense/proposer.hpp"

#include <algorithm>
#include <cmath>

#include "detect/dense/regions.hpp"
#include "detect/dense/tune.hpp"
#include "detect/grouping.hpp"
#include "image/boxes.hpp"

namespace facekit {
namespace {

const PyramidSpec kPyramid{.reliable_face_px = 18,
                           .default_area_px = tune("AREA", 200'000),
                           .least_side_px = 96,
                           .last_side_px = 72,
                           .step = tune("STEP", 2.5f)};

// Sizes here are the root of a box's area, in the pixels that were searched.
const float kLeastScore = tune("LEAST", 0.15f);
const float kLeastThoroughScore = tune("THOROUGH", 0.15f);
const float kLeastCoarseSizePx = tune("COARSE", 16);  // the level before has had a better look

const float kZoom = tune("ZOOM", 2.5f);
const float kLeastZoom = 1.4f;  // less would see nothing new
const float kLargestZoomedScale = tune("ZMAX", 1.5f);
const float kTinySizePx = tune("TINY", 12);
const float kLeastTinyScore = tune("SEED", 0.15f);
const float kLargestZoomedSizePx = tune("ZBIG", 40);
const float kZoomMarginPx = tune("MARGIN", 10);

float sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }
float logit_of(float score) { return std::log(score / (1 - score)); }

// A face that a region's edge cuts has a wrong box, unless that edge is the picture's.
bool is_cut(const Box& face, const Box& region, const ImageView& image) {
  return (face.x < region.x && region.x > 0) || (face.y < region.y && region.y > 0) ||
         (face.x + face.w > region.x + region.w && region.x + region.w < image.width) ||
         (face.y + face.h > region.y + region.h && region.y + region.h < image.height);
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
  const WindowScoring of_pyramid{
      logit_of(std::min(least_score, kLeastTinyScore)), [](float logit, float size_px, int level) {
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
  std::vector<Box> surroundings;
  for (const Detection& face : group_windows(windows, image, kLeastTinyScore, least_side)) {
    if (is_tiny(face)) surroundings.push_back(grown(face.box, kZoomMarginPx / zoomed_scale));
  }
  const float keep = tune("KEEP", 0);
  for (Detection& window : windows) {
    if (is_tiny(window)) window.score *= keep;
  }

  const WindowScoring of_zoom{logit_of(least_score), [](float logit, float size_px, int) {
                                return size_px > kLargestZoomedSizePx ? 0 : sigmoid(logit);
                              }};
  for (const auto& [region, size] :
       covering_regions(surroundings, image, zoomed_scale, zoom_.side_multiple)) {
    for (const Detection& window : search_region(zoom_, image, region, size, of_zoom)) {
      if (!is_cut(window.box, region, image)) windows.push_back(window);
    }
  }
  return group_windows(std::move(windows), image, least_score, least_side);
}

}  // namespace facekit
