// Detectors made of other detectors. A wrong call throws std::invalid_argument.
#pragma once

#include <memory>
#include <vector>

#include "facekit/detector.hpp"

namespace facekit {

// Keeps the faces that at least `votes` members find: 1 is OR, and all of them is AND.
// A face has the score of its member number `votes`, counting from the best, and the box of the
// first member that found it. Members that are all Rowley's networks vote on each window instead,
// and share its preprocessing.
FACEKIT_API std::shared_ptr<Detector> associate(
    std::vector<std::shared_ptr<const Detector>> members, int votes);

// Runs the verifier only about the proposer's faces, however low those score.
// Boxes and scores are the verifier's.
FACEKIT_API std::shared_ptr<Detector> verify_proposals(std::shared_ptr<const Detector> proposer,
                                                       std::shared_ptr<const Detector> verifier);

}  // namespace facekit
