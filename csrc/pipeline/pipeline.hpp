#pragma once

#include "facekit/analyzer.hpp"
#include "pipeline/stage.hpp"

namespace facekit {

// The offsets of the columns that every row starts with.
enum DetectionColumn : std::size_t { kLeft, kTop, kWidth, kHeight, kScore, kTrack, kPlace };

// What an Analyzer holds.
struct Pipeline {
  // Declares the detection's columns.
  Pipeline(std::shared_ptr<const Detector> detector, const DetectOptions& options);

  // A face that no stage has seen yet. `place` counts its picture's faces from 0.
  Observation observe(const Detection& found, std::size_t place, int reduction) const;

  // With the members of a Face read from its row.
  Face face_of(Observation observation) const;

  std::shared_ptr<const Detector> detector;
  DetectOptions options;
  Schema schema;
  std::vector<std::shared_ptr<const Stage>> stages;
  std::size_t faces_a_run = 1;  // how many to gather before the stages describe them

  std::vector<std::string> own_attributes;
  std::optional<ActionUnits> action_units;
};

}  // namespace facekit
