#include "model/byte_matrix.hpp"

#include <algorithm>

#include "model/product_kernel.hpp"
#include "runtime/rounding.hpp"

namespace facekit {

Array<std::int8_t> small_weights(const ModelFile& file, const std::string& name,
                                 const std::vector<int>& shape) {
  auto weights = file.array<std::int8_t>(name, shape);
  std::int8_t least = 0, most = 0;
  for (const std::int8_t weight : weights.values) {
    least = std::min(least, weight);
    most = std::max(most, weight);
  }
  file.require(least >= -kLargestWeight && most <= kLargestWeight,
               "a weight of '" + name + "' lies outside -64 to 64");
  return weights;
}

AlignedVector<std::int8_t> in_quads(const Array<std::int8_t>& weights, std::size_t padded_rows) {
  const std::size_t rows = weights.shape[0], inputs = weights.values.size() / rows;
  AlignedVector<std::int8_t> quads(inputs * padded_rows);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t input = 0; input < inputs; input += 4)
      std::copy_n(&weights.values[row * inputs + input], 4, &quads[input * padded_rows + 4 * row]);
  }
  return quads;
}

ByteMatrix::ByteMatrix(const Array<std::int8_t>& weights)
    : rows_(weights.shape[0]),
      inputs_(weights.shape[1]),
      quads_(in_quads(weights, rounded_up(rows_, kOutputMultiple))) {}

std::span<const std::int32_t> ByteMatrix::times(const std::uint8_t* inputs) const {
  thread_local AlignedVector<std::int32_t> storage;
  const int padded = rounded_up(rows_, kOutputMultiple);
  std::int32_t* sums = at_least(storage, padded);
  FACEKIT_DISPATCH(multiply_bytes)(inputs, inputs_, quads_.data(), padded, sums);
  return {sums, sums + padded};
}

}  // namespace facekit
