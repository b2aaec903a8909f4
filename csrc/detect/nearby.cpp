#include "detect/nearby.hpp"

#include "image/boxes.hpp"

namespace facekit {

std::vector<Detection> detect_near(const Detector& detector, const ImageView& image, const Box& box,
                                   const Vicinity& vicinity, std::optional<float> min_score) {
  const float size = longer_side(box);
  const Box around = cut_to(grown(box, vicinity.margin * size), image);
  if (std::min(around.w, around.h) < 1) return {};
  const int left = around.x, top = around.y;
  const ImageView crop =
      cropped(image, left, top, {static_cast<int>(around.w), static_cast<int>(around.h)});
  auto faces =
      detector.detect(crop, {std::max(vicinity.least_face * size, kLeastMinFacePx), min_score});
  for (Detection& face : faces) face.box.x += left, face.box.y += top;
  return faces;
}

}  // namespace facekit
