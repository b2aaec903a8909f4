// OpenCV's detectMultiScale. Each float, double and rounding here is as OpenCV has it.
#include "facekit/cascade.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <stdexcept>
#include <tuple>

#include "detect/cascade/model.hpp"
#include "detect/cascade/neighbours.hpp"
#include "image/grey.hpp"
#include "image/resample.hpp"
#include "runtime/parallel.hpp"
#include "runtime/rounding.hpp"
#include "simd/aligned.hpp"

namespace facekit {
namespace {

constexpr std::size_t kMostScales = 10'000;

template <class Real>
int rounded(Real value) {
  return static_cast<int>(std::lrint(value));
}

Size scaled(Size size, float scale) {
  return {rounded(size.width * scale), rounded(size.height * scale)};
}

std::vector<float> plan_scales(Size image, Size window, const CascadeOptions& options) {
  if (!(options.scale_factor > 1)) throw std::invalid_argument("the scale factor must exceed 1");
  std::vector<float> fitting, wanted;
  for (double factor = 1; std::rint(window.width * factor) <= image.width &&
                          std::rint(window.height * factor) <= image.height;
       factor *= options.scale_factor) {
    if (fitting.size() == kMostScales) {
      throw std::invalid_argument("a scale factor so near 1 needs over 10,000 scales");
    }
    fitting.push_back(static_cast<float>(factor));
  }
  const Size least = options.min_size;
  const Size most = options.max_size.width && options.max_size.height ? options.max_size : image;
  for (const float scale : fitting) {
    const Size size = scaled(window, scale);
    if (size.width > most.width || size.height > most.height) break;
    if (size.width >= least.width && size.height >= least.height) wanted.push_back(scale);
  }
  if (!wanted.empty() || fitting.empty()) return wanted;
  return {std::ranges::min(fitting, {}, [&](float scale) {
    const Size size = scaled(window, scale);
    return std::pow(1.0 * size.width - least.width, 2) +
           std::pow(1.0 * size.height - least.height, 2);
  })};
}

// The rows of one level that a row of tiles covers.
struct Band {
  float scale;
  Size level;
  int step;
  int first_row;  // this and the next two count windows
  int rows;
  int columns;
};

std::vector<Band> plan_bands(Size image, Size window, const CascadeOptions& options) {
  std::vector<Band> bands;
  for (int stripes = 0; const float scale : plan_scales(image, window, options)) {
    const Size level{rounded(image.width / scale), rounded(image.height / scale)};
    const int across = level.width - window.width + 1;
    const int down = level.height - window.height + 1;
    if (across < 1 || down < 1) break;
    const int step = scale < 2 ? 2 : 1;
    // OpenCV deals the rows out in stripes, whose height can round so that the last row is lost.
    if (stripes == 0) stripes = divided_up(across, 32);
    const int dealt_rows = stripes * std::max(divided_up(down / step, stripes), 1);
    const int rows = std::min(divided_up(down, step), dealt_rows);
    const int band_rows = divided_up(rows, divided_up(rows, kTileRows));
    for (int row = 0; row < rows; row += band_rows) {
      bands.push_back(
          {scale, level, step, row, std::min(band_rows, rows - row), divided_up(across, step)});
    }
  }
  return bands;
}

struct Workspace {
  AlignedVector<std::uint8_t> pixels;
  AlignedVector<std::uint32_t> integrals;
  AlignedVector<std::uint16_t> narrow_integrals;
  AlignedVector<float> contrast_factors = AlignedVector<float>((kTileRows + 1) * kTileColumns);
  std::vector<TileHit> hits = std::vector<TileHit>(kTileRows * kTileColumns);
};

std::vector<CascadeHit> scan_band(const CascadeModel& model, const ImageView& grey,
                                  const Band& band) {
  thread_local Workspace workspace;
  const TileProgram program = model.program(band.step);
  const Size window = model.window();
  const int pixel_rows = (band.rows - 1) * band.step + window.height;
  const std::ptrdiff_t row_bytes = band.level.width + LinearResize::kOverrun;
  auto* pixels = at_least(workspace.pixels, pixel_rows * row_bytes + program.layout.stride);
  LinearResize(grey, band.level)
      .write_rows(band.first_row * band.step, pixel_rows, pixels, row_bytes);

  bool skips_first[kTileRows] = {};
  Tile tile{at_least(workspace.integrals, 3 * program.layout.plane),
            at_least(workspace.narrow_integrals, 2 * program.layout.plane),
            workspace.contrast_factors.data(),
            0,
            band.rows,
            skips_first};
  const Size box = scaled(window, band.scale);
  std::vector<CascadeHit> hits;
  for (int first_column = 0; first_column < band.columns; first_column += kTileColumns) {
    tile.columns = std::min(kTileColumns, band.columns - first_column);
    FACEKIT_DISPATCH(integrate_tile)(program, pixels + first_column * band.step, row_bytes,
                                     (tile.columns - 1) * band.step + window.width, pixel_rows,
                                     tile);
    const int count = FACEKIT_DISPATCH(scan_tile)(program, tile, workspace.hits.data());
    for (const TileHit& hit : std::span(workspace.hits).first(count)) {
      hits.push_back({rounded((first_column + hit.column) * band.step * band.scale),
                      rounded((band.first_row + hit.row) * band.step * band.scale), box.width,
                      box.height, 1, hit.last_stage_sum});
    }
  }
  std::ranges::sort(hits, {}, [](const CascadeHit& hit) { return std::tuple(hit.y, hit.x); });
  return hits;
}

}  // namespace

Cascade::Cascade(const std::filesystem::path& file) : Cascade(ModelFile(file)) {}

Cascade::Cascade(const std::string& name, std::string_view bytes)
    : Cascade(ModelFile(name, bytes)) {}

Cascade::Cascade(const ModelFile& file) : model_(std::make_shared<CascadeModel>(file)) {}

Size Cascade::window() const { return model_->window(); }

int Cascade::stage_count() const { return model_->stage_count(); }

std::vector<CascadeHit> Cascade::detect(const ImageView& image,
                                        const CascadeOptions& options) const {
  validate(image);
  const auto bands = plan_bands({image.width, image.height}, window(), options);
  GreyImage storage;
  const ImageView grey = as_grey(image, storage);
  std::vector<std::vector<CascadeHit>> of_band(bands.size());
  parallel_for(static_cast<int>(bands.size()), options.threads,
               [&](int band) { of_band[band] = scan_band(*model_, grey, bands[band]); });

  std::vector<CascadeHit> hits;
  for (const auto& found : of_band) hits.insert(hits.end(), found.begin(), found.end());
  if (options.min_neighbours > 0) hits = group_neighbours(hits, options.min_neighbours);
  for (CascadeHit& hit : hits) {
    hit.w = std::min(hit.w, image.width - hit.x);
    hit.h = std::min(hit.h, image.height - hit.y);
  }
  return hits;
}

}  // namespace facekit
