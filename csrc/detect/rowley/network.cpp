#include "detect/rowley/network.hpp"

#include <algorithm>
#include <cmath>

#include "detect/voting.hpp"
#include "model/byte_matrix.hpp"
#include "runtime/rounding.hpp"

namespace facekit {
namespace {

constexpr int kWindowsAtOnce = 16 * kWindowBlock;

}  // namespace

RowleyNetwork::RowleyNetwork(const ModelFile& file) {
  file.expect("rowley", 1);
  const auto weights =
      small_weights(file, "weights", {0, kUnitsPerField, kRowleySide, kRowleySide});
  const std::vector<int> per_unit{weights.shape[0], kUnitsPerField};
  const auto scales = file.finite_array("scales", per_unit).values;
  const auto biases = file.finite_array("biases", per_unit).values;
  const auto output_weights = file.finite_array("output_weights", per_unit).values;
  output_bias_ = file.finite_array("output_bias", {1}).values[0];

  for (std::size_t first = 0; first < scales.size(); first += kUnitsPerField) {
    Field& field = fields_.emplace_back();
    std::copy_n(&scales[first], kUnitsPerField, field.scales);
    std::copy_n(&biases[first], kUnitsPerField, field.biases);
    std::copy_n(&output_weights[first], kUnitsPerField, field.output_weights);
    for (QuadWeights quad{}; quad.quad < kRowleyPixels / 4; ++quad.quad) {
      bool used = false;
      for (int unit = 0; unit < kUnitsPerField; ++unit) {
        const std::int8_t* four = &weights.values[(first + unit) * kRowleyPixels + 4 * quad.quad];
        std::copy_n(four, 4, quad.weights[unit]);
        used |= std::count(four, four + 4, 0) < 4;
      }
      if (used) quads_.push_back(quad), ++field.quads;
    }
  }
}

// The rows are laid end to end and scanned as one, so that a narrow picture still fills the
// vectors. Windows that straddle two rows are scored and dropped.
std::vector<WindowHit> scan_windows(std::span<const RowleyNetwork> networks, int votes,
                                    const ImageView& grey, float least_logit) {
  std::vector<WindowHit> hits;
  if (std::min(grey.width, grey.height) < kRowleySide) return hits;
  const std::ptrdiff_t width = grey.width;
  std::vector<std::uint8_t> pixels(width * grey.height + kWindowBlock + 1);
  for (int y = 0; y < grey.height; ++y) {
    std::copy_n(grey.pixels + y * grey.row_bytes, width, &pixels[y * width]);
  }
  std::vector<NetworkProgram> programs;
  for (const RowleyNetwork& network : networks) programs.push_back(network.program());

  std::vector<float> logits(networks.size() * kWindowsAtOnce), opinions(networks.size());
  const std::ptrdiff_t end = (grey.height - kRowleySide + 1) * width - kRowleySide + 1;
  for (std::ptrdiff_t first = 0; first < end; first += kWindowsAtOnce) {
    const auto wanted = static_cast<int>(std::min<std::ptrdiff_t>(end - first, kWindowsAtOnce));
    const int count = rounded_up(wanted, kWindowBlock);
    FACEKIT_DISPATCH(score_windows)(&pixels[first], width, count, programs.data(),
                                    static_cast<int>(programs.size()), logits.data());
    for (int i = 0; i < wanted; ++i) {
      int accepting = 0;
      for (std::size_t n = 0; n < networks.size(); ++n) {
        accepting += (opinions[n] = logits[n * count + i]) > least_logit;
      }
      if (accepting < votes || (first + i) % width > width - kRowleySide) continue;
      hits.push_back({static_cast<int>((first + i) % width), static_cast<int>((first + i) / width),
                      deciding_score(opinions, votes)});
    }
  }
  return hits;
}

}  // namespace facekit
