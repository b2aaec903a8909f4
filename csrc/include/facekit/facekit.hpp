// All of the C++ API. It throws ModelError, DeviceError and std::invalid_argument, and never
// prints.
#pragma once

#include "facekit/association.hpp"
#include "facekit/cascade.hpp"
#include "facekit/error.hpp"
#include "facekit/gaze.hpp"
#include "facekit/load.hpp"
#include "facekit/render.hpp"
#include "facekit/simd.hpp"
#include "facekit/template.hpp"
#include "facekit/video.hpp"
