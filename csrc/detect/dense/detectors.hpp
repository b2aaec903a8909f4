#pragma once

#include "detect/dense/search.hpp"

namespace facekit {

std::shared_ptr<Detector> make_single_pass_detector(SearchNetwork network);

}  // namespace facekit
