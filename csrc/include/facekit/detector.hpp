#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "facekit/image.hpp"
#include "facekit/network.hpp"

namespace facekit {

struct Detection {
  Box box;  // inside the picture
  float score = 0;  // 0 to 1
  float roll = 0;  // roughly, in degrees clockwise from -180 to 180; 0 if the detector gives none
};

constexpr float kLeastMinFacePx = 4;

struct DetectOptions {
  // The longer side of the smallest box wanted. Unset, each picture gets about the same time.
  std::optional<float> min_face_px{};
  // Unset, the detector's own operating point.
  std::optional<float> min_score{};
  // For when a missed face costs more than time: a finer search, and in a video every frame's.
  bool thorough = false;
};

// Throws std::invalid_argument for an option out of range.
FACEKIT_API void validate(const DetectOptions& options);

// Immutable: any number of threads may share one.
class FACEKIT_API Detector {
 public:
  virtual ~Detector() = default;

  // Best score first.
  virtual std::vector<Detection> detect(const ImageView& image,
                                        const DetectOptions& options) const = 0;

  // The largest scale at which detect() searches the whole of a picture of this size.
  virtual double finest_scale(int width, int height, const DetectOptions& options) const = 0;
};

// From a .safetensors file that `facekit train` or `facekit convert` wrote. Throws ModelError.
FACEKIT_API std::shared_ptr<Detector> load_detector(const std::filesystem::path& file);

// From the dense detector as `facekit convert` exports it, or from a network with YuNet's input and
// outputs, of fixed or free size.
FACEKIT_API std::shared_ptr<Detector> make_detector(std::shared_ptr<const Network> network);

}  // namespace facekit
