#pragma once

#include <string>

#include "facekit/error.hpp"

namespace facekit {

// The version that a file's metadata gives, from 1 to `newest`. Throws ModelError for any other.
inline int known_format_version(const std::string& file, const std::string& version, int newest) {
  for (int known = 1; known <= newest; ++known) {
    if (version == std::to_string(known)) return known;
  }
  throw ModelError(file + ": has format version " + version + ", but this facekit reads up to " +
                   "version " + std::to_string(newest) + "; upgrade facekit");
}

}  // namespace facekit
