#pragma once

#include "facekit/detector.hpp"

namespace facekit {

// Their association on one pass of preprocessing; null unless each member is a single network.
std::shared_ptr<Detector> join_rowley_networks(
    const std::vector<std::shared_ptr<const Detector>>& members, int votes);

}  // namespace facekit
