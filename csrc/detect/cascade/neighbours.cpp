#include "detect/cascade/neighbours.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace facekit {
namespace {

constexpr double kTolerance = 0.2;

double reach(const CascadeHit& a, const CascadeHit& b) {
  return kTolerance * (std::min(a.w, b.w) + std::min(a.h, b.h)) * 0.5;
}

bool are_neighbours(const CascadeHit& a, const CascadeHit& b) {
  return std::max({std::abs(a.x - b.x), std::abs(a.y - b.y), std::abs(a.x + a.w - b.x - b.w),
                   std::abs(a.y + a.h - b.y - b.h)}) <= reach(a, b);
}

bool gives_way_to(const CascadeHit& inner, const CascadeHit& outer) {
  const auto dx = std::lrint(outer.w * kTolerance);
  const auto dy = std::lrint(outer.h * kTolerance);
  return inner.x >= outer.x - dx && inner.x + inner.w <= outer.x + outer.w + dx &&
         inner.y >= outer.y - dy && inner.y + inner.h <= outer.y + outer.h + dy &&
         (outer.windows > std::max(3, inner.windows) || inner.windows < 3);
}

// For each window, the first window of its cluster.
std::vector<int> find_clusters(const std::vector<CascadeHit>& windows) {
  std::vector<int> firsts(windows.size());
  std::iota(firsts.begin(), firsts.end(), 0);
  const auto first_of = [&](int window) {
    while (firsts[window] != window) window = firsts[window] = firsts[firsts[window]];
    return window;
  };
  // From left to right, a window's neighbours are a short range.
  std::vector<int> by_x = firsts;
  std::ranges::sort(by_x, {}, [&](int i) { return windows[i].x; });
  for (auto a = by_x.begin(); a != by_x.end(); ++a) {
    const CascadeHit& window = windows[*a];
    const double last_x = window.x + reach(window, window);
    for (auto b = a + 1; b != by_x.end() && windows[*b].x <= last_x; ++b) {
      if (!are_neighbours(window, windows[*b])) continue;
      const int one = first_of(*a), other = first_of(*b);
      firsts[std::max(one, other)] = std::min(one, other);
    }
  }
  for (int window = 0; window < std::ssize(firsts); ++window) firsts[window] = first_of(window);
  return firsts;
}

struct Cluster {
  std::int64_t x = 0, y = 0, w = 0, h = 0;
  int windows = 0;
  double last_stage_sum = -INFINITY;

  void add(const CascadeHit& hit) {
    *this = {x + hit.x, y + hit.y,   w + hit.w,
             h + hit.h, windows + 1, std::max(last_stage_sum, hit.last_stage_sum)};
  }
  CascadeHit mean() const {
    const auto share = [&](std::int64_t sum) { return int(std::lrint(sum * (1.f / windows))); };
    return {share(x), share(y), share(w), share(h), windows, last_stage_sum};
  }
};

}  // namespace

std::vector<CascadeHit> group_neighbours(const std::vector<CascadeHit>& windows,
                                         int min_neighbours) {
  std::vector<Cluster> clusters(windows.size());
  for (auto window = windows.begin(); const int first : find_clusters(windows)) {
    clusters[first].add(*window++);
  }
  std::vector<CascadeHit> means, kept;
  for (const Cluster& cluster : clusters) {
    if (cluster.windows > min_neighbours) means.push_back(cluster.mean());
  }
  for (const CascadeHit& mean : means) {
    const auto wins = [&](const auto& other) {
      return &other != &mean && gives_way_to(mean, other);
    };
    if (std::ranges::none_of(means, wins)) kept.push_back(mean);
  }
  return kept;
}

}  // namespace facekit
