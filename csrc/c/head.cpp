#include <algorithm>
#include <cstring>

#include "c/guard.hpp"
#include "facekit/gaze.hpp"

using namespace facekit;

struct facekit_head {
  Head core;
};

struct facekit_gaze {
  GazeController core;
  std::string stop_reason{};
};

namespace {

Joints joints_of(const double* angles) {
  Joints joints;
  std::copy_n(&given(angles, "the joints"), kJointCount, joints.begin());
  return joints;
}

Vector3 vector_of(const double* parts) { return {given(parts, "the point"), parts[1], parts[2]}; }

}  // namespace

facekit_status facekit_head_create(const char* file, facekit_head** head) noexcept {
  return created(head, [&] { return new facekit_head{file ? Head(file) : Head()}; });
}

void facekit_head_free(facekit_head* head) noexcept { delete head; }

facekit_status facekit_head_forward(const facekit_head* head, const double joints[9],
                                    double poses[32]) noexcept {
  return guarded([&] {
    const Joints pose = joints_of(joints);
    EyePoses eyes;
    given(head, "the head").core.forward({&pose, 1}, &eyes);
    std::memcpy(&given(poses, "the poses"), &eyes, sizeof eyes);
  });
}

facekit_status facekit_head_look_at(const facekit_head* head, const double point[3],
                                    double joints[9], int* reaches) noexcept {
  return guarded([&] {
    const Aim aim = given(head, "the head").core.look_at(vector_of(point));
    std::ranges::copy(aim.joints, &given(joints, "the joints"));
    if (reaches) *reaches = aim.reaches;
  });
}

facekit_status facekit_gaze_create(const facekit_head* head, const double measured[9],
                                   facekit_gaze** gaze) noexcept {
  return created(
      gaze, [&] { return new facekit_gaze{{given(head, "the head").core, joints_of(measured)}}; });
}

void facekit_gaze_free(facekit_gaze* gaze) noexcept { delete gaze; }

facekit_status facekit_gaze_step(facekit_gaze* gaze, const facekit_observation* observation,
                                 double seconds, facekit_command* command) noexcept {
  return guarded([&] {
    const auto& [joints, base_rate, frames] = given(observation, "the observation");
    GazeObservation seen{joints_of(joints), vector_of(base_rate), {}};
    for (int eye = 0; eye < 2; ++eye) {
      const auto [is_new, age, count, boxes] = frames[eye];
      if (is_new && count) given(boxes, "a frame's boxes");
      if (is_new) seen.frames[eye] = {age, {reinterpret_cast<const Box*>(boxes), count}};
    }
    facekit_command& result = given(command, "the command");
    const GazeCommand next = given(gaze, "the controller").core.step(seen, seconds);
    std::ranges::copy(next.joints, result.joints);
    result.state = static_cast<int32_t>(next.state);
  });
}

facekit_status facekit_gaze_stop(facekit_gaze* gaze, const char* reason) noexcept {
  return guarded([&] { given(gaze, "the controller").core.stop(reason ? reason : ""); });
}

facekit_status facekit_gaze_stop_reason(facekit_gaze* gaze, const char** reason) noexcept {
  return created(reason, [&] {
    auto& [core, text] = given(gaze, "the controller");
    return (text = core.stop_reason()).c_str();
  });
}
