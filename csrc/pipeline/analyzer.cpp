#include "facekit/analyzer.hpp"

#include <algorithm>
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

int Analyzer::spare_reduction(int width, int height) const {
  // At three times the detector's scale, the smallest faces that it finds nearly fill a crop.
  const double needed_scale = 3 * detector_->finest_scale(width, height, options_);
  return static_cast<int>(std::clamp(1 / needed_scale, 1.0, 1024.0));
}

Batch::Batch(Analyzer analyzer) : analyzer_(std::move(analyzer)) {}

void Batch::add(const ImageView& image, int reduction) {
  if (reduction < 1) throw std::invalid_argument("a picture's reduction must be 1 or more");
  DetectOptions options = analyzer_.options_;
  if (options.min_face_px) *options.min_face_px /= reduction;
  detections_.push_back(analyzer_.detector_->detect(image, options));

  for (auto& [box, score] : detections_.back()) {
    if (const auto& attributes = analyzer_.attributes_) {
      attributes->append_crop(image, box, waiting_crops_);
      if (attributes->fills_a_run(waiting_crops_)) describe_waiting_faces();
    }
    box = {box.x * reduction, box.y * reduction, box.w * reduction, box.h * reduction};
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
