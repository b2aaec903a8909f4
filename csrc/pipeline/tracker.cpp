#include "pipeline/tracker.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "detect/boxes.hpp"
#include "detect/nearby.hpp"
#include "facekit/template.hpp"
#include "image/resample.hpp"
#include "pipeline/steady.hpp"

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
constexpr float kLeastLikeness = 0.4f, kSureLikeness = 0.8f;
constexpr int kUncheckedFrames = 3;
constexpr int kLookPx = 20;

constexpr int kThumbnailPx = 16, kSamplesPerCell = 3;
constexpr float kCutLevels = 20;  // the mean change of the thumbnail's cells

float size_of(const Box& box) { return std::sqrt(area(box)); }

float shift_between(const Box& a, const Box& b) {
  return std::hypot(centre_x(a) - centre_x(b), centre_y(a) - centre_y(b)) / size_of(a);
}

GreyImage look_of(const ImageView& frame, const Box& box) {
  std::uint8_t colour[kLookPx * kLookPx * kRgbxBytes];
  const RgbxView view{colour, kLookPx, kLookPx, kLookPx * kRgbxBytes};
  resample(frame, box, view);
  GreyImage look;
  as_grey(view.readable(), look);
  return look;
}

// The correlation at the best of small shifts.
float likeness(const GreyImage& a, const GreyImage& b) {
  float scores[5 * 5];
  Template(cropped(a.view(), 2, 2, {kLookPx - 4, kLookPx - 4})).match(b.view(), scores);
  return std::ranges::max(scores);
}

// From a sparse grid, since it is made for every frame.
std::vector<float> thumbnail_of(const ImageView& frame) {
  constexpr int kSamples = kThumbnailPx * kSamplesPerCell;
  const int pixel_bytes = bytes_per_pixel(frame.format), green = pixel_bytes > 1;
  std::vector<float> cells(kThumbnailPx * kThumbnailPx);
  for (std::ptrdiff_t y = 0; y < kSamples; ++y) {
    const std::uint8_t* row = frame.pixels + y * frame.height / kSamples * frame.row_bytes;
    for (std::ptrdiff_t x = 0; x < kSamples; ++x) {
      cells[y / kSamplesPerCell * kThumbnailPx + x / kSamplesPerCell] +=
          row[x * frame.width / kSamples * pixel_bytes + green] *
          (1.f / kSamplesPerCell / kSamplesPerCell);
    }
  }
  return cells;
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
  return {last.box.x + frames * step.x, last.box.y + frames * step.y, last.box.w, last.box.h};
}

std::vector<TrackedFace> Tracker::follow(const ImageView& frame) {
  validate(frame);
  const bool cut = is_cut(frame);
  for (Track& track : tracks_) track.crossed_a_cut |= cut;
  const auto followed = std::ranges::count(tracks_, 0, &Track::missed);
  const bool can_follow = !cut && followed <= kMostFollowedFaces;
  std::vector<Detection> faces;
  if (!can_follow || ++frames_since_search_ >= kFramesBetweenSearches ||
      !add_faces_near_tracks(frame, faces) || faces.empty()) {
    faces = detector_->detect(frame, options_);
    frames_since_search_ = 0;
    if (can_follow) add_faces_near_tracks(frame, faces);  // those too small for a full search
  }
  assign(faces, frame);
  std::erase_if(tracks_, [](const Track& track) { return track.missed > kRememberedFrames; });

  std::vector<TrackedFace> seen;
  for (const Track& track : tracks_) {
    if (!track.missed) seen.push_back({track.last, track.number});
  }
  std::ranges::stable_sort(seen, {}, [](const TrackedFace& face) { return -face.detection.score; });
  return seen;
}

bool Tracker::is_cut(const ImageView& frame) {
  const auto before = std::exchange(thumbnail_, thumbnail_of(frame));
  const Size size{frame.width, frame.height}, size_before = std::exchange(frame_size_, size);
  if (before.empty()) return true;
  if (size != size_before) {
    const float across = 1.f * size.width / size_before.width,
                down = 1.f * size.height / size_before.height;
    for (Track& track : tracks_) {
      Box& box = track.last.box;
      box = {box.x * across, box.y * down, box.w * across, box.h * down};
    }
    return true;
  }
  float change = 0;
  for (std::size_t i = 0; i < before.size(); ++i) change += std::abs(before[i] - thumbnail_[i]);
  return change > kCutLevels * before.size();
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

void Tracker::assign(const std::vector<Detection>& faces, const ImageView& frame) {
  std::vector<GreyImage> looks;
  std::vector<std::tuple<float, std::size_t, std::size_t>> pairs;  // the cost, the track, the face
  for (std::size_t face = 0; face < faces.size(); ++face) {
    looks.push_back(look_of(frame, faces[face].box));
    for (std::size_t index = 0; index < tracks_.size(); ++index) {
      const Track& track = tracks_[index];
      const float shift = std::min(shift_between(track.expected(), faces[face].box),
                                   shift_between(track.last.box, faces[face].box));
      const auto [smaller, larger] =
          std::minmax({size_of(track.last.box), size_of(faces[face].box)});
      if (shift > kFarShift || larger > kMostSizeRatio * smaller) continue;
      const float alike = likeness(track.look, looks.back());
      const float needed = track.crossed_a_cut || shift > kNearShift ? kSureLikeness
                           : track.missed > kUncheckedFrames         ? kLeastLikeness
                                                                     : -1;
      if (alike >= needed)
        pairs.emplace_back(shift + 2 * (1 - alike) + (track.missed > 0), index, face);
    }
  }
  std::ranges::sort(pairs);
  for (Track& track : tracks_) ++track.missed;
  std::vector<char> taken(faces.size());
  for (const auto& [cost, index, face] : pairs) {
    Track& track = tracks_[index];
    if (!track.missed || taken[face]) continue;
    taken[face] = true;
    const bool unbroken = track.missed == 1 && !track.crossed_a_cut;
    const Box last = track.last.box,
              box = unbroken ? steadied(last, faces[face].box, frame) : faces[face].box;
    const Box step{(track.step.x + centre_x(box) - centre_x(last)) / 2,
                   (track.step.y + centre_y(box) - centre_y(last)) / 2};
    track = {track.number, {box, faces[face].score}, unbroken ? step : Box{}, looks[face]};
  }
  for (std::size_t face = 0; face < faces.size(); ++face) {
    if (!taken[face]) tracks_.push_back({next_number_++, faces[face], {}, looks[face]});
  }
}

}  // namespace facekit
