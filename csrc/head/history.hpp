#pragma once

#include "head/chain.hpp"

namespace facekit {

// The last second or more of the head's poses, since a frame shows where it was looking then.
class History {
 public:
  struct Moment {
    double time;
    Joints joints;
    Frame base;  // in the world
  };

  explicit History(const Moment& first) { moments_.fill(first); }

  void add(const Moment& moment) {
    if (back(0).time - back(1).time >= kLeastSpacing) newest_ = (newest_ + 1) % kLength;
    moments_[newest_] = moment;
  }

  // In the world.
  Frame eye_at(const HeadModel& model, int eye, double time) const {
    int age = 0;
    while (age + 2 < kLength && back(age + 1).time > time) ++age;
    const Moment &after = back(age), &before = back(age + 1);
    const double late =
        std::clamp((time - before.time) / (after.time - before.time + 1e-12), 0., 1.);
    Joints joints;
    for (int i = 0; i < kJointCount; ++i)
      joints[i] = before.joints[i] + late * (after.joints[i] - before.joints[i]);
    const auto in_world = [&](const Vector3& v) {
      return (1 - late) * before.base.outward(v) + late * after.base.outward(v);
    };
    const auto [x, y, z, origin] = eye_frame(model, joints, eye);
    return {in_world(x), in_world(y), in_world(z), in_world(origin)};
  }

 private:
  static constexpr int kLength = 256;
  static constexpr double kLeastSpacing = 0.004;

  const Moment& back(int age) const { return moments_[(newest_ + kLength - age) % kLength]; }

  std::array<Moment, kLength> moments_;
  int newest_ = 0;
};

}  // namespace facekit
