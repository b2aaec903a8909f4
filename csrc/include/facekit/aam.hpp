#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "facekit/shape.hpp"

namespace facekit {

class AamModel;

// Parameters count standard deviations along each mode.
struct AamFit {
  std::vector<Point> points;
  std::vector<float> shape;
  std::vector<float> texture;
};

// An active appearance model. Immutable: any number of threads may share one, and copies are cheap.
// A wrong call throws std::invalid_argument.
class FACEKIT_API Aam {
 public:
  // From a file that `facekit train aam` wrote. Throws ModelError.
  explicit Aam(const std::filesystem::path& file);

  // Starts from the mean shape in a detector's box, unless given points that are nearly right.
  AamFit fit(const ImageView& image, const Box& face, std::span<const Point> start = {}) const;

  // The face that the parameters describe, upright, as side * side grey pixels on black.
  // Parameters that are left out are 0.
  std::vector<std::uint8_t> draw(std::span<const float> shape, std::span<const float> texture,
                                 int side) const;

  const AamModel& model() const { return *model_; }

 private:
  std::shared_ptr<const AamModel> model_;
};

}  // namespace facekit
