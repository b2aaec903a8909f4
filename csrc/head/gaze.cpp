#include "facekit/gaze.hpp"

#include <stdexcept>

#include "head/attention.hpp"
#include "head/history.hpp"
#include "head/movements.hpp"

namespace facekit {
namespace {

constexpr double kStartTolerance = 2 * kDegree;
constexpr double kLongestStep = 0.1;  // after a host's stall, the head does not make up the time
constexpr double kBrakingSeconds = 0.25;  // from full speed
constexpr double kStuckError = 15 * kDegree, kStuckSeconds = 0.5;
constexpr double kRetreatShare = 0.25;  // of full speed
constexpr double kFirstRange = 2;
constexpr int kNeckSteps = 2;  // bounds a step's time; the eyes make up the rest

// In two parts, so that a step can name one without allocating.
struct Fault {
  const char* subject = nullptr;
  const char* trouble = "";
};

constexpr const char* kCameraNames[] = {"the left camera", "the right camera"};

Fault fault_in(const GazeObservation& seen) {
  for (int i = 0; i < kJointCount; ++i) {
    if (!(std::abs(seen.joints[i]) < 1e3))
      return {kJointNames[i], "was measured as no usable number"};
  }
  if (!(length(seen.base_rate) < 1e3)) return {"the base's rate", "is no usable number"};
  for (int eye = 0; eye < 2; ++eye) {
    const auto& frame = seen.frames[eye];
    if (frame &&
        !(frame->age >= 0 && frame->age < 1e3 && std::ranges::all_of(frame->faces, is_usable)))
      return {kCameraNames[eye], "gave an age or a box that is no usable number"};
  }
  return {};
}

Joints checked_start(const HeadModel& model, Joints measured) {
  for (int i = 0; i < kJointCount; ++i) {
    const double allowed = limited(measured[i], model.limits[i]);
    if (!(std::abs(allowed - measured[i]) <= kStartTolerance)) {
      throw std::invalid_argument(
          std::string(kJointNames[i]) + " is measured at " + std::to_string(measured[i] / kDegree) +
          " degrees, outside its limits; check its zero, or move it by hand");
    }
    measured[i] = allowed;
  }
  return measured;
}

Vector3 point_ahead(const HeadModel& model, const Joints& pose) {
  const Frame eye = eye_frame(model, pose, !model.cameras[0]);
  return eye.origin + kFirstRange * eye.x;
}

}  // namespace

struct GazeController::State {
  State(const HeadModel& model, const Joints& start)
      : model(model),
        command(start),
        history({0, start, {}}),
        attention(model, point_ahead(model, start)),
        eyes(start),
        neck(start) {}

  void watch(const GazeObservation& seen, double seconds);
  void perceive(const GazeObservation& seen, double seconds);
  Joints wanted(const GazeObservation& seen, double seconds);
  Joints braked(double seconds) const;
  void move_toward(const Joints& joints, double seconds);

  const HeadModel model;
  double now = 0;
  Frame base;  // in the world
  Joints command;
  Joints speeds{};
  History history;
  Attention attention;
  EyeMovement eyes;
  NeckMovement neck;
  double camera_silences[2] = {};
  Joints stuck_seconds{};
  std::array<std::optional<double>, kJointCount> stuck_at;
  Fault fault;
  std::string hosts_reason;
};

void GazeController::State::watch(const GazeObservation& seen, double seconds) {
  fault = fault_in(seen);
  for (int eye = 0; eye < 2 && !fault.subject; ++eye) {
    camera_silences[eye] = seen.frames[eye] ? 0 : camera_silences[eye] + seconds;
    if (model.cameras[eye] && camera_silences[eye] > model.gaze.camera_timeout)
      fault = {kCameraNames[eye], "stopped giving frames"};
  }
  for (int i = 0; i < kJointCount && !fault.subject; ++i) {
    const double expected = command[i] - model.gaze.servo_lag * speeds[i];
    const bool stuck = std::abs(seen.joints[i] - expected) > kStuckError;
    stuck_seconds[i] = stuck ? stuck_seconds[i] + seconds : 0;
    if (stuck_seconds[i] > kStuckSeconds) {
      fault = {kJointNames[i], "does not follow its commands"};
      stuck_at[i] = seen.joints[i];
    }
  }
}

void GazeController::State::perceive(const GazeObservation& seen, double seconds) {
  now += seconds;
  base.spin(seconds * seen.base_rate);
  history.add({now, seen.joints, base});
  if (seen.frames[0] || seen.frames[1]) {
    Sights sights;
    for (int eye = 0; eye < 2; ++eye) {
      if (!seen.frames[eye] || !model.cameras[eye]) continue;
      sights.time = now - seen.frames[eye]->age;
      const Frame then = history.eye_at(model, eye, sights.time);
      for (const Box& face : seen.frames[eye]->faces) {
        const Sight sight = sight_of(face, *model.cameras[eye], then, model.gaze.face_size);
        if (sights.counts[eye] < kMostFaces && is_finite(sight.point()))
          sights.faces[eye][sights.counts[eye]++] = sight;
      }
    }
    attention.see(sights);
  }
  attention.pass_time(now, base);
}

// The target is held in the world, and everything is taken as it will be once the servos respond.
// So the eyes turn against the base and the neck, which is the vestibulo-ocular reflex.
Joints GazeController::State::wanted(const GazeObservation& seen, double seconds) {
  const double lead = model.gaze.servo_lag + seconds / 2;
  Frame coming = base;
  coming.spin(lead * seen.base_rate);
  const Vector3 for_neck = attention.point_at(now + lead + NeckMovement::trail_seconds(model));
  const NeckAngles next =
      neck.advance(model, command, aim_neck(model, coming.inward(for_neck), kNeckSteps), seconds);

  NeckAngles expected;
  for (int i = 0; i < kNeckJoints; ++i)
    expected[i] = seen.joints[i] + lead * (next[i] - command[i]) / seconds;
  Joints joints{next[0], next[1], next[2]};
  aim_eyes(model, expected, coming.inward(attention.point_at(now + lead)), joints);
  eyes.advance(model, command, seconds, joints);
  return joints;
}

Joints GazeController::State::braked(double seconds) const {
  Joints joints = command;
  for (int i = 0; i < kJointCount; ++i) {
    const double most = model.limits[i].speed / kBrakingSeconds * seconds;
    joints[i] += seconds * (speeds[i] - std::clamp(speeds[i], -most, most));
    // Or its servo would go on pressing against whatever is in the way.
    const double retreat = kRetreatShare * model.limits[i].speed * seconds;
    if (stuck_at[i])
      joints[i] = std::clamp(*stuck_at[i], command[i] - retreat, command[i] + retreat);
  }
  return joints;
}

// Every command passes through here.
void GazeController::State::move_toward(const Joints& joints, double seconds) {
  for (int i = 0; i < kJointCount; ++i) {
    const double most = model.limits[i].speed * seconds, way = joints[i] - command[i];
    const double next = limited(
        command[i] + (std::isfinite(way) ? std::clamp(way, -most, most) : 0), model.limits[i]);
    speeds[i] = (next - command[i]) / seconds;
    command[i] = next;
  }
}

GazeController::GazeController(const Head& head, const Joints& measured)
    : state_(std::make_unique<State>(head.model(), checked_start(head.model(), measured))) {}
GazeController::GazeController(GazeController&&) noexcept = default;
GazeController& GazeController::operator=(GazeController&&) noexcept = default;
GazeController::~GazeController() = default;

GazeCommand GazeController::step(const GazeObservation& observation, double seconds) noexcept {
  State& state = *state_;
  const bool timed = seconds >= 0 && std::isfinite(seconds);
  if (!timed && !state.fault.subject) state.fault = {"the step's time", "is no usable number"};
  if (!state.fault.subject) state.watch(observation, seconds);
  if (!state.fault.subject) state.perceive(observation, seconds);
  if (const double span = std::min(seconds, kLongestStep); timed && span > 1e-6)
    state.move_toward(state.fault.subject ? state.braked(span) : state.wanted(observation, span),
                      span);

  if (state.fault.subject)
    return {state.command, state.speeds == Joints{} ? GazeState::stopped : GazeState::stopping, {}};
  if (!state.attention.has_face()) return {state.command, GazeState::searching, {}};
  return {state.command, state.eyes.in_saccade() ? GazeState::saccade : GazeState::pursuit,
          state.base.inward(state.attention.point_at(state.now))};
}

void GazeController::stop(const std::string& reason) {
  if (state_->fault.subject) return;
  state_->hosts_reason = reason.empty() ? "the host stopped it" : reason;
  state_->fault = {""};
}

std::string GazeController::stop_reason() const {
  const auto [subject, trouble] = state_->fault;
  return subject && *subject ? std::string(subject) + " " + trouble : state_->hosts_reason;
}

}  // namespace facekit
