// How the eyes and the neck get to where they are wanted.
#pragma once

#include "head/aiming.hpp"

namespace facekit {

// A minimum-jerk movement's top speed, over its mean.
constexpr double kPeakOverMean = 1.875;

// The eyes follow their aim at once, which is pursuit. When the aim jumps, the gap closes over the
// time that a person's saccade would take.
class EyeMovement {
 public:
  explicit EyeMovement(const Joints& start) : last_aim_(start) {}

  // Replaces the eyes' aim in `joints` with their next position.
  void advance(const HeadModel& model, const Joints& last_command, double seconds, Joints& joints);

  bool in_saccade() const { return elapsed_ < duration_; }

 private:
  Joints last_aim_;
  Joints gap_{};
  double elapsed_ = 0;
  double duration_ = 0;
};

// Each step is the start of the minimum-jerk path from the neck's present motion to rest at its
// aim.
class NeckMovement {
 public:
  explicit NeckMovement(const Joints& start) : last_aim_{start[0], start[1], start[2]} {}

  // How far it trails an aim that keeps moving.
  static double trail_seconds(const HeadModel& model);

  NeckAngles advance(const HeadModel& model, const Joints& last_command, const NeckAngles& aim,
                     double seconds);

 private:
  NeckAngles last_aim_;
  NeckAngles speeds_{};
  NeckAngles accelerations_{};
  double remaining_ = 0;
};

}  // namespace facekit
