#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "portrait.hpp"

using namespace facekit;

namespace {

Analyzer with_every_task() {
  const bool cnn = has_onnx_runtime();
  return load_analyzer(
      {.attributes = cnn, .geometry = cnn, .expression = cnn, .age_hierarchy = true});
}

std::vector<float> numbers_of(const std::vector<Face>& faces) {
  std::vector<float> numbers;
  for (const Face& face : faces) {
    const auto [x, y, w, h] = face.detection.box;
    numbers.insert(numbers.end(), {x, y, w, h, face.detection.score, face.attributes.age});
    for (const Point& point : face.landmarks) numbers.insert(numbers.end(), {point.x, point.y});
    for (const ActionUnit& unit : face.action_units) numbers.push_back(unit.probability);
  }
  return numbers;
}

auto thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

}  // namespace

TEST_CASE("loading and analysing start no thread") {
  const auto before = thread_count();
  const Analyzer analyzer = with_every_task();
  CHECK(analyzer.analyze(portrait()).size() == 1);
  CHECK(thread_count() == before);
}

TEST_CASE("every layout of the same pixels gives the same faces") {
  const Analyzer analyzer = with_every_task();
  const ImageView rgb = portrait();
  const auto expected = numbers_of(analyzer.analyze(rgb));
  for (const auto format : {PixelFormat::bgr, PixelFormat::rgba, PixelFormat::bgra}) {
    const int size = bytes_per_pixel(format), stride = rgb.width * size + 7;
    std::vector<std::uint8_t> bottom_up((rgb.height - 1) * stride + rgb.width * size, 99);
    std::uint8_t* top = &bottom_up[(rgb.height - 1) * stride];
    for (int y = 0; y < rgb.height; ++y) {
      for (int x = 0; x < rgb.width; ++x) {
        for (int c = 0; c < 3; ++c) {
          top[-y * stride + x * size + (format == PixelFormat::rgba ? c : 2 - c)] =
              rgb.pixels[y * rgb.row_bytes + 3 * x + c];
        }
      }
    }
    CHECK(numbers_of(analyzer.analyze({top, rgb.width, rgb.height, -stride, format})) == expected);
  }
}

TEST_CASE("every bundled detector finds the face") {
  for (const std::string& name : bundled_detector_names()) {
    CAPTURE(name);
    const auto faces = bundled_detector(name)->detect(portrait(), {.min_score = 0.01f});
    CHECK(std::ranges::any_of(faces, [](const Detection& face) {
      return std::abs(face.box.x + face.box.w / 2 - 75) < 8 && face.box.w > 30;
    }));
  }
}

TEST_CASE("eight threads share one analyzer") {
  const Analyzer analyzer = with_every_task();
  const auto voters = bundled_detector("rowley-fast");
  const auto work = [&] {
    std::vector<float> numbers;
    VideoAnalyzer video(analyzer);
    for (int i = 0; i < 8; ++i) {
      const ImageView part = cropped(portrait(), i, 0, {140, 150});
      std::ranges::copy(numbers_of(analyzer.analyze(part)), std::back_inserter(numbers));
      if (const auto faces = video.add(part))
        std::ranges::copy(numbers_of(*faces), std::back_inserter(numbers));
      numbers.push_back(voters->detect(part, {}).size());
    }
    return numbers;
  };
  std::vector<std::future<std::vector<float>>> threads;
  while (threads.size() < 8) threads.push_back(std::async(std::launch::async, work));
  const auto expected = work();
  CHECK(expected.size() > 50);
  for (auto& thread : threads) CHECK(thread.get() == expected);
}

TEST_CASE("wrong calls throw") {
  const Analyzer analyzer = with_every_task();
  const Detection nowhere[] = {{{std::nanf(""), 0, 9, 9}, 1}};
  CHECK_THROWS_AS(analyzer.analyze({}), std::invalid_argument);
  CHECK_THROWS_AS(Batch(analyzer).add_faces(portrait(), nowhere), std::invalid_argument);
  CHECK_THROWS_AS(load_analyzer({}, "/no/models"), ModelError);
  CHECK_THROWS_AS(make_detector(nullptr), std::invalid_argument);
  CHECK_THROWS_AS(associate({nullptr, nullptr}, 1), std::invalid_argument);
  if (has_onnx_runtime()) CHECK_THROWS_AS(load_analyzer({.gpu = 99}), DeviceError);
}
