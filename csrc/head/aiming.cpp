// The eyes have a closed form for any pose of the neck. Where their limits make them miss, the neck
// makes up for it by damped Gauss-Newton steps.
#include "head/aiming.hpp"

#include <stdexcept>

namespace facekit {
namespace {

constexpr double kCloseEnough = 1e-8, kReached = 1e-6;  // radians
constexpr double kNudge = 1e-9;
constexpr double kLongestStep = 0.5;
constexpr int kMostSteps = 60;

Frame skull_at(const HeadModel& model, const NeckAngles& neck) {
  const Turn turns[] = {turn_of(neck[0]), turn_of(neck[1]), turn_of(neck[2])};
  return skull_frame(model, turns);
}

// The angle toward (along, across), or the limit nearest to it round the circle.
double nearest_angle(double along, double across, const JointLimits& limits, Turn& turn) {
  const double middle = (limits.lower + limits.upper) / 2;
  double wanted = std::atan2(across, along);
  if (std::abs(wanted - middle) > std::numbers::pi)
    wanted -= std::copysign(2 * std::numbers::pi, wanted - middle);
  const double angle = limited(wanted, limits), reach = std::sqrt(along * along + across * across);
  turn = angle == wanted && reach > 0 ? Turn{across / reach, along / reach} : turn_of(angle);
  return angle;
}

struct EyeAim {
  double pitch;
  double pan;
  double listing_tangent;  // of half the torsion that makes the whole a shortest arc
  Vector3 miss;
};

EyeAim aim_eye(const HeadModel& model, const Frame& skull, int eye, const Vector3& point) {
  const Vector3 to = unit(skull.inward(point - eye_centre(model, skull, eye)));
  const JointLimits* limits = &model.limits[eye_joint(eye, 0)];
  Turn up, left;
  const double pitch = nearest_angle(to.x, to.z, limits[kEyePitch], up);
  const double pan = nearest_angle(to.x * up.cosine + to.z * up.sine, to.y, limits[kEyePan], left);
  return {pitch, pan, up.sine * left.sine / ((1 + up.cosine) * (1 + left.cosine)),
          Vector3{up.cosine * left.cosine, left.sine, up.sine * left.cosine} - to};
}

struct Misses {
  Vector3 eyes[2];

  double dot(const Misses& other) const {
    return facekit::dot(eyes[0], other.eyes[0]) + facekit::dot(eyes[1], other.eyes[1]);
  }
  double size() const { return std::sqrt(dot(*this)); }
};

Misses misses_at(const HeadModel& model, const NeckAngles& neck, const Vector3& point) {
  const Frame skull = skull_at(model, neck);
  Misses misses;
  for (int eye = 0; eye < 2; ++eye) {
    const JointLimits* limits = &model.limits[eye_joint(eye, 0)];
    if (model.cameras[eye] || !is_locked(limits[kEyePitch]) || !is_locked(limits[kEyePan]))
      misses.eyes[eye] = aim_eye(model, skull, eye, point).miss;
  }
  return misses;
}

// Lowers the misses from `neck` onward, and returns what is left of them.
double descend(const HeadModel& model, const Vector3& point, bool may_roll, int steps,
               NeckAngles& neck) {
  Misses misses = misses_at(model, neck, point);
  for (double damping = 1e-6; steps-- > 0 && misses.size() > kCloseEnough && damping < 1e3;) {
    Misses slopes[kNeckJoints];  // none for a joint that cannot go downhill
    for (int joint = 0; joint < kNeckJoints; ++joint) {
      const JointLimits& limits = model.limits[joint];
      if (is_locked(limits) || (joint == kNeckRoll && !may_roll)) continue;
      NeckAngles nudged = neck;
      nudged[joint] += kNudge;
      Misses slope = misses_at(model, nudged, point);
      for (int eye = 0; eye < 2; ++eye)
        slope.eyes[eye] = 1 / kNudge * (slope.eyes[eye] - misses.eyes[eye]);
      if (neck[joint] != (slope.dot(misses) > 0 ? limits.lower : limits.upper))
        slopes[joint] = slope;
    }
    const auto projected = [&](const Misses& m) {
      return Vector3{slopes[0].dot(m), slopes[1].dot(m), slopes[2].dot(m)};
    };
    const Vector3 gradient = projected(misses);
    if (length(gradient) < 1e-5 * misses.size()) break;
    const Vector3 a = projected(slopes[0]) + Vector3{damping, 0, 0},
                  b = projected(slopes[1]) + Vector3{0, damping, 0},
                  c = projected(slopes[2]) + Vector3{0, 0, damping};
    Vector3 step = -1 / dot(a, cross(b, c)) *
                   (gradient.x * cross(b, c) + gradient.y * cross(c, a) + gradient.z * cross(a, b));
    step = std::min(1.0, kLongestStep / length(step)) * step;
    const NeckAngles tried{limited(neck[0] + step.x, model.limits[0]),
                           limited(neck[1] + step.y, model.limits[1]),
                           limited(neck[2] + step.z, model.limits[2])};
    if (const Misses then = misses_at(model, tried, point); then.size() < misses.size()) {
      neck = tried;
      misses = then;
      damping = std::max(damping / 4, 1e-9);
    } else {
      damping = std::max(8 * damping, 1e-4);
    }
  }
  return misses.size();
}

NeckAngles shared_turn(const HeadModel& model, const Vector3& point) {
  const Vector3 to = point - Vector3{0, 0, model.neck_height + model.eye_height};
  const double elevation = std::atan2(to.z, std::sqrt(to.x * to.x + to.y * to.y));
  return {limited(model.gaze.neck_share * elevation, model.limits[kNeckPitch]),
          limited(0, model.limits[kNeckRoll]),
          limited(model.gaze.neck_share * std::atan2(to.y, to.x), model.limits[kNeckYaw])};
}

}  // namespace

void aim_eyes(const HeadModel& model, const NeckAngles& neck, const Vector3& point,
              Joints& joints) {
  const Frame skull = skull_at(model, neck);
  for (int eye = 0; eye < 2; ++eye) {
    const EyeAim aim = aim_eye(model, skull, eye, point);
    const int torsion = eye_joint(eye, kEyeTorsion);
    joints[eye_joint(eye, kEyePitch)] = aim.pitch;
    joints[eye_joint(eye, kEyePan)] = aim.pan;
    joints[torsion] = limited(2 * std::atan(aim.listing_tangent), model.limits[torsion]);
  }
}

NeckAngles aim_neck(const HeadModel& model, const Vector3& point, int steps) {
  NeckAngles neck = shared_turn(model, point);
  descend(model, point, false, steps, neck);
  return neck;
}

Aim Head::look_at(const Vector3& point) const {
  if (!is_finite(point)) throw std::invalid_argument("a point to look at must be finite");
  // The neck rolls only if nothing else will do, and starts from its corners only if that fails.
  NeckAngles best = aim_neck(model_, point, kMostSteps);
  double least = descend(model_, point, true, kMostSteps, best);
  for (int corner = 0; corner < 8 && least > kReached; ++corner) {
    NeckAngles neck;
    for (int joint = 0; joint < kNeckJoints; ++joint)
      neck[joint] = corner >> joint & 1 ? model_.limits[joint].upper : model_.limits[joint].lower;
    if (const double miss = descend(model_, point, true, kMostSteps, neck); miss < least - 1e-9) {
      least = miss;
      best = neck;
    }
  }
  Aim aim{{best[0], best[1], best[2]}, least <= kReached};
  aim_eyes(model_, best, point, aim.joints);
  return aim;
}

}  // namespace facekit
