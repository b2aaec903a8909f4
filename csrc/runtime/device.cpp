#include <charconv>
#include <stdexcept>

#include "facekit/network.hpp"

namespace facekit {

std::optional<int> gpu_named(const std::string& device) {
  if (device == "cpu") return {};
  if (device == "cuda") return 0;
  if (int number = -1; device.starts_with("cuda:")) {
    const char* end = device.data() + device.size();
    if (std::from_chars(device.data() + 5, end, number).ptr == end && number >= 0) return number;
  }
  throw std::invalid_argument("the device must be cpu, cuda or cuda:N, got '" + device + "'");
}

}  // namespace facekit
