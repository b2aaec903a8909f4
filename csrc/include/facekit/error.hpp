#pragma once

#include <stdexcept>

#include "facekit/export.h"

namespace facekit {

// A model file that is missing, damaged or of another kind.
// Wrong arguments throw std::invalid_argument.
class FACEKIT_API ModelError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// CUDA was asked for and does not work.
class FACEKIT_API DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace facekit
