#include "c/guard.hpp"

#include <cstdio>

#include "facekit/error.hpp"
#include "facekit/network.hpp"

namespace facekit {
namespace {

thread_local char last_error[1024];

facekit_status kept(facekit_status status, const char* message) {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

}  // namespace

facekit_status failure() noexcept {
  try {
    throw;
  } catch (const std::invalid_argument& error) {
    return kept(FACEKIT_BAD_ARGUMENT, error.what());
  } catch (const ModelError& error) {
    return kept(FACEKIT_BAD_MODEL, error.what());
  } catch (const DeviceError& error) {
    return kept(FACEKIT_BAD_DEVICE, error.what());
  } catch (const std::bad_alloc&) {
    return kept(FACEKIT_NO_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return kept(FACEKIT_FAILED, error.what());
  } catch (...) {
    return kept(FACEKIT_FAILED, "an unknown error");
  }
}

}  // namespace facekit

const char* facekit_last_error() noexcept { return facekit::last_error; }
const char* facekit_version() noexcept { return FACEKIT_VERSION; }
int facekit_has_onnx_runtime() noexcept { return facekit::has_onnx_runtime(); }
