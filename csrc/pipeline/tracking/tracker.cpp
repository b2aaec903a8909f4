#include "pipeline/tracking/tracker.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "detect/nearby.hpp"
#include "facekit/template.hpp"
#include "image/boxes.hpp"
#include "image/resample.hpp"
#include "pipeline/tracking/steady.hpp"

namespace facekit {
namespace {

constexpr int kFramesBetweenSearches = 10;
constexpr int kMostFollowedFaces = 8;  // more cost as much as a full search
constexpr int kRememberedFrames = 90;
constexpr Vicinity kVicinity{.margin = 0.4f, .least_face = 0.55f};
constexpr float kSameFaceShare = 0.6f;  // of the smaller box
constexpr float kSureScore = 0.75f;  // a doubtful face comes and goes, and is not worth a search
constexpr float kBoxNoise = 0.04f;  // in sizes

// How far a face may be from where it was expected, in sizes, and how alike it must then look.
constexpr float kNearShift = 0.6f, kFarShift = 3;
constexpr float kMostSizeRatio = 1.7f;
constexpr float kLeastCorrelation = 0.4f, kSureCorrelation = 0.8f;
constexpr int kUncheckedFrames = 3;
constexpr int kTemplatePx = 20;

float shift_between(const Box& a, const Box& b) {
  return std::hypot(centre_x(a) - centre_x(b), centre_y(a) - centre_y(b)) / size_of(a);
}

// The correlation at the best of small shifts.
float best_correlation(const GreyImage& a, const GreyImage& b) {
  float scores[5 * 5];
  Template(cropped(a.view(), 2, 2, {kTemplatePx - 4, kTemplatePx - 4})).match(b.view(), scores);
  return std::ranges::max(scores);
}

Box steadied(const Box& last, const Box& found, const ImageView& frame) {
  const float move = shift_between(last, found), growth = size_of(found) / size_of(last) - 1;
  const float share = share_to_follow(move * move + growth * growth / 4, kBoxNoise);
  MeanBox mean;
  mean.add(last, 1 - share);
  mean.add(found, share);
  return cut_to(mean.mean(), frame);
}

}  // namespace

Tracker::Tracker(std::shared_ptr<const Detector> detector, const DetectOptions& options)
    : detector_(std::move(detector)), options_(options) {}

Box Tracker::Track::expected() const {
  const float frames = std::min(missed + 1, kFramesBetweenSearches);
  return {last.box.x + frames * velocity.x, last.box.y + frames * velocity.y, last.box.w,
          last.box.h};
}

std::vector<TrackedFace> Tracker::follow(const ImageView& frame) {
  validate(frame);
  const bool resized = follow_resize({frame.width, frame.height});
  const bool cut = cuts_.is_cut(frame) || resized;
  for (Track& track : tracks_) track.crossed_a_cut |= cut;
  const auto followed = std::ranges::count(tracks_, 0, &Track::missed);
  const bool can_follow = !cut && followed <= kMostFollowedFaces;
  std::vector<Detection> faces;
  if (!can_follow || options_.thorough || ++frames_since_search_ >= kFramesBetweenSearches ||
      !add_faces_near_tracks(frame, faces) || faces.empty()) {
    faces = detector_->detect(frame, options_);
    frames_since_search_ = 0;
    if (can_follow) add_faces_near_tracks(frame, faces);  // those too small for a full search
  }
  update_tracks(faces, frame);
  std::erase_if(tracks_, [](const Track& track) { return track.missed > kRememberedFrames; });

  std::vector<TrackedFace> seen;
  for (const Track& track : tracks_) {
    if (!track.missed) seen.push_back({track.last, track.number});
  }
  std::ranges::stable_sort(seen, {}, [](const TrackedFace& face) { return -face.detection.score; });
  return seen;
}

bool Tracker::follow_resize(Size size) {
  const Size before = std::exchange(frame_size_, size);
  if (size == before) return false;
  for (Track& track : tracks_) {
    const float across = 1.f * size.width / before.width, down = 1.f * size.height / before.height;
    Box& box = track.last.box;
    box = {box.x * across, box.y * down, box.w * across, box.h * down};
  }
  return true;
}

bool Tracker::add_faces_near_tracks(const ImageView& frame, std::vector<Detection>& faces) const {
  bool complete = true;
  for (const Track& track : tracks_) {
    const Box expected = track.expected();
    const auto is_known = [&](const Box& box) {
      return std::ranges::any_of(faces, [&](const Detection& face) {
        return share_of_smaller(face.box, box) > kSameFaceShare;
      });
    };
    if (track.missed > kUncheckedFrames || track.crossed_a_cut || is_known(expected)) continue;
    const auto near = detect_near(*detector_, frame, expected, kVicinity, options_.min_score);
    const auto shift = [&](const Detection& face) { return shift_between(expected, face.box); };
    const auto nearest = std::ranges::min_element(near, {}, shift);
    if (nearest != near.end() && shift(*nearest) < kNearShift && !is_known(nearest->box)) {
      faces.push_back(*nearest);
    } else {
      complete &= track.missed > 0 || track.last.score < kSureScore;
    }
  }
  return complete;
}

std::optional<float> Tracker::Track::match_cost(const Box& box, const GreyImage& picture) const {
  const float shift = std::min(shift_between(expected(), box), shift_between(last.box, box));
  const auto [smaller, larger] = std::minmax({size_of(last.box), size_of(box)});
  if (shift > kFarShift || larger > kMostSizeRatio * smaller) return {};

  const float correlation = best_correlation(face_template, picture);
  const bool has_jumped = crossed_a_cut || shift > kNearShift;
  if (has_jumped && correlation < kSureCorrelation) return {};
  if (missed > kUncheckedFrames && correlation < kLeastCorrelation) return {};
  return shift + 2 * (1 - correlation) + (missed > 0);
}

void Tracker::Track::move_to(Detection face, GreyImage picture, const ImageView& frame) {
  if (missed == 0 && !crossed_a_cut) {
    face.box = steadied(last.box, face.box, frame);
    velocity = {(velocity.x + centre_x(face.box) - centre_x(last.box)) / 2,
                (velocity.y + centre_y(face.box) - centre_y(last.box)) / 2};
  } else {
    velocity = {};
  }
  last = face;
  face_template = std::move(picture);
  missed = 0;
  crossed_a_cut = false;
}

std::vector<std::optional<std::size_t>> Tracker::match(
    const std::vector<Detection>& faces, const std::vector<GreyImage>& pictures) const {
  std::vector<std::tuple<float, std::size_t, std::size_t>> pairs;  // the cost, the track, the face
  for (std::size_t track = 0; track < tracks_.size(); ++track) {
    for (std::size_t face = 0; face < faces.size(); ++face) {
      if (const auto cost = tracks_[track].match_cost(faces[face].box, pictures[face]))
        pairs.emplace_back(*cost, track, face);
    }
  }
  std::ranges::sort(pairs);

  std::vector<std::optional<std::size_t>> face_of_track(tracks_.size());
  std::vector<bool> is_taken(faces.size());
  for (const auto& [cost, track, face] : pairs) {
    if (face_of_track[track] || is_taken[face]) continue;
    face_of_track[track] = face;
    is_taken[face] = true;
  }
  return face_of_track;
}

void Tracker::update_tracks(const std::vector<Detection>& faces, const ImageView& frame) {
  std::vector<GreyImage> pictures;
  for (const Detection& face : faces)
    pictures.push_back(grey_crop(frame, face.box, {kTemplatePx, kTemplatePx}));

  const auto face_of_track = match(faces, pictures);
  std::vector<bool> is_new(faces.size(), true);
  for (std::size_t track = 0; track < face_of_track.size(); ++track) {
    if (const auto face = face_of_track[track]) {
      tracks_[track].move_to(faces[*face], std::move(pictures[*face]), frame);
      is_new[*face] = false;
    } else {
      ++tracks_[track].missed;
    }
  }
  for (std::size_t face = 0; face < faces.size(); ++face) {
    if (!is_new[face]) continue;
    tracks_.push_back({.number = next_number_++,
                       .last = faces[face],
                       .face_template = std::move(pictures[face])});
  }
}

}  // namespace facekit
