#include "facekit/video.hpp"

#include <deque>

#include "pipeline/observation.hpp"
#include "pipeline/steady.hpp"
#include "pipeline/tracker.hpp"

namespace facekit {
namespace {

constexpr float kPointNoise = 0.012f;  // in face sizes
constexpr float kPoseNoiseDegrees = 2;

void steady(Face& face, const Face& last) {
  const Box& box = face.detection.box;
  const Point now = centroid(face.landmarks), before = centroid(last.landmarks);
  const auto squared = [](Point a, Point b) {
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
  };
  for (auto old = last.landmarks.begin(); Point& point : face.landmarks) {
    // The whole face's move is far less noisy than one point's, so it counts for more.
    const float move = std::max(squared(point, *old), 4 * squared(now, before));
    const float share = share_to_follow(move, kPointNoise * std::sqrt(box.w * box.h));
    point = {old->x + share * (point.x - old->x), old->y + share * (point.y - old->y)};
    ++old;
  }
  for (const auto angle : {&Pose::yaw, &Pose::pitch, &Pose::roll}) {
    const float turn = face.pose.*angle - last.pose.*angle;
    face.pose.*angle = last.pose.*angle + turn * share_to_follow(turn * turn, kPoseNoiseDegrees);
  }
}

}  // namespace

struct VideoAnalyzer::State {
  struct Frame {
    std::vector<Face> faces;
    std::vector<std::shared_ptr<ActionUnitChain>> chains;  // a gap in a track starts a new one
  };

  Analyzer analyzer;
  Tracker tracker;
  Batch batch;
  Frame last;
  std::deque<Frame> waiting;
};

VideoAnalyzer::VideoAnalyzer(const Analyzer& analyzer)
    : state_(
          new State{analyzer, {analyzer.detector_, analyzer.options_}, Batch(analyzer), {}, {}}) {}
VideoAnalyzer::VideoAnalyzer(VideoAnalyzer&&) = default;
VideoAnalyzer::~VideoAnalyzer() = default;

std::optional<std::vector<Face>> VideoAnalyzer::add(const ImageView& image) {
  auto& [analyzer, tracker, batch, last, waiting] = *state_;
  const auto& units = analyzer.geometry_.action_units;
  const std::vector<TrackedFace> tracked = tracker.follow(image);
  std::vector<Detection> detections;
  for (const TrackedFace& face : tracked) detections.push_back(face.detection);
  batch.add_faces(image, detections);

  State::Frame frame;
  for (auto next = tracked.begin(); Observation& seen : batch.finish_observing()) {
    Face& face = frame.faces.emplace_back(std::move(seen.face));
    face.track = next++->track;
    const std::size_t before =
        std::ranges::find(last.faces, face.track, &Face::track) - last.faces.begin();
    const bool goes_on = before < last.faces.size();
    if (goes_on && !face.landmarks.empty()) steady(face, last.faces[before]);
    if (!units) continue;
    frame.chains.push_back(goes_on ? last.chains[before]
                                   : std::make_shared<ActionUnitChain>(units->model()));
    frame.chains.back()->add(seen.evidence);
  }
  waiting.push_back(last = frame);
  if (units && waiting.size() <= kLagFrames) return {};
  return decide_oldest();
}

std::vector<Face> VideoAnalyzer::decide_oldest() {
  auto [faces, chains] = std::move(state_->waiting.front());
  state_->waiting.pop_front();
  for (std::size_t i = 0; i < chains.size(); ++i)
    faces[i].action_units = chains[i]->decide_oldest();
  return faces;
}

std::vector<std::vector<Face>> VideoAnalyzer::finish() {
  std::vector<std::vector<Face>> frames;
  while (!state_->waiting.empty()) frames.push_back(decide_oldest());
  return frames;
}

}  // namespace facekit
