#pragma once

#include "facekit/network.hpp"
#include "runtime/format_version.hpp"

namespace facekit {

// Empty if it has none.
inline std::string metadata(const NetworkSignature& signature, const std::string& key) {
  return signature.metadata.contains(key) ? signature.metadata.at(key) : "";
}

// From 1 to `newest`; throws ModelError for any other.
inline int format_version(const NetworkSignature& signature, int newest) {
  return known_format_version(signature.name, metadata(signature, "format_version"), newest);
}

}  // namespace facekit
