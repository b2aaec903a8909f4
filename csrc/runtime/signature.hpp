#pragma once

#include "facekit/error.hpp"
#include "facekit/network.hpp"

namespace facekit {

// Empty if it has none.
inline std::string metadata(const NetworkSignature& signature, const std::string& key) {
  return signature.metadata.contains(key) ? signature.metadata.at(key) : "";
}

inline void require_first_version(const NetworkSignature& signature) {
  if (const std::string version = metadata(signature, "format_version"); version != "1") {
    throw ModelError(signature.name + ": has format version " + version +
                     ", but this facekit reads version 1; upgrade facekit");
  }
}

}  // namespace facekit
