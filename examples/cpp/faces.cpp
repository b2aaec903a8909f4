// faces PICTURE.ppm: a line `x y w h score smile male age` for each face.
#include <cstdio>
#include <facekit/facekit.hpp>
#include <fstream>
#include <iterator>
#include <limits>

namespace {

int header_number(std::istream& file) {
  while ((file >> std::ws).peek() == '#') file.ignore(std::numeric_limits<int>::max(), '\n');
  int number = 0;
  file >> number;
  return number;
}

// A binary PPM or PGM of 8 bits. The view borrows from `pixels`.
facekit::ImageView read_picture(const std::string& path, std::vector<std::uint8_t>& pixels) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(path + ": cannot be opened");
  std::string magic;
  file >> magic;
  const int width = header_number(file), height = header_number(file), white = header_number(file);
  if ((magic != "P5" && magic != "P6") || white != 255 || width < 1 || height < 1)
    throw std::runtime_error(path + ": expected a binary PPM or PGM of 8 bits");
  pixels.assign(std::istreambuf_iterator<char>(file.ignore()), {});

  const auto format = magic == "P5" ? facekit::PixelFormat::grey : facekit::PixelFormat::rgb;
  const std::ptrdiff_t row_bytes = std::ptrdiff_t{width} * bytes_per_pixel(format);
  if (std::ssize(pixels) / row_bytes < height) throw std::runtime_error(path + ": cut short");
  return {pixels.data(), width, height, row_bytes, format};
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) {
    std::fputs("usage: faces PICTURE.ppm\n", stderr);
    return 2;
  }
  try {
    // Without ONNX Runtime, smile and male are NaN, and the age comes from the SVMs.
    const bool has_cnn = facekit::has_onnx_runtime();
    const facekit::Analyzer analyzer = facekit::load_analyzer(
        {.attributes = has_cnn, .geometry = false, .age_hierarchy = !has_cnn});

    std::vector<std::uint8_t> pixels;
    for (const facekit::Face& face : analyzer.analyze(read_picture(arguments[1], pixels))) {
      const auto [x, y, w, h] = face.detection.box;
      std::printf("%.3f %.3f %.3f %.3f %.3f %.3f %.3f %.3f\n", x, y, w, h, face.detection.score,
                  face.attributes.smile, face.attributes.male, face.attributes.age);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "faces: %s\n", error.what());
    return 1;
  }
}
