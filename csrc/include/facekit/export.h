#pragma once

/* Everything else in the library is hidden. */
#define FACEKIT_API __attribute__((visibility("default")))

/* Where the bundled models are. Empty, the library looks beside itself, which a static one cannot:
   for that, the CMake target defines this. */
#ifndef FACEKIT_MODELS_DIR
#define FACEKIT_MODELS_DIR ""
#endif
