#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "facekit/aam.hpp"
#include "facekit/action_units.hpp"
#include "facekit/age.hpp"
#include "facekit/attributes.hpp"
#include "facekit/detector.hpp"

namespace facekit {

class AttributeModel;
struct Observation;

// What was not asked for is NaN or empty.
struct Face {
  Detection detection;
  Attributes attributes;
  std::vector<Point> landmarks;  // the 68 of iBUG
  Pose pose;
  std::vector<ActionUnit> action_units;
  int track = -1;  // in a video, from 0
};

// What follows the attributes. Each part needs those before it, except that the AAM may be left
// out.
struct GeometryModels {
  // With the heads from `facekit train geometry`. If it is also the attribute network, it runs
  // once.
  std::shared_ptr<const Network> network;
  std::optional<Aam> aam;
  std::optional<ActionUnits> action_units;
};

// Pictures to faces. Immutable: any number of threads may share one.
class FACEKIT_API Analyzer {
 public:
  // Without networks, it only detects. An age hierarchy takes the place of the network's age.
  Analyzer(std::shared_ptr<const Detector> detector, const DetectOptions& options,
           std::shared_ptr<const Network> attribute_network = nullptr, GeometryModels geometry = {},
           std::optional<AgeHierarchy> age = {});

  // Those of smile, male and age that it gives.
  std::vector<std::string> attributes() const;
  // The heads that a user has trained beside smile, male and age.
  std::vector<std::string> own_attributes() const;
  const std::optional<ActionUnits>& action_units() const { return geometry_.action_units; }

  std::vector<Face> analyze(const ImageView& image) const;

  // How many times smaller a picture of this size may be decoded, at little loss to its faces.
  int spare_reduction(int width, int height) const;

 private:
  friend class Batch;
  friend class VideoAnalyzer;

  std::shared_ptr<const Detector> detector_;
  DetectOptions options_;
  std::vector<std::shared_ptr<const AttributeModel>> networks_;
  GeometryModels geometry_;
  std::optional<AgeHierarchy> age_;
};

// Gathers the faces of several pictures into shared runs of the network. For one thread.
class FACEKIT_API Batch {
 public:
  explicit Batch(Analyzer analyzer);
  Batch(Batch&&);
  ~Batch();

  // The pixels are not needed once this returns. A picture that is refused is not added.
  // `reduction` says how many times smaller than the original it was decoded: sizes and boxes
  // stay in the original's pixels.
  void add(const ImageView& image, int reduction = 1);

  // As above, for faces that are already found.
  void add_faces(const ImageView& image, std::span<const Detection> faces, int reduction = 1);

  // The faces of each picture added since the last call.
  std::vector<std::vector<Face>> finish();

  // For facekit's own video analysis and training: those faces in one list, before any decision.
  std::vector<Observation> finish_observing();

 private:
  void describe_waiting_faces();

  Analyzer analyzer_;
  std::vector<std::size_t> counts_;  // of each picture
  std::vector<Observation> observations_;
  std::size_t described_ = 0;
  std::vector<std::vector<std::uint8_t>> waiting_crops_;  // for each network
};

}  // namespace facekit
