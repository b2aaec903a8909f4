#include "head/head_file.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace facekit {
namespace {

void require_within(double value, double least, double most, const std::string& name) {
  if (!(least <= value && value <= most))
    throw std::invalid_argument("the head's " + name + " is out of range");
}

}  // namespace

Head::Head(const HeadModel& model) : model_(model) {
  for (const double size :
       {model.neck_height, model.eye_height, model.eye_forward, model.eye_spacing})
    require_within(size, -10, 10, "size");
  for (int joint = 0; joint < kJointCount; ++joint) {
    const auto [lower, upper, speed] = model.limits[joint];
    const std::string name = kJointNames[joint];
    require_within(lower, -std::numbers::pi, upper, name + "'s lower limit");
    require_within(upper, lower, std::numbers::pi, name + "'s upper limit");
    require_within(speed, 1e-3, 1e3, name + "'s speed");
  }
  if (!model.cameras[0] && !model.cameras[1]) throw std::invalid_argument("a head needs a camera");
  for (const auto& camera : model.cameras) {
    if (!camera) continue;
    for (const double focus : {camera->fx, camera->fy})
      require_within(focus, 1, 1e7, "focal length");
    for (const double at : {camera->cx, camera->cy})
      require_within(at, -1e6, 1e6, "optical centre");
    for (const double term : camera->distortion) require_within(term, -1e6, 1e6, "distortion");
  }
  require_within(model.gaze.neck_share, 0, 1, "neck_share");
  require_within(model.gaze.neck_seconds, 0.05, 60, "neck_seconds");
  require_within(model.gaze.servo_lag, 0, 1, "servo_lag");
  require_within(model.gaze.dwell_seconds, 0.1, 1e9, "dwell_seconds");
  require_within(model.gaze.camera_timeout, 0.01, 60, "camera_timeout");
  require_within(model.gaze.face_size, 0.001, 10, "face_size");
}

Head::Head(const std::filesystem::path& file) : Head(read_head(ModelFile(file))) {}

Head read_head(const ModelFile& file) {
  file.expect("head", 1);
  const auto size = file.array<double>("size", {4}).values;
  const auto gaze = file.array<double>("gaze", {6}).values;
  HeadModel model{.neck_height = size[0],
                  .eye_height = size[1],
                  .eye_forward = size[2],
                  .eye_spacing = size[3],
                  .cameras = {},
                  .gaze = {gaze[0], gaze[1], gaze[2], gaze[3], gaze[4], gaze[5]}};
  const auto limits = file.array<double>("limits", {kJointCount, 3}).values;
  for (int joint = 0; joint < kJointCount; ++joint)
    model.limits[joint] = {limits[3 * joint], limits[3 * joint + 1], limits[3 * joint + 2]};
  for (int eye = 0; eye < 2; ++eye) {
    const std::string name = eye ? "right_camera" : "left_camera";
    if (!file.contains(name)) continue;
    const auto values = file.array<double>(name, {12}).values;
    model.cameras[eye] = {values[0], values[1], values[2], values[3], {}};
    std::copy(values.begin() + 4, values.end(), model.cameras[eye]->distortion.begin());
  }
  try {
    return Head(model);
  } catch (const std::invalid_argument& fault) {
    file.fail(fault.what());
  }
}

}  // namespace facekit
