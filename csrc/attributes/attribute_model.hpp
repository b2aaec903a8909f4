#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "facekit/attributes.hpp"
#include "facekit/image.hpp"
#include "facekit/network.hpp"

namespace facekit {

// The square of the picture that the multi-task CNN sees for a detected face.
Box face_region(const Box& face);

// Crops in, and the heads of the multi-task CNN out. Immutable.
class AttributeModel {
 public:
  explicit AttributeModel(std::shared_ptr<const Network> network);

  void append_crop(const ImageView& image, const Box& face, std::vector<std::uint8_t>& crops) const;

  bool fills_a_run(std::span<const std::uint8_t> crops) const;

  // One result for each crop, from one run of the network.
  std::vector<Attributes> describe(std::span<const std::uint8_t> crops) const;

 private:
  std::size_t crop_bytes() const;

  std::shared_ptr<const Network> network_;
  int side_px_;
  std::vector<std::string> heads_;
  std::vector<float Attributes::*> fields_;  // where each head's value goes
};

}  // namespace facekit
