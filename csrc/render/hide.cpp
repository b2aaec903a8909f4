#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "facekit/render.hpp"
#include "image/boxes.hpp"
#include "image/resample.hpp"

namespace facekit {
namespace {

// Along each side of a mask.
constexpr int kBlurCells = 4, kPixelateCells = 6;
constexpr int kLeastCellPx = 3;

// The pixels of one axis that a mask may cover, divided into cells.
struct Axis {
  Axis(float centre, float radius, int length, int most_cells)
      : first(std::clamp<float>(std::floor(centre - radius), 0, length)),
        end(std::clamp<float>(std::ceil(centre + radius), 0, length)),
        cells(std::clamp(size() / kLeastCellPx, 1, most_cells)) {}

  struct Blend {
    int cell;
    int next;
    float share;  // of the next
  };

  int size() const { return end - first; }
  int start_of(int cell) const { return first + static_cast<int>(1LL * cell * size() / cells); }

  Blend blend_at(int pixel, bool is_smooth) const {
    const float place = (pixel - first + 0.5f) * cells / size();
    if (!is_smooth) return {std::min<int>(place, cells - 1), 0, 0};
    const float between = std::clamp(place - 0.5f, 0.f, cells - 1.f);
    const int cell = static_cast<int>(between);
    return {cell, std::min(cell + 1, cells - 1), between - cell};
  }

  int first;
  int end;
  int cells;
};

template <class Sample>
Sample* row_of(const Canvas& canvas, int y) {
  return reinterpret_cast<Sample*>(static_cast<char*>(canvas.samples) + y * canvas.row_bytes);
}

// (rows, columns, channels).
template <class Sample>
std::vector<float> cell_means(const Canvas& canvas, const Axis& across, const Axis& down) {
  const int channels = canvas.channels, samples = across.size() * channels;
  std::vector<float> means;
  std::vector<double> sums(samples);
  for (int row = 0; row < down.cells; ++row) {
    std::ranges::fill(sums, 0);
    const int top = down.start_of(row), bottom = down.start_of(row + 1);
    for (int y = top; y < bottom; ++y) {
      const Sample* line = row_of<Sample>(canvas, y) + across.first * channels;
      for (int i = 0; i < samples; ++i) sums[i] += line[i];
    }
    for (int column = 0; column < across.cells; ++column) {
      const int left = across.start_of(column), right = across.start_of(column + 1);
      for (int channel = 0; channel < channels; ++channel) {
        double sum = 0;
        for (int x = left; x < right; ++x) sum += sums[(x - across.first) * channels + channel];
        means.push_back(sum / (right - left) / (bottom - top));
      }
    }
  }
  return means;
}

// Each row of cells, stretched to the mask's width.
std::vector<float> stretched(const std::vector<float>& means, const Axis& across, int channels,
                             bool is_smooth) {
  std::vector<float> lines;
  for (auto row = means.begin(); row != means.end(); row += across.cells * channels) {
    for (int x = across.first; x < across.end; ++x) {
      const auto [cell, next, share] = across.blend_at(x, is_smooth);
      for (int channel = 0; channel < channels; ++channel) {
        const float from = row[cell * channels + channel];
        lines.push_back(from + share * (row[next * channels + channel] - from));
      }
    }
  }
  return lines;
}

template <class Sample>
void hide_face(const Canvas& canvas, const Box& face, HideStyle style) {
  const float radius_x = kMaskOverFace * face.w / 2, radius_y = kMaskOverFace * face.h / 2;
  const bool is_smooth = style == HideStyle::blur;
  const int cells = style == HideStyle::solid ? 1 : is_smooth ? kBlurCells : kPixelateCells;
  const Axis across(centre_x(face), radius_x, canvas.width, cells);
  const Axis down(centre_y(face), radius_y, canvas.height, cells);
  if (across.size() == 0 || down.size() == 0 || area(face) == 0) return;

  const int channels = canvas.channels;
  const auto solid = canvas.solid_colour.begin();
  const std::vector<float> means = style == HideStyle::solid
                                       ? std::vector<float>(solid, solid + channels)
                                       : cell_means<Sample>(canvas, across, down);
  const std::vector<float> lines = stretched(means, across, channels, is_smooth);
  const std::size_t line_length = std::size_t{1} * across.size() * channels;

  for (int y = down.first; y < down.end; ++y) {
    // Every pixel that the ellipse touches.
    const float nearest = std::max(std::abs(y + 0.5f - centre_y(face)) - 0.5f, 0.f) / radius_y;
    const float reach = radius_x * std::sqrt(std::max(1 - nearest * nearest, 0.f));
    const Axis chord(centre_x(face), reach, canvas.width, 1);
    const auto [cell, next, share] = down.blend_at(y, is_smooth);
    const float *upper = &lines[cell * line_length], *lower = &lines[next * line_length];
    Sample* row = row_of<Sample>(canvas, y) + across.first * channels;
    const int end = (chord.end - across.first) * channels;
    for (int i = (chord.first - across.first) * channels; i < end; ++i)
      row[i] =
          static_cast<Sample>(static_cast<int>(upper[i] + share * (lower[i] - upper[i]) + 0.5f));
  }
}

void validate(const Canvas& canvas) {
  const bool is_deep = canvas.sample_bytes == 2;
  if (canvas.channels < 1 || canvas.channels > 4 || !(canvas.sample_bytes == 1 || is_deep))
    throw std::invalid_argument("a canvas has 1 to 4 channels, of 1 or 2 bytes");
  const auto* bytes = static_cast<const std::uint8_t*>(canvas.samples);
  validate(ImageView{bytes, canvas.width, canvas.height, canvas.row_bytes, PixelFormat::grey});
  const int used_bytes = canvas.width * canvas.channels * canvas.sample_bytes;
  if (canvas.height > 1 && std::abs(canvas.row_bytes) < used_bytes)
    throw std::invalid_argument("the canvas's row stride is shorter than a row of samples");
  if (is_deep && (reinterpret_cast<std::uintptr_t>(bytes) | canvas.row_bytes) % 2)
    throw std::invalid_argument("samples of 2 bytes must lie at even addresses");
}

}  // namespace

void hide_faces(const Canvas& canvas, std::span<const Box> faces, HideStyle style) {
  validate(canvas);
  for (const Box& face : faces) validate(face);
  for (const Box& face : faces) {
    if (canvas.sample_bytes == 1) {
      hide_face<std::uint8_t>(canvas, face, style);
    } else {
      hide_face<std::uint16_t>(canvas, face, style);
    }
  }
}

}  // namespace facekit
