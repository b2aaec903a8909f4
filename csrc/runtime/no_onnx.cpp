// In place of onnx.cpp, where the build has no ONNX Runtime.
#include "facekit/error.hpp"
#include "facekit/network.hpp"

namespace facekit {

bool has_onnx_runtime() { return false; }

std::shared_ptr<Network> load_onnx(const std::filesystem::path& file, std::optional<int>) {
  throw ModelError(file.string() +
                   ": this facekit was built without ONNX Runtime, which attributes, landmarks, "
                   "pose and expression need");
}

}  // namespace facekit
