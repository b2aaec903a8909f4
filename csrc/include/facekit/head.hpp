// A robot head of nine joints. Metres, radians and seconds. In the base's frame and in each eye's,
// x is forward, y left and z up. A wrong call throws std::invalid_argument.
#pragma once

#include <array>
#include <filesystem>
#include <numbers>
#include <optional>
#include <span>

#include "facekit/image.hpp"

namespace facekit {

constexpr double kDegree = std::numbers::pi / 180;

// From the base outward. Positive: pitch is up, yaw and pan are left, and roll and torsion raise
// the left side.
constexpr int kJointCount = 9;
constexpr const char* kJointNames[kJointCount] = {
    "neck_pitch",       "neck_roll",       "neck_yaw",      "left_eye_pitch",   "left_eye_pan",
    "left_eye_torsion", "right_eye_pitch", "right_eye_pan", "right_eye_torsion"};

using Joints = std::array<double, kJointCount>;

struct Vector3 {
  double x = 0;
  double y = 0;
  double z = 0;
};

// The left eye's 4 x 4 pose in the base's frame, row by row; then the right eye's.
using EyePoses = std::array<std::array<double, 16>, 2>;
// For each eye, its linear and then its angular velocity along the base's axes, by each joint's.
using EyeJacobians = std::array<std::array<Joints, 6>, 2>;

// A joint whose limits are equal is locked.
struct JointLimits {
  double lower;
  double upper;
  double speed;
};

// OpenCV's model, with (0, 0) at the centre of the top left pixel. It looks along its eye's x.
struct FACEKIT_API Camera {
  double fx = 320;
  double fy = 320;
  double cx = 319.5;
  double cy = 239.5;
  std::array<double, 8> distortion{};  // k1, k2, p1, p2, k3, k4, k5, k6

  // Of unit length, in the eye's frame.
  Vector3 ray(double x, double y) const;
};

struct GazeSettings {
  double neck_share = 0.6;  // of a turn
  double neck_seconds = 0.75;  // for one movement
  double servo_lag = 0.02;  // the servos' time constant
  double dwell_seconds = 3;  // on one of several faces
  double camera_timeout = 0.5;
  double face_size = 0.18;  // the square root of the area in a detector's box
};

// The defaults follow iCub.
struct HeadModel {
  static constexpr JointLimits kEye[3] = {{-35 * kDegree, 15 * kDegree, 400 * kDegree},
                                          {-50 * kDegree, 50 * kDegree, 400 * kDegree},
                                          {-20 * kDegree, 20 * kDegree, 400 * kDegree}};

  double neck_height = 0.1;  // of the point where the neck's axes meet
  double eye_height = 0.1;  // from that point
  double eye_forward = 0.06;
  double eye_spacing = 0.068;
  std::array<JointLimits, kJointCount> limits = {{{-40 * kDegree, 30 * kDegree, 150 * kDegree},
                                                  {-20 * kDegree, 20 * kDegree, 150 * kDegree},
                                                  {-55 * kDegree, 55 * kDegree, 150 * kDegree},
                                                  kEye[0],
                                                  kEye[1],
                                                  kEye[2],
                                                  kEye[0],
                                                  kEye[1],
                                                  kEye[2]}};
  std::array<std::optional<Camera>, 2> cameras = {Camera{}, Camera{}};
  GazeSettings gaze;
};

struct Aim {
  Joints joints;
  bool reaches;  // if not, `joints` is the nearest pose within the limits
};

// Immutable: any number of threads may share one.
class FACEKIT_API Head {
 public:
  explicit Head(const HeadModel& model = {});
  // From what `facekit convert` makes of a head file. Throws ModelError.
  explicit Head(const std::filesystem::path& file);

  const HeadModel& model() const { return model_; }

  // One result for each pose.
  void forward(std::span<const Joints> poses, EyePoses* results) const;
  void jacobians(std::span<const Joints> poses, EyeJacobians* results) const;

  // Shares the turn between the neck and the eyes, which verge on the point and follow Listing's
  // law. An eye that has no camera and cannot turn is left out.
  Aim look_at(const Vector3& point) const;

  // Where a face is, in the base's frame: from its box in both cameras, or in one by its size.
  Vector3 locate(const Joints& pose, const std::optional<Box>& left,
                 const std::optional<Box>& right) const;

 private:
  HeadModel model_;
};

}  // namespace facekit
