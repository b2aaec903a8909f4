#include <doctest/doctest.h>

#include <cmath>
#include <cstdlib>
#include <facekit/gaze.hpp>
#include <memory>

// A sanitizer has an operator new of its own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)

namespace {
thread_local long allocations = 0;
}

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  return std::malloc(bytes + !bytes);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

TEST_CASE("a controller's step allocates nothing, even at a fault") {
  using namespace facekit;
  const long at_first = allocations;
  GazeController controller(Head(), {});
  const Box faces[] = {{100, 200, 60, 60}, {400, 220, 50, 50}};
  GazeObservation seen{{}, {0, 0, 0.1}, {CameraFrame{0.03, faces}, CameraFrame{0.03, faces}}};
  const long before = allocations;
  for (int step = 0; step < 1000; ++step)
    seen.joints = controller.step(seen, step < 900 ? 0.01 : NAN).joints;
  const long after = allocations;
  CHECK(before > at_first);
  CHECK(after == before);
  CHECK(controller.stop_reason() == "the step's time is no usable number");
}

#endif
