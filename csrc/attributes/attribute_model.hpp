#pragma once

#include <atomic>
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

// What it says of one face; docs/formats.md has the units. Heads that were not chosen are empty.
struct Heads {
  Attributes attributes;
  std::vector<float> landmarks;
  std::vector<float> axes;
  std::vector<float> expression;
};

struct HeadChoice {
  bool attributes = false;
  bool geometry = false;  // landmarks, pose and expression; and the smile, if there is one
};

// Crops in, and the heads of the multi-task CNN out. Threads may share it.
class AttributeModel {
 public:
  AttributeModel(std::shared_ptr<const Network> network, const HeadChoice& choice);

  const std::vector<std::string>& attribute_names() const { return attribute_names_; }
  const std::vector<std::string>& own_names() const { return own_names_; }

  void append_crop(const ImageView& image, const Box& face, std::vector<std::uint8_t>& crops) const;

  bool fills_a_run(std::span<const std::uint8_t> crops) const;

  // One result for each crop. Batches halve, and stay so, when memory runs out.
  std::vector<Heads> describe(std::span<const std::uint8_t> crops) const;

 private:
  struct Head {
    std::size_t length;
    float Attributes::* number;  // where its values go; neither, for a user's own head
    std::vector<float> Heads::* numbers;
  };

  std::size_t crop_bytes() const;
  // A batch of `count`, whose first faces are those of `described`.
  void run(std::span<const std::uint8_t> crops, std::size_t count,
           std::span<Heads> described) const;

  std::shared_ptr<const Network> network_;
  int side_px_;
  mutable std::atomic<std::size_t> batch_;
  std::vector<std::string> attribute_names_;
  std::vector<std::string> names_;
  std::vector<std::string> own_names_;
  std::vector<Head> heads_;
};

}  // namespace facekit
