#pragma once

#include <cstdlib>
#include <facekit/facekit.hpp>
#include <fstream>
#include <iterator>

inline std::string content_of(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

// facekit/sample.jpg at 150 x 150 as raw RGB, from the file that $PORTRAIT names.
inline facekit::ImageView portrait() {
  static const std::string pixels =
      content_of(std::getenv("PORTRAIT") ? std::getenv("PORTRAIT") : "");
  if (pixels.size() != 150 * 150 * 3)
    throw std::runtime_error("run this through tests/hosts or .ci/full");
  return {reinterpret_cast<const std::uint8_t*>(pixels.data()), 150, 150, 450};
}
