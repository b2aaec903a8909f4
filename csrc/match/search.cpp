// Correlates fully only on the coarsest level at which the template still matches itself however
// the pixels fall, and on each finer level only where the one above is promising.
#include <algorithm>
#include <cmath>
#include <deque>
#include <ranges>
#include <stdexcept>

#include "facekit/template.hpp"
#include "image/boxes.hpp"
#include "image/grey.hpp"
#include "match/score_map.hpp"

namespace facekit {
namespace {

constexpr int kLeastSide = 8;  // of the template on its coarsest level
constexpr float kLeastSelfMatch = 0.7f;
constexpr float kSlack = 0.02f;  // what noise may cost a true match on a coarse level
constexpr int kReach = 2;  // pixels about a peak that are searched on the next level
constexpr int kEarlyPeaksPerMatch = 3;
constexpr Size kBlock{64, 8};  // of places, which the kernel scores together
constexpr double kMostBlockShare = 0.3;  // beyond it, a whole map costs less
constexpr double kScaleStep = 1.08;
constexpr float kOffSizeLoss = 0.2f;
constexpr float kMostOverlap = 0.5f;

class Halvings {
 public:
  explicit Halvings(const ImageView& grey) : full_(grey) {}

  ImageView level(int index) {
    while (std::ssize(halves_) < index) halves_.push_back(halved(level(halves_.size())));
    return index ? halves_[index - 1].view() : full_;
  }

 private:
  ImageView full_;
  std::deque<GreyImage> halves_;
};

// The template on each level that can be trusted, and how it scores there at worst.
struct Rung {
  Template pattern;
  float self_match;
};

// Against a copy that was sampled half a coarse pixel away, which is the furthest there is.
float worst_self_match(const ImageView& full, const ImageView& coarse, int level) {
  const Template inner(cropped(coarse, 0, 0, {coarse.width - 1, coarse.height - 1}));
  const int shift = 1 << (level - 1);
  float worst = 1;
  for (const auto& [x, y] : {std::pair{shift, 0}, {0, shift}, {shift, shift}}) {
    Halvings shifted(cropped(full, x, y, {full.width - x, full.height - y}));
    worst = std::min(worst, ScoreMap(shifted.level(level), inner).at(0, 0));
  }
  return worst;
}

std::vector<Rung> ladder(const ImageView& pattern) {
  std::vector<Rung> rungs{{Template(pattern), 1}};
  Halvings halvings(pattern);
  for (int level = 1; std::min(pattern.width, pattern.height) >> level >= kLeastSide; ++level) {
    const float self_match = worst_self_match(pattern, halvings.level(level), level);
    if (self_match < kLeastSelfMatch) break;
    rungs.push_back({Template(halvings.level(level)), self_match});
  }
  return rungs;
}

// Where a parabola through three scores peaks, from the middle one.
float vertex(float before, float middle, float after) {
  const float bend = 2 * middle - before - after;
  return bend > 0 ? std::clamp((after - before) / (2 * bend), -0.5f, 0.5f) : 0;
}

// Climbs from near (x, y) to a peak, and places it to a fraction of a pixel.
TemplateMatch climb(const ImageView& image, const Template& pattern, int x, int y) {
  const Size places = pattern.places_in(image);
  const ImageView window = pattern.view();
  for (float reached = -INFINITY;;) {
    const int left = std::clamp(x - kReach, 0, places.width - 1);
    const int top = std::clamp(y - kReach, 0, places.height - 1);
    const int right = std::clamp(x + kReach, 0, places.width - 1);
    const int bottom = std::clamp(y + kReach, 0, places.height - 1);
    const ScoreMap near(image, pattern, {left, top, {right - left + 1, bottom - top + 1}});
    const Place best = near.best();
    const float score = best.score;
    x = best.x, y = best.y;
    const bool between_columns = left < x && x < right, between_rows = top < y && y < bottom;
    if (score <= reached || (between_columns && between_rows)) {
      const float dx = between_columns ? vertex(near.at(x - 1, y), score, near.at(x + 1, y)) : 0;
      const float dy = between_rows ? vertex(near.at(x, y - 1), score, near.at(x, y + 1)) : 0;
      return {{x + dx, y + dy, 1.f * window.width, 1.f * window.height}, score};
    }
    reached = score;
  }
}

// The best matches so far, none of which overlaps a better one.
class Leaders {
 public:
  Leaders(int count, float min_score) : count_(count), min_score_(min_score) {}

  int count() const { return count_; }

  float score_to_beat() const {
    return std::ssize(matches_) < count_ ? min_score_ : matches_[count_ - 1].score;
  }

  void offer(const TemplateMatch& match) {
    const auto overlaps = [&](const TemplateMatch& other) {
      return share_of_smaller(match.box, other.box) >= kMostOverlap;
    };
    const auto wins = [&](const auto& other) {
      return other.score >= match.score && overlaps(other);
    };
    if (match.score < min_score_ || std::ranges::any_of(matches_, wins)) return;
    std::erase_if(matches_, overlaps);
    const auto at =
        std::ranges::upper_bound(matches_, match.score, std::greater{}, &TemplateMatch::score);
    matches_.insert(at, match);
  }

  std::vector<TemplateMatch> best() const {
    return {matches_.begin(), matches_.begin() + std::min<std::ptrdiff_t>(count_, matches_.size())};
  }

 private:
  int count_;
  float min_score_;
  std::vector<TemplateMatch> matches_;
};

// The blocks of a level's places that hold the given places of the level above, at any sampling.
std::vector<Region> regions_below(const std::vector<Place>& coarse, Size places) {
  const int across = divided_up(places.width, kBlock.width);
  std::vector<char> wanted(region_count(kBlock, places));
  for (const Place& place : coarse) {
    for (const int y : {2 * place.y - 1, 2 * place.y + 1}) {
      for (const int x : {2 * place.x - 1, 2 * place.x + 1}) {
        wanted[std::clamp(y, 0, places.height - 1) / kBlock.height * across +
               std::clamp(x, 0, places.width - 1) / kBlock.width] = true;
      }
    }
  }
  if (std::ranges::count(wanted, true) > kMostBlockShare * wanted.size()) return {{0, 0, places}};
  std::vector<Region> regions;
  for (int index = 0; index < std::ssize(wanted); ++index) {
    if (wanted[index]) regions.push_back(region_at(index, kBlock, places));
  }
  return regions;
}

class OneSizeSearch {
 public:
  OneSizeSearch(Halvings& image, const ImageView& pattern, Leaders& leaders)
      : image_(image), rungs_(ladder(pattern)), leaders_(leaders) {}

  void run() {
    int level = std::ssize(rungs_) - 1;
    std::vector<Region> regions{{0, 0, places_on(level)}};
    for (;; --level) {
      std::vector<ScoreMap> maps;
      for (const Region& region : regions) {
        maps.emplace_back(image_.level(level), rungs_[level].pattern, region);
      }
      follow_best_peaks(maps, level);
      if (level == 0) return;
      // Not only the peaks: along a straight edge, the best place is seldom one until the last
      // level.
      std::vector<Place> promising;
      for (const ScoreMap& map : maps) {
        std::ranges::copy(map.above(bar_on(level)), std::back_inserter(promising));
      }
      regions = regions_below(promising, places_on(level - 1));
    }
  }

 private:
  Size places_on(int level) { return rungs_[level].pattern.places_in(image_.level(level)); }

  // A place that scores no more than this cannot become a leader.
  float bar_on(int level) const {
    const float goal = leaders_.score_to_beat();
    return level ? std::min(goal, goal * rungs_[level].self_match) - kSlack : goal;
  }

  // Early leaders raise the bar, which spares most of the work.
  void follow_best_peaks(const std::vector<ScoreMap>& maps, int level) {
    if (maps.size() == 1) follow(maps[0].best(), level);
    std::vector<Place> peaks;
    for (const ScoreMap& map : maps) {
      std::ranges::copy(map.peaks_above(bar_on(level)), std::back_inserter(peaks));
    }
    std::ranges::stable_sort(peaks, std::greater{}, &Place::score);
    const std::size_t most =
        level ? std::size_t{kEarlyPeaksPerMatch} * leaders_.count() : peaks.size();
    for (const Place& peak : peaks | std::views::take(most)) follow(peak, level);
  }

  void follow(const Place& peak, int level) {
    TemplateMatch match{{1.f * peak.x, 1.f * peak.y}, peak.score};
    for (float zoom = level ? 2 : 1; match.score >= bar_on(level); zoom = 2) {
      level = std::max(level - 1, 0);
      match = climb(image_.level(level), rungs_[level].pattern, std::lrint(zoom * match.box.x),
                    std::lrint(zoom * match.box.y));
      if (level == 0) return leaders_.offer(match);
    }
  }

  Halvings& image_;
  std::vector<Rung> rungs_;
  Leaders& leaders_;
};

// The template at each length of its longer side.
class Sizes {
 public:
  Sizes(const ImageView& pattern, const ImageView& image, const TemplateSearch& search)
      : pattern_(pattern), side_(std::max(pattern.width, pattern.height)) {
    const auto length = [&](double scale) {
      return static_cast<int>(std::clamp(side_ * scale + 0.5, 1.0, 1.0 * Template::kLongestSide));
    };
    shortest = length(search.min_scale), longest = length(search.max_scale);
    const auto fits = [&](Size size) {
      return size.width <= image.width && size.height <= image.height;
    };
    while (longest > shortest && !fits(size_at(longest))) --longest;
  }

  Template at(int length) const {
    GreyImage storage;
    return Template(as_grey(pattern_, size_at(length), storage));
  }

  int shortest, longest;

 private:
  Size size_at(int length) const {
    const auto scaled = [&](int px) { return std::max((px * length + side_ / 2) / side_, 1); };
    return {scaled(pattern_.width), scaled(pattern_.height)};
  }

  ImageView pattern_;
  int side_;
};

// Climbs in size a pixel at a time, about the match's centre.
TemplateMatch refine_size(const ImageView& image, const Sizes& sizes, TemplateMatch best) {
  for (const int step : {1, -1}) {
    for (int length = std::max(best.box.w, best.box.h) + step, misses = 0;
         misses < 2 && sizes.shortest <= length && length <= sizes.longest; length += step) {
      const Template pattern = sizes.at(length);
      const Box& box = best.box;
      const TemplateMatch match =
          climb(image, pattern, std::lrint(box.x + (box.w - pattern.view().width) / 2),
                std::lrint(box.y + (box.h - pattern.view().height) / 2));
      misses = match.score > best.score ? 0 : misses + 1;  // odd and even sizes centre differently
      if (!misses) best = match;
    }
  }
  return best;
}

}  // namespace

std::vector<TemplateMatch> find_template(const ImageView& grey, const Template& pattern,
                                         const TemplateSearch& search) {
  if (!(0 < search.min_scale && search.min_scale <= search.max_scale)) {
    throw std::invalid_argument("scales must be positive, the smaller one first");
  }
  if (search.count < 1) throw std::invalid_argument("count must be 1 or more");
  if (!(std::abs(search.min_score) <= 1))
    throw std::invalid_argument("min_score must be from -1 to 1");
  const Sizes sizes(pattern.view(), grey, search);
  sizes.at(sizes.shortest).places_in(grey);

  // A size between two that are searched scores less there than it will once refined.
  const float allowance = sizes.shortest < sizes.longest ? kOffSizeLoss : 0;
  Leaders rough(search.count, search.min_score - allowance);
  Halvings levels(grey);
  for (int length = sizes.shortest;;) {
    OneSizeSearch(levels, sizes.at(length).view(), rough).run();
    if (length == sizes.longest) break;
    length = std::clamp<int>(length * kScaleStep, length + 1, sizes.longest);
  }
  Leaders refined(search.count, search.min_score);
  for (const TemplateMatch& match : rough.best()) refined.offer(refine_size(grey, sizes, match));
  return refined.best();
}

}  // namespace facekit
