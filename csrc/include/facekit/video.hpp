#pragma once

#include "facekit/analyzer.hpp"

namespace facekit {

// Frames to tracked faces. For one thread and one video; its memory does not grow with the length.
class FACEKIT_API VideoAnalyzer {
 public:
  // Action units are decided this many frames late, so that they can draw on what follows.
  static constexpr int kLagFrames = 6;

  explicit VideoAnalyzer(const Analyzer& analyzer);
  VideoAnalyzer(VideoAnalyzer&&);
  ~VideoAnalyzer();

  // The faces of the oldest frame not yet given out, once it is decided: without action units, at
  // once. The pixels are not needed once this returns.
  std::optional<std::vector<Face>> add(const ImageView& frame);

  // The frames that are still waiting.
  std::vector<std::vector<Face>> finish();

 private:
  struct State;

  std::vector<Face> decide_oldest();

  std::unique_ptr<State> state_;
};

}  // namespace facekit
