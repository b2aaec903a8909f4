#include "head/movements.hpp"

namespace facekit {
namespace {

constexpr double kSaccadeSeconds = 0.021, kSaccadeSecondsPerRadian = 0.0022 / kDegree;
// An aim has jumped if it has moved this much more than pursuit would explain.
constexpr double kEyeJump = 1.5 * kDegree, kNeckJump = 3 * kDegree, kFastestPursuit = 150 * kDegree;
constexpr double kShortestShare = 0.3;  // of a movement's time, for the neck's plan

}  // namespace

void EyeMovement::advance(const HeadModel& model, const Joints& last_command, double seconds,
                          Joints& joints) {
  double jump = 0;
  for (int i = kNeckJoints; i < kJointCount; ++i)
    jump = std::max(jump, std::abs(joints[i] - last_aim_[i]));
  last_aim_ = joints;
  if (jump > kEyeJump + kFastestPursuit * seconds) {
    elapsed_ = duration_ = 0;
    for (int i = kNeckJoints; i < kJointCount; ++i) {
      const double size = std::abs(gap_[i] = last_command[i] - joints[i]);
      duration_ = std::max({duration_, kSaccadeSeconds + kSaccadeSecondsPerRadian * size,
                            kPeakOverMean * size / model.limits[i].speed});
    }
  }
  elapsed_ += seconds;
  if (!in_saccade()) return;
  const double u = elapsed_ / duration_, done = u * u * u * (10 + u * (6 * u - 15));
  for (int i = kNeckJoints; i < kJointCount; ++i) joints[i] += (1 - done) * gap_[i];
}

double NeckMovement::trail_seconds(const HeadModel& model) {
  return 0.6 * kShortestShare * model.gaze.neck_seconds;
}

NeckAngles NeckMovement::advance(const HeadModel& model, const Joints& last_command,
                                 const NeckAngles& aim, double seconds) {
  double jump = 0, needed = model.gaze.neck_seconds;
  for (int i = 0; i < kNeckJoints; ++i) {
    jump = std::max(jump, std::abs(aim[i] - last_aim_[i]));
    needed = std::max(needed,
                      kPeakOverMean * std::abs(aim[i] - last_command[i]) / model.limits[i].speed);
  }
  last_aim_ = aim;
  if (jump > kNeckJump + kFastestPursuit * seconds) remaining_ = needed;
  const double span = std::max({remaining_, kShortestShare * needed, 2 * seconds});
  remaining_ -= seconds;

  NeckAngles next;
  const double u = seconds / span;
  for (int i = 0; i < kNeckJoints; ++i) {
    // The quintic's coefficients, in u.
    const double way = aim[i] - last_command[i];
    const double c1 = speeds_[i] * span, c2 = accelerations_[i] * span * span / 2;
    const double c3 = 10 * way - 6 * c1 - 3 * c2, c4 = -15 * way + 8 * c1 + 3 * c2,
                 c5 = 6 * way - 3 * c1 - c2;
    next[i] = last_command[i] + u * (c1 + u * (c2 + u * (c3 + u * (c4 + u * c5))));
    speeds_[i] = std::clamp((c1 + u * (2 * c2 + u * (3 * c3 + u * (4 * c4 + u * 5 * c5)))) / span,
                            -model.limits[i].speed, model.limits[i].speed);
    accelerations_[i] = (2 * c2 + u * (6 * c3 + u * (12 * c4 + u * 20 * c5))) / (span * span);
  }
  return next;
}

}  // namespace facekit
