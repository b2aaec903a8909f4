// Weights of seven bits and a sign: AVX2's 16-bit sums of their products never saturate.
#pragma once

#include <span>

#include "model/model_file.hpp"
#include "simd/aligned.hpp"

namespace facekit {

constexpr int kLargestWeight = 64;

// As ModelFile::array, refusing any that lies outside +-kLargestWeight.
Array<std::int8_t> small_weights(const ModelFile& file, const std::string& name,
                                 const std::vector<int>& shape);

// From (rows, inputs) to (inputs / 4, padded_rows, 4).
AlignedVector<std::int8_t> in_quads(const Array<std::int8_t>& weights, std::size_t padded_rows);

class ByteMatrix {
 public:
  // (rows, inputs), with inputs a multiple of 4.
  explicit ByteMatrix(const Array<std::int8_t>& weights);

  int rows() const { return rows_; }
  int inputs() const { return inputs_; }

  // Each row's dot product, and then zeros to a multiple of 64. They last until this thread's next
  // call.
  std::span<const std::int32_t> times(const std::uint8_t* inputs) const;

 private:
  int rows_;
  int inputs_;
  AlignedVector<std::int8_t> quads_;
};

}  // namespace facekit
