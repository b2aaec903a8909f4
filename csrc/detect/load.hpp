// The detectors that load_detector() and make_detector() choose among.
#pragma once

#include "facekit/cascade.hpp"
#include "facekit/detector.hpp"
#include "model/model_file.hpp"

namespace facekit {

std::shared_ptr<Detector> make_dense_detector(const ModelFile& file);
std::shared_ptr<Detector> make_dense_detector(std::shared_ptr<const Network> network);
std::shared_ptr<Detector> make_yunet_detector(std::shared_ptr<const Network> network);
std::shared_ptr<Detector> make_cascade_detector(Cascade cascade);
std::shared_ptr<Detector> make_rowley_detector(const ModelFile& file);
std::shared_ptr<Detector> make_correlation_detector(const ModelFile& file);

}  // namespace facekit
