#include "pipeline/face_queue.hpp"

#include <utility>

namespace facekit {

void FaceQueue::add(const ImageView& image, std::span<const Detection> faces, int reduction) {
  validate(image);
  // Pointers to these stay valid when the vector is moved.
  std::vector<Observation> picture;
  for (const Detection& face : faces)
    picture.push_back(pipeline_->observe(face, picture.size(), reduction));
  try {
    for (Observation& face : picture) {
      if (!face.is_described) continue;
      for (const auto& stage : pipeline_->stages) stage->sample(image, face);
      waiting_.push_back(&face);
      if (waiting_.size() >= pipeline_->faces_a_run) describe_waiting();
    }
    pictures_.push_back(std::move(picture));
  } catch (...) {
    for (Observation& face : picture) std::erase(waiting_, &face);
    throw;
  }
}

std::vector<std::vector<Observation>> FaceQueue::take() {
  if (!waiting_.empty()) describe_waiting();
  return std::exchange(pictures_, {});
}

void FaceQueue::describe_waiting() {
  for (const auto& stage : pipeline_->stages) stage->describe(waiting_);
  for (Observation* face : waiting_) {
    face->crops.clear();
    face->patch.reset();
  }
  waiting_.clear();
}

}  // namespace facekit
