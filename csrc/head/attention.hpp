#pragma once

#include "head/sight.hpp"

namespace facekit {

constexpr int kMostFaces = 16;  // in one camera

// What one or both cameras saw at about one time, in the world.
struct Sights {
  double time = 0;
  std::array<Sight, kMostFaces> faces[2];
  int counts[2] = {};
};

// Chooses a face, and estimates where it is and how it moves. The world is where the base began.
class Attention {
 public:
  Attention(const HeadModel& model, const Vector3& first_point);

  void see(const Sights& sights);

  // Gives up a face that has gone, and moves the search on.
  void pass_time(double now, const Frame& base);

  bool has_face() const { return has_face_; }
  Vector3 point_at(double time) const;

 private:
  struct Visit {
    Vector3 point;
    double ended = -1e9;
  };

  double gap(const Vector3& a, const Vector3& b) const { return chord(a - centre_, b - centre_); }
  double last_visit(const Vector3& point, std::span<const Vector3> faces) const;
  void follow(const Vector3& point, double time);
  void turn_to(const Vector3& point, double time);

  Vector3 centre_;  // about which directions are compared
  double dwell_seconds_;
  double search_yaws_[2];
  bool has_face_ = false;
  Vector3 point_;
  Vector3 velocity_;
  double looked_at_ = 0;  // the times of the last frame, and of the last that showed the face
  double seen_at_ = 0;
  double chosen_at_ = 0;
  int sightings_ = 0;
  int search_step_ = 0;
  std::array<Visit, 8> visits_;  // the latest first
};

}  // namespace facekit
