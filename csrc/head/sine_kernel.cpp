// An angle to a lane. The C library's sines would take most of the time of forward kinematics.
#include "head/sine_kernel.hpp"

#include "simd/vector.hpp"

namespace facekit::FACEKIT_LEVEL {

void sines_and_cosines(const double* angles, int count, double* pairs) {
  constexpr double kRounder = 0x1.8p52, kTurnsPerRadian = 0.15915494309189535;
  constexpr double kTurn = 0x1.921fb544p2, kRestOfTurn = 0x1.0b4611a626331p-32;
  for (int at = 0; at < count; at += kLanes / 2) {
    const HalfF64 angle = load<HalfF64>(angles + at);
    const HalfF64 turns = (angle * kTurnsPerRadian + kRounder) - kRounder;
    // Taylor's series for a quarter of the angle, which is then doubled twice.
    const HalfF64 quarter = (angle - turns * kTurn - turns * kRestOfTurn) * 0.25;
    const HalfF64 square = quarter * quarter;
    HalfF64 sine = HalfF64{} + 1, cosine = sine;
    FACEKIT_UNROLL
    for (int n = 16; n > 0; n -= 2) {
      sine = 1 - sine * (square * (1.0 / (n * (n + 1))));
      cosine = 1 - cosine * (square * (1.0 / (n * (n - 1))));
    }
    sine *= quarter;
    const HalfF64 half_sine = 2 * sine * cosine, half_cosine = 1 - 2 * sine * sine;
    HalfF64 both[] = {2 * half_sine * half_cosine, 1 - 2 * half_sine * half_sine};
    interleave<2>(both);
    store(pairs + 2 * at, both[0]);
    store(pairs + 2 * at + kLanes / 2, both[1]);
  }
}

}  // namespace facekit::FACEKIT_LEVEL
