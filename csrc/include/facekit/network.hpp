#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "facekit/export.h"

namespace facekit {

// Batch, channels, height, width.
using TensorShape = std::array<int, 4>;

struct NetworkSignature {
  std::string name;  // for error messages
  TensorShape input{};  // 0 where the network takes any size
  std::vector<std::string> outputs{};
  bool on_gpu = false;  // it then gets large batches, all of one size
  std::map<std::string, std::string> metadata{};
};

// A neural network on some runtime: one float tensor in, named float tensors out.
// run() must be safe to call from several threads at once.
class FACEKIT_API Network {
 public:
  virtual ~Network() = default;

  virtual const NetworkSignature& signature() const = 0;

  // One flat array for each name in `outputs`.
  virtual std::vector<std::vector<float>> run(const float* input, const TensorShape& shape,
                                              std::span<const std::string> outputs) const = 0;
};

FACEKIT_API bool has_onnx_runtime();

// On the CPU or on that CUDA device, and never on the other instead. Throws ModelError, as it does
// where there is no ONNX Runtime, or DeviceError.
FACEKIT_API std::shared_ptr<Network> load_onnx(const std::filesystem::path& file,
                                               std::optional<int> gpu = {});

// From "cpu", "cuda" or "cuda:1".
FACEKIT_API std::optional<int> gpu_named(const std::string& device);

}  // namespace facekit
