#include "facekit/video.hpp"

#include <deque>
#include <map>

#include "image/boxes.hpp"
#include "pipeline/face_queue.hpp"
#include "pipeline/tracking/steady.hpp"
#include "pipeline/tracking/tracker.hpp"

namespace facekit {
namespace {

// What is kept of a face from one frame to the next. A gap in its track starts it anew.
struct TrackState {
  std::vector<float> last_row;
  std::vector<std::unique_ptr<TrackMemory>> memories;
};

struct WaitingFace {
  Observation observation;
  std::shared_ptr<TrackState> track;  // null for a face that is too small to describe
};

std::shared_ptr<TrackState> new_track_state(const Pipeline& pipeline) {
  auto state = std::make_shared<TrackState>();
  for (const auto& stage : pipeline.stages) {
    if (auto memory = stage->new_track_memory()) state->memories.push_back(std::move(memory));
  }
  return state;
}

}  // namespace

struct VideoAnalyzer::State {
  std::shared_ptr<const Pipeline> pipeline;
  Tracker tracker{pipeline->detector, pipeline->options};
  std::size_t lag_frames = new_track_state(*pipeline)->memories.empty() ? 0 : kLagFrames;
  std::map<int, std::shared_ptr<TrackState>> tracks{};  // of the last frame's faces
  std::deque<std::vector<WaitingFace>> waiting{};

  // Steadies the face against the frame before, and hands it to the stages' memories.
  std::shared_ptr<TrackState> continue_track(int number, Observation& face) const {
    const bool goes_on = tracks.contains(number);
    const auto track = goes_on ? tracks.at(number) : new_track_state(*pipeline);
    if (goes_on) steady(face.row, track->last_row, pipeline->schema, size_of(face.found.box));
    track->last_row = face.row;
    for (const auto& memory : track->memories) memory->add(face);
    return track;
  }
};

VideoAnalyzer::VideoAnalyzer(const Analyzer& analyzer) : state_(new State{analyzer.pipeline()}) {}
VideoAnalyzer::VideoAnalyzer(VideoAnalyzer&&) = default;
VideoAnalyzer::~VideoAnalyzer() = default;

std::optional<std::vector<Face>> VideoAnalyzer::add(const ImageView& image) {
  const std::vector<TrackedFace> tracked = state_->tracker.follow(image);
  std::vector<Detection> detections;
  for (const TrackedFace& face : tracked) detections.push_back(face.detection);
  FaceQueue queue(state_->pipeline);
  queue.add(image, detections, 1);
  std::vector<Observation> observations = std::move(queue.take().front());

  std::vector<WaitingFace>& frame = state_->waiting.emplace_back();
  std::map<int, std::shared_ptr<TrackState>> tracks;
  for (std::size_t i = 0; i < tracked.size(); ++i) {
    const int number = tracked[i].track;
    auto& [face, track] = frame.emplace_back(WaitingFace{std::move(observations[i]), nullptr});
    face.row[kTrack] = number;
    if (face.is_described) tracks[number] = track = state_->continue_track(number, face);
  }
  state_->tracks = std::move(tracks);
  if (state_->waiting.size() <= state_->lag_frames) return {};
  return decide_oldest();
}

std::vector<Face> VideoAnalyzer::decide_oldest() {
  std::vector<WaitingFace> frame = std::move(state_->waiting.front());
  state_->waiting.pop_front();
  std::vector<Face> faces;
  for (auto& [face, track] : frame) {
    if (track) {
      for (const auto& memory : track->memories) memory->decide_oldest(face.row);
    }
    faces.push_back(state_->pipeline->face_of(std::move(face)));
  }
  return faces;
}

std::vector<std::vector<Face>> VideoAnalyzer::finish() {
  std::vector<std::vector<Face>> frames;
  while (!state_->waiting.empty()) frames.push_back(decide_oldest());
  return frames;
}

}  // namespace facekit
