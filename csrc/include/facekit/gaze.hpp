#pragma once

#include <memory>
#include <string>

#include "facekit/head.hpp"

namespace facekit {

struct CameraFrame {
  double age = 0;  // seconds since it was exposed
  std::span<const Box> faces;  // only the first 16 are considered
};

struct GazeObservation {
  Joints joints{};  // as measured now
  Vector3 base_rate;  // a gyroscope's, in radians a second about the base's axes
  std::array<std::optional<CameraFrame>, 2> frames;  // those that are new, with or without faces
};

enum class GazeState { searching, saccade, pursuit, stopping, stopped };

struct GazeCommand {
  Joints joints;  // within the limits, and no further from the last than the speeds allow
  GazeState state;
  std::optional<Vector3> target;  // the face being followed, in the base's frame
};

// From faces in the cameras to positions for the servos. For one thread.
//
// A number that is not finite, a camera that gives no frames and a joint that does not follow bring
// the head to rest, and it stays there. To go on, make a new controller.
class FACEKIT_API GazeController {
 public:
  // Throws std::invalid_argument if `measured` is more than two degrees outside the limits.
  GazeController(const Head& head, const Joints& measured);
  GazeController(GazeController&&) noexcept;
  GazeController& operator=(GazeController&&) noexcept;
  ~GazeController();

  // `seconds` have passed since the last step. It neither allocates nor throws.
  GazeCommand step(const GazeObservation& observation, double seconds) noexcept;

  // For a fault that only the host can see, such as a silent servo.
  void stop(const std::string& reason);

  // Empty while it runs.
  std::string stop_reason() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace facekit
