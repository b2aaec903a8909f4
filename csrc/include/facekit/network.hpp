#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace facekit {

// Batch, channels, height, width.
using TensorShape = std::array<int, 4>;

struct NetworkSignature {
  std::string name;  // for error messages
  TensorShape input{};  // 0 where the network takes any size
  std::vector<std::string> outputs;
  int best_batch = 1;  // inputs to gather for one run
  std::map<std::string, std::string> metadata{};
};

// A neural network on some runtime: one float tensor in, named float tensors out.
// run() must be safe to call from several threads at once.
class Network {
 public:
  virtual ~Network() = default;

  virtual const NetworkSignature& signature() const = 0;

  // One flat array for each name in `outputs`.
  virtual std::vector<std::vector<float>> run(const float* input, const TensorShape& shape,
                                              std::span<const std::string> outputs) const = 0;
};

}  // namespace facekit
