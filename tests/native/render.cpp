#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>

#include "portrait.hpp"

using namespace facekit;

TEST_CASE("a mask hides its face from the detector, and leaves the corners") {
  const ImageView original = portrait();
  const Analyzer analyzer = load_analyzer({.attributes = false, .geometry = false});
  const Box face = analyzer.analyze(original).at(0).detection.box;
  for (const HideStyle style : {HideStyle::blur, HideStyle::pixelate, HideStyle::solid}) {
    std::vector<std::uint8_t> pixels(original.pixels, original.pixels + 150 * 450);
    hide_faces({pixels.data(), 150, 150, 450}, {&face, 1}, style);
    CHECK(std::equal(pixels.end() - 30, pixels.end(), original.pixels + 150 * 450 - 30));
    CHECK(analyzer.analyze({pixels.data(), 150, 150, 450}).empty());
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
