#pragma once

#include <cstdlib>
#include <facekit/facekit.hpp>
#include <fstream>
#include <iterator>

inline std::string content_of(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

// From the file that $PORTRAIT names, which portrait.py writes.
inline facekit::ImageView portrait() {
  static const std::string pixels =
      content_of(std::getenv("PORTRAIT") ? std::getenv("PORTRAIT") : "");
  if (pixels.size() != 150 * 150 * 3)
    throw std::runtime_error("$PORTRAIT must name a file from portrait.py");
  return {reinterpret_cast<const std::uint8_t*>(pixels.data()), 150, 150, 450};
}
