#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>

#include "portrait.hpp"

using namespace facekit;

TEST_CASE("what a mask leaves depends only on its cells' means") {
  // Stripes across and stripes down have the same mean in each cell of this mask, 96 pixels wide.
  const float side = 95.5f / kMaskOverFace;
  const Box face{75 - side / 2, 75 - side / 2, side, side};
  for (const HideStyle style : {HideStyle::blur, HideStyle::pixelate, HideStyle::solid}) {
    for (const int period : {1, 150}) {
      std::vector<std::uint8_t> grey(150 * 150);
      for (int i = 0; i < 150 * 150; ++i) grey[i] = i / period % 2 * 200;
      const auto original = grey;
      hide_faces({grey.data(), 150, 150, 150, 1}, {&face, 1}, style);
      for (int y = 42; y < 108; ++y)
        CHECK(std::count(&grey[y * 150 + 42], &grey[y * 150 + 108],
                         style == HideStyle::solid ? 0 : 100) == 66);
      CHECK(std::equal(&grey[0], &grey[26 * 150], original.begin()));
    }
  }
  CHECK_THROWS_AS(hide_faces({nullptr, 150, 150, 450}, {&face, 1}), std::invalid_argument);
}

TEST_CASE("a face that lies on the template is cropped as it is") {
  const ImageView image = portrait();
  std::vector<Point> points(68);
  std::fill_n(&points[36], 6, Point{38.29f, 51.70f});
  std::fill_n(&points[42], 6, Point{73.53f, 51.50f});
  points[30] = {56.03f, 71.74f};
  points[48] = {41.55f, 92.37f};
  points[54] = {70.73f, 92.20f};
  std::vector<std::uint8_t> crop(112 * 112 * 3);
  aligned_crop(image, points, 112, crop.data());
  int worst = 0;
  for (int y = 0; y < 112; ++y) {
    for (int i = 0; i < 112 * 3; ++i)
      worst = std::max(worst, std::abs(crop[y * 112 * 3 + i] - image.pixels[y * 450 + i]));
  }
  CHECK(worst <= 1);
  CHECK_THROWS_AS(aligned_crop(image, {points.data(), 5}, 112, crop.data()), std::invalid_argument);
}
