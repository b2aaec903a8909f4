#pragma once

#include "facekit/detector.hpp"
#include "facekit/shape.hpp"
#include "image/grey.hpp"
#include "pipeline/tracking/cuts.hpp"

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
    Point velocity{};  // its recent move in a frame
    GreyImage face_template{};
    int missed = 0;  // frames since it was seen
    bool crossed_a_cut = false;

    Box expected() const;
    // Nothing if that face cannot be this track's.
    std::optional<float> match_cost(const Box& box, const GreyImage& picture) const;
    void move_to(Detection face, GreyImage picture, const ImageView& frame);
  };

  // Scales the tracks, and returns true, if the frames' size has changed.
  bool follow_resize(Size size);
  // False if a face has slipped away.
  bool add_faces_near_tracks(const ImageView& frame, std::vector<Detection>& faces) const;
  // For each track, its face, if it has one. The cheapest pairs go first.
  std::vector<std::optional<std::size_t>> match(const std::vector<Detection>& faces,
                                                const std::vector<GreyImage>& pictures) const;
  void update_tracks(const std::vector<Detection>& faces, const ImageView& frame);

  std::shared_ptr<const Detector> detector_;
  DetectOptions options_;
  std::vector<Track> tracks_;
  int next_number_ = 0;
  int frames_since_search_ = 0;
  Size frame_size_;
  CutDetector cuts_;
};

}  // namespace facekit
