#pragma once

#include "pipeline/pipeline.hpp"

namespace facekit {

// Takes each picture's faces through the stages, in runs that span pictures. For one thread.
class FaceQueue {
 public:
  explicit FaceQueue(std::shared_ptr<const Pipeline> pipeline) : pipeline_(std::move(pipeline)) {}

  // If it throws, the queue stays as it was.
  void add(const ImageView& image, std::span<const Detection> faces, int reduction);

  // The faces of each picture added since the last call: described, but not yet decided.
  std::vector<std::vector<Observation>> take();

 private:
  void describe_waiting();

  std::shared_ptr<const Pipeline> pipeline_;
  std::vector<std::vector<Observation>> pictures_;
  std::vector<Observation*> waiting_;
};

}  // namespace facekit
