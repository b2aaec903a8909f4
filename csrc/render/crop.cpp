#include <cstring>
#include <stdexcept>

#include "facekit/render.hpp"
#include "image/angles.hpp"
#include "image/resample.hpp"
#include "shape/similarity.hpp"

namespace facekit {
namespace {

// ArcFace's: the eyes, the nose's tip and the mouth's corners, from the picture's left.
constexpr float kTemplatePx = 112;
constexpr Point kTemplate[] = {
    {38.29f, 51.70f}, {73.53f, 51.50f}, {56.03f, 71.74f}, {41.55f, 92.37f}, {70.73f, 92.20f}};
constexpr int kLargestSidePx = 4096;

// Among iBUG's 68.
constexpr std::size_t kLandmarks = 68, kFirstEye = 36, kSecondEye = 42, kEyePoints = 6;
constexpr std::size_t kNoseTip = 30, kFirstMouthCorner = 48, kSecondMouthCorner = 54;

}  // namespace

void aligned_crop(const ImageView& image, std::span<const Point> landmarks, int side,
                  std::uint8_t* rgb) {
  validate(image);
  if (landmarks.size() != kLandmarks) throw std::invalid_argument("a crop needs 68 points");
  if (side < 1 || side > kLargestSidePx || !rgb)
    throw std::invalid_argument("a crop's size must be 1 to 4096 pixels, with room for them");
  const Point five[] = {centroid(landmarks.subspan(kFirstEye, kEyePoints)),
                        centroid(landmarks.subspan(kSecondEye, kEyePoints)), landmarks[kNoseTip],
                        landmarks[kFirstMouthCorner], landmarks[kSecondMouthCorner]};
  // Fitted in the template's pixels, as recognition models' own pipelines do.
  const Similarity to_image = aligning(five, kTemplate).inverse();
  const Point centre = to_image(Point{(kTemplatePx - 1) / 2, (kTemplatePx - 1) / 2});
  const float length = kTemplatePx * std::hypot(to_image.a, to_image.b);
  const Box region{centre.x + 0.5f - length / 2, centre.y + 0.5f - length / 2, length, length};
  validate(region);

  RgbxImage crop;
  resample(image, region, crop.reshape({side, side}), degrees(std::atan2(to_image.b, to_image.a)));
  for (std::size_t pixel = 0; pixel < std::size_t{1} * side * side; ++pixel)
    std::memcpy(rgb + 3 * pixel, &crop.pixels[kRgbxBytes * pixel], 3);
}

}  // namespace facekit
