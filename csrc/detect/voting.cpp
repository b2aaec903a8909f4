#include "detect/voting.hpp"

#include <algorithm>
#include <cmath>

#include "image/boxes.hpp"

namespace facekit {
namespace {

// Some detectors box a face from brows to lips and others the whole head, so IoU would not do.
constexpr float kMostSizeRatio = 2;
constexpr float kMostShift = 0.3f;  // between the centres, in mean sizes

bool is_same_face(const Box& a, const Box& b) {
  const float across = centre_x(a) - centre_x(b), down = centre_y(a) - centre_y(b);
  if (std::abs(across) > a.w + b.w) return false;
  const float size_a = size_of(a), size_b = size_of(b);
  return std::max(size_a, size_b) <= kMostSizeRatio * std::min(size_a, size_b) &&
         std::hypot(across, down) <= kMostShift * (size_a + size_b) / 2;
}

struct Ballot {
  Detection detection;
  std::size_t member;
};

}  // namespace

float deciding_score(std::span<float> scores, int votes) {
  std::ranges::sort(scores, std::greater{});
  return scores[votes - 1];
}

// Best first, so a lower min_score only adds votes, and changes no score that a higher one gave.
std::vector<Detection> count_votes(const std::vector<std::vector<Detection>>& of_members,
                                   int votes) {
  std::vector<Ballot> ballots;
  for (std::size_t member = 0; member < of_members.size(); ++member) {
    for (const Detection& detection : of_members[member]) ballots.push_back({detection, member});
  }
  std::ranges::stable_sort(ballots, {}, [](const Ballot& b) { return -b.detection.score; });

  std::vector<std::vector<Ballot>> faces;
  for (const Ballot& ballot : ballots) {
    const auto face = std::ranges::find_if(faces, [&](const std::vector<Ballot>& cast) {
      return is_same_face(cast[0].detection.box, ballot.detection.box) &&
             std::ranges::count(cast, ballot.member, &Ballot::member) == 0;
    });
    (face == faces.end() ? faces.emplace_back() : *face).push_back(ballot);
  }

  std::vector<Detection> elected;
  for (const std::vector<Ballot>& cast : faces) {
    if (std::ssize(cast) < votes) continue;
    std::vector<float> scores;
    for (const Ballot& ballot : cast) scores.push_back(ballot.detection.score);
    elected.push_back(std::ranges::min(cast, {}, &Ballot::member).detection);
    elected.back().score = deciding_score(scores, votes);
  }
  std::ranges::stable_sort(elected, std::greater{}, &Detection::score);
  return elected;
}

}  // namespace facekit
