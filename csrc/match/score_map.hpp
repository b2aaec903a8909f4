#pragma once

#include <algorithm>
#include <vector>

#include "facekit/template.hpp"
#include "match/region.hpp"

namespace facekit {

struct Place {
  int x = 0;
  int y = 0;
  float score = 0;
};

// A template's score at each place in a picture, or in a region of it.
class ScoreMap {
 public:
  ScoreMap(const ImageView& grey, const Template& pattern)
      : ScoreMap(grey, pattern, {0, 0, pattern.places_in(grey)}) {}

  ScoreMap(const ImageView& grey, const Template& pattern, const Region& region)
      : left_(region.x),
        top_(region.y),
        size_(region.places),
        scores_(std::size_t{1} * size_.width * size_.height) {
    const Size pixels{size_.width + pattern.view().width - 1,
                      size_.height + pattern.view().height - 1};
    pattern.match(cropped(grey, left_, top_, pixels), scores_.data());
  }

  float at(int x, int y) const {
    return scores_[std::ptrdiff_t{y - top_} * size_.width + x - left_];
  }

  Place best() const { return place(std::ranges::max_element(scores_) - scores_.begin()); }

  std::vector<Place> above(float bar) const {
    std::vector<Place> found;
    for (std::ptrdiff_t index = 0; const float score : scores_) {
      if (score > bar) found.push_back(place(index));
      ++index;
    }
    return found;
  }

  // Those that no neighbour beats; of a plateau, the first.
  std::vector<Place> peaks_above(float bar) const {
    std::vector<Place> found = above(bar);
    std::erase_if(found, [&](const Place& place) { return !is_peak(place.x, place.y); });
    return found;
  }

 private:
  Place place(std::ptrdiff_t index) const {
    return {left_ + static_cast<int>(index % size_.width),
            top_ + static_cast<int>(index / size_.width), scores_[index]};
  }

  bool is_peak(int x, int y) const {
    for (int v = std::max(y - 1, top_); v < std::min(y + 2, top_ + size_.height); ++v) {
      for (int u = std::max(x - 1, left_); u < std::min(x + 2, left_ + size_.width); ++u) {
        const bool earlier = v < y || (v == y && u < x);
        if (earlier ? at(u, v) >= at(x, y) : at(u, v) > at(x, y)) return false;
      }
    }
    return true;
  }

  int left_;
  int top_;
  Size size_;
  std::vector<float> scores_;
};

}  // namespace facekit
