#include "facekit/analyzer.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "facekit/error.hpp"
#include "image/resample.hpp"
#include "pipeline/observation.hpp"
#include "shape/aam_model.hpp"

namespace facekit {

Analyzer::Analyzer(std::shared_ptr<const Detector> detector, const DetectOptions& options,
                   std::shared_ptr<const Network> attribute_network, GeometryModels geometry,
                   std::optional<AgeHierarchy> age)
    : detector_(std::move(detector)),
      options_(options),
      geometry_(std::move(geometry)),
      age_(std::move(age)) {
  if (!detector_) throw std::invalid_argument("an Analyzer needs a detector");
  validate(options_);
  const auto& [network, aam, action_units] = geometry_;
  if (!network && (aam || action_units))
    throw std::invalid_argument("an AAM or action units need a network");
  if (aam && aam->model().point_count() != kFacePoints)
    throw ModelError("an Analyzer's AAM must have 68 points");
  const HeadChoice of_geometry{.attributes = network == attribute_network, .geometry = true};
  if (network) networks_.push_back(std::make_shared<AttributeModel>(network, of_geometry));
  if (attribute_network && attribute_network != network) {
    networks_.push_back(
        std::make_shared<AttributeModel>(attribute_network, HeadChoice{.attributes = true}));
  }
}

std::vector<std::string> Analyzer::attributes() const {
  auto names = networks_.empty() ? std::vector<std::string>() : networks_.back()->attribute_names();
  if (age_ && std::ranges::count(names, "age") == 0) names.push_back("age");
  return names;
}

std::vector<std::string> Analyzer::own_attributes() const {
  return networks_.empty() ? std::vector<std::string>() : networks_.back()->own_names();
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

Batch::Batch(Analyzer analyzer)
    : analyzer_(std::move(analyzer)), waiting_crops_(analyzer_.networks_.size()) {}
Batch::Batch(Batch&&) = default;
Batch::~Batch() = default;

void Batch::add(const ImageView& image, int reduction) {
  if (reduction < 1) throw std::invalid_argument("a picture's reduction must be 1 or more");
  DetectOptions options = analyzer_.options_;
  if (options.min_face_px) *options.min_face_px /= reduction;
  add_faces(image, analyzer_.detector_->detect(image, options), reduction);
}

void Batch::add_faces(const ImageView& image, std::span<const Detection> faces, int reduction) {
  const auto& networks = analyzer_.networks_;
  validate(image);
  for (const Detection& face : faces) validate(face.box);
  for (const auto& [box, score] : faces) {
    Observation& seen = observations_.emplace_back();
    seen.face.detection = {
        {box.x * reduction, box.y * reduction, box.w * reduction, box.h * reduction}, score};
    seen.found = box;
    seen.reduction = reduction;
    if (analyzer_.age_) seen.face.attributes.age = analyzer_.age_->years(image, box);
    if (needs_patch(box, analyzer_.geometry_)) seen.patch.emplace(image, box);
    for (std::size_t n = 0; n < networks.size(); ++n)
      networks[n]->append_crop(image, box, waiting_crops_[n]);
    if (!networks.empty() && networks[0]->fills_a_run(waiting_crops_[0])) describe_waiting_faces();
  }
  counts_.push_back(faces.size());
}

void Batch::describe_waiting_faces() {
  const auto waiting =
      std::span(observations_).subspan(std::exchange(described_, observations_.size()));
  for (std::size_t n = 0; n < waiting_crops_.size() && !waiting.empty(); ++n) {
    const bool has_geometry = n == 0 && analyzer_.geometry_.network;
    auto described = analyzer_.networks_[n]->describe(waiting_crops_[n]);
    waiting_crops_[n].clear();
    for (auto heads = described.begin(); Observation& seen : waiting) {
      seen.heads = std::move(*heads++);
      if (analyzer_.age_) seen.heads.attributes.age = seen.face.attributes.age;
      seen.face.attributes = seen.heads.attributes;
      if (has_geometry) observe_geometry(seen, analyzer_.geometry_);
      seen.patch.reset();
    }
  }
}

std::vector<Observation> Batch::finish_observing() {
  describe_waiting_faces();
  counts_.clear();
  described_ = 0;
  return std::exchange(observations_, {});
}

std::vector<std::vector<Face>> Batch::finish() {
  const auto counts = counts_;
  std::vector<Observation> observations = finish_observing();
  std::vector<std::vector<Face>> pictures;
  for (auto seen = observations.begin(); const std::size_t count : counts) {
    for (auto& faces = pictures.emplace_back(); faces.size() < count; ++seen) {
      if (const auto& units = analyzer_.geometry_.action_units)
        seen->face.action_units = units->model().of_photo(seen->evidence);
      faces.push_back(std::move(seen->face));
    }
  }
  return pictures;
}

}  // namespace facekit
