#include <cstring>

#include "head/chain.hpp"
#include "head/sine_kernel.hpp"

namespace facekit {
namespace {

// Calls work(turns) with the nine of each pose.
template <class Work>
void for_each_pose(std::span<const Joints> poses, const Work& work) {
  double angles[kSineBlock * kJointCount] = {};
  Turn turns[kSineBlock * kJointCount];
  for (std::size_t first = 0; first < poses.size(); first += kSineBlock) {
    const int count = std::min<std::size_t>(kSineBlock, poses.size() - first);
    std::memcpy(angles, &poses[first], count * sizeof(Joints));
    FACEKIT_DISPATCH(sines_and_cosines)(angles, count * kJointCount,
                                        reinterpret_cast<double*>(turns));
    for (int pose = 0; pose < count; ++pose) work(&turns[pose * kJointCount]);
  }
}

}  // namespace

Frame eye_frame(const HeadModel& model, const Joints& pose, int eye) {
  Frame frame;
  for_each_pose({&pose, 1}, [&](const Turn* turns) {
    frame = eye_frame(model, skull_frame(model, turns), eye, turns);
  });
  return frame;
}

void Head::forward(std::span<const Joints> poses, EyePoses* results) const {
  for_each_pose(poses, [&](const Turn* turns) {
    const Frame skull = skull_frame(model_, turns);
    for (int eye = 0; eye < 2; ++eye) {
      const auto [x, y, z, at] = eye_frame(model_, skull, eye, turns);
      (*results)[eye] = {x.x, y.x, z.x, at.x, x.y, y.y, z.y, at.y, x.z, y.z, z.z, at.z, 0, 0, 0, 1};
    }
    ++results;
  });
}

void Head::jacobians(std::span<const Joints> poses, EyeJacobians* results) const {
  for_each_pose(poses, [&](const Turn* turns) {
    const Frame skull = skull_frame(model_, turns);
    const Vector3 roll_axis{turns[kNeckPitch].cosine, 0, turns[kNeckPitch].sine};
    *results = {};
    for (int eye = 0; eye < 2; ++eye) {
      const Frame frame = eye_frame(model_, skull, eye, turns);
      const auto set = [&](int joint, Vector3 axis, Vector3 pivot) {
        const Vector3 move = cross(axis, frame.origin - pivot);
        for (int row = 0; const double value : {move.x, move.y, move.z, axis.x, axis.y, axis.z})
          (*results)[eye][row++][joint] = value;
      };
      Frame pitched = skull;
      pitched.pitch(turns[eye_joint(eye, kEyePitch)]);
      set(kNeckPitch, {0, -1, 0}, skull.origin);
      set(kNeckRoll, roll_axis, skull.origin);
      set(kNeckYaw, skull.z, skull.origin);
      set(eye_joint(eye, kEyePitch), -1 * skull.y, frame.origin);
      set(eye_joint(eye, kEyePan), pitched.z, frame.origin);
      set(eye_joint(eye, kEyeTorsion), frame.x, frame.origin);
    }
    ++results;
  });
}

}  // namespace facekit
