// The joints, from the base to each eye.
#pragma once

#include <algorithm>

#include "head/algebra.hpp"

namespace facekit {

enum NeckJoint { kNeckPitch, kNeckRoll, kNeckYaw, kNeckJoints };
enum EyeJoint { kEyePitch, kEyePan, kEyeTorsion };

constexpr int eye_joint(int eye, int joint) { return kNeckJoints + 3 * eye + joint; }

inline double limited(double angle, const JointLimits& limits) {
  return std::clamp(angle, limits.lower, limits.upper);
}

inline bool is_locked(const JointLimits& limits) { return limits.lower == limits.upper; }

inline Frame skull_frame(const HeadModel& model, const Turn* turns) {
  Frame skull{.origin = {0, 0, model.neck_height}};
  skull.pitch(turns[kNeckPitch]);
  skull.roll(turns[kNeckRoll]);
  skull.yaw(turns[kNeckYaw]);
  return skull;
}

inline Vector3 eye_centre(const HeadModel& model, const Frame& skull, int eye) {
  return skull.origin +
         skull.outward({model.eye_forward, (0.5 - eye) * model.eye_spacing, model.eye_height});
}

inline Frame eye_frame(const HeadModel& model, Frame frame, int eye, const Turn* turns) {
  frame.origin = eye_centre(model, frame, eye);
  frame.pitch(turns[eye_joint(eye, kEyePitch)]);
  frame.yaw(turns[eye_joint(eye, kEyePan)]);
  frame.roll(turns[eye_joint(eye, kEyeTorsion)]);
  return frame;
}

Frame eye_frame(const HeadModel& model, const Joints& pose, int eye);

}  // namespace facekit
