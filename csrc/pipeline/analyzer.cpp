#include "facekit/analyzer.hpp"

#include <stdexcept>
#include <utility>

#include "attributes/attribute_model.hpp"

namespace facekit {

Analyzer::Analyzer(std::shared_ptr<const Detector> detector, const DetectOptions& options,
                   std::shared_ptr<const Network> attribute_network)
    : detector_(std::move(detector)), options_(options) {
  if (!detector_) throw std::invalid_argument("an Analyzer needs a detector");
  validate(options_);
  if (attribute_network) attributes_ = std::make_shared<AttributeModel>(attribute_network);
}

std::vector<Face> Analyzer::analyze(const ImageView& image) const {
  Batch batch(*this);
  batch.add(image);
  return batch.finish().front();
}

Batch::Batch(Analyzer analyzer) : analyzer_(std::move(analyzer)) {}

void Batch::add(const ImageView& image) {
  detections_.push_back(analyzer_.detector_->detect(image, analyzer_.options_));
  if (!analyzer_.attributes_) return;
  for (const Detection& detection : detections_.back()) {
    analyzer_.attributes_->append_crop(image, detection.box, waiting_crops_);
    if (analyzer_.attributes_->fills_a_run(waiting_crops_)) describe_waiting_faces();
  }
}

std::vector<std::vector<Face>> Batch::finish() {
  if (!waiting_crops_.empty()) describe_waiting_faces();
  const auto described = std::exchange(described_, {});
  std::vector<std::vector<Face>> pictures;
  for (std::size_t next = 0; const auto& detections : std::exchange(detections_, {})) {
    auto& faces = pictures.emplace_back();
    for (const Detection& detection : detections) {
      faces.push_back({detection, analyzer_.attributes_ ? described[next++] : Attributes{}});
    }
  }
  return pictures;
}

void Batch::describe_waiting_faces() {
  const auto described = analyzer_.attributes_->describe(waiting_crops_);
  described_.insert(described_.end(), described.begin(), described.end());
  waiting_crops_.clear();
}

}  // namespace facekit
