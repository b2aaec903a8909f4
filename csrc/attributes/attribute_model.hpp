#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "facekit/network.hpp"
#include "image/resample.hpp"

namespace facekit {

// The square of the picture that the multi-task CNN sees for a detected face.
Box face_region(const Box& face);

// Crops in, and the heads of the multi-task CNN out. docs/formats.md has their units.
// Once its heads are requested, threads may share it.
class AttributeModel {
 public:
  explicit AttributeModel(std::shared_ptr<const Network> network);

  const NetworkSignature& signature() const { return network_->signature(); }
  std::size_t best_batch() const { return batch_; }
  bool has_head(const std::string& name) const;

  // Adds a head to the results, if the network has it. Returns the offset of its values there.
  std::optional<std::size_t> request(const std::string& name, std::size_t length);

  RgbxImage crop(const ImageView& image, const Box& face, float roll) const;

  // For each crop, the requested heads end to end. Batches halve, and stay so, when memory runs
  // out.
  std::vector<std::vector<float>> describe(std::span<const RgbxImage* const> crops) const;

 private:
  // One run of the network, on these crops padded to `batch`.
  void run(std::span<const RgbxImage* const> crops, std::size_t batch,
           std::span<std::vector<float>> results) const;

  std::shared_ptr<const Network> network_;
  int side_px_;
  mutable std::atomic<std::size_t> batch_;
  std::vector<std::string> head_names_;
  std::vector<std::size_t> head_lengths_;
};

}  // namespace facekit
