#pragma once

#include <memory>
#include <vector>

#include "facekit/attributes.hpp"
#include "facekit/detector.hpp"

namespace facekit {

class AttributeModel;

struct Face {
  Detection detection;
  Attributes attributes;
};

// Pictures to faces. Immutable: any number of threads may share one.
class Analyzer {
 public:
  // Without an attribute network, it only detects.
  Analyzer(std::shared_ptr<const Detector> detector, const DetectOptions& options,
           std::shared_ptr<const Network> attribute_network = nullptr);

  std::vector<Face> analyze(const ImageView& image) const;

  // How many times smaller a picture of this size may be decoded, at little loss to its faces.
  int spare_reduction(int width, int height) const;

 private:
  friend class Batch;

  std::shared_ptr<const Detector> detector_;
  DetectOptions options_;
  std::shared_ptr<const AttributeModel> attributes_;
};

// Gathers the faces of several pictures into shared runs of the network. For one thread.
class Batch {
 public:
  explicit Batch(Analyzer analyzer);

  // The pixels are not needed once this returns. A picture that is refused is not added.
  // `reduction` says how many times smaller than the original it was decoded: sizes and boxes
  // stay in the original's pixels.
  void add(const ImageView& image, int reduction = 1);

  // The faces of each picture added since the last call.
  std::vector<std::vector<Face>> finish();

 private:
  void describe_waiting_faces();

  Analyzer analyzer_;
  std::vector<std::vector<Detection>> detections_;
  std::vector<std::uint8_t> waiting_crops_;
  std::vector<Attributes> described_;  // in the order of all detections
};

}  // namespace facekit
