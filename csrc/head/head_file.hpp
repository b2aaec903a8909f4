#pragma once

#include "facekit/head.hpp"
#include "model/model_file.hpp"

namespace facekit {

Head read_head(const ModelFile& file);

}  // namespace facekit
