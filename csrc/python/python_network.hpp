#pragma once

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "facekit/network.hpp"

namespace facekit {

// A Network that calls `run(input, output_names) -> arrays`, taking the GIL once a batch.
class PythonNetwork final : public Network {
 public:
  PythonNetwork(NetworkSignature signature, pybind11::function run)
      : signature_(std::move(signature)), run_(std::move(run)) {}

  ~PythonNetwork() override {
    const pybind11::gil_scoped_acquire gil;
    run_ = {};
  }

  const NetworkSignature& signature() const override { return signature_; }

  std::vector<std::vector<float>> run(const float* input, const TensorShape& shape,
                                      std::span<const std::string> outputs) const override {
    using Floats = pybind11::array_t<float, pybind11::array::c_style | pybind11::array::forcecast>;
    const pybind11::gil_scoped_acquire gil;
    const Floats borrowed(shape, input, pybind11::none());
    std::vector<std::vector<float>> tensors;
    for (const auto result : run_(borrowed, std::vector(outputs.begin(), outputs.end()))) {
      const auto values = result.cast<Floats>();
      tensors.emplace_back(values.data(), values.data() + values.size());
    }
    return tensors;
  }

 private:
  NetworkSignature signature_;
  pybind11::function run_;
};

}  // namespace facekit
