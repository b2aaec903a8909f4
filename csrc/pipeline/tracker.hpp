#pragma once

#include "facekit/detector.hpp"
#include "image/grey.hpp"

namespace facekit {

struct TrackedFace {
  Detection detection;
  int track;
};

// Follows faces by searching only about them, with a full search now and then for new ones.
class Tracker {
 public:
  Tracker(std::shared_ptr<const Detector> detector, const DetectOptions& options);

  // Best score first.
  std::vector<TrackedFace> follow(const ImageView& frame);

 private:
  struct Track {
    int number;
    Detection last;
    Box step{};  // its recent move in a frame
    GreyImage look{};
    int missed = 0;  // frames since it was seen
    bool crossed_a_cut = false;

    Box expected() const;
  };

  bool is_cut(const ImageView& frame);
  // False if a face has slipped away.
  bool add_faces_near_tracks(const ImageView& frame, std::vector<Detection>& faces) const;
  void assign(const std::vector<Detection>& faces, const ImageView& frame);

  std::shared_ptr<const Detector> detector_;
  DetectOptions options_;
  std::vector<Track> tracks_;
  int next_number_ = 0;
  int frames_since_search_ = 0;
  Size frame_size_;
  std::vector<float> thumbnail_;
};

}  // namespace facekit
