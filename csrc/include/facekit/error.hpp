#pragma once

#include <stdexcept>

namespace facekit {

// A model file that is missing, damaged or of another kind.
// Wrong arguments throw std::invalid_argument.
class ModelError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace facekit
