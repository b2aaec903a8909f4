#include "pipeline/pipeline.hpp"

#include <limits>
#include <stdexcept>

#include "image/boxes.hpp"
#include "pipeline/stages/stages.hpp"

namespace facekit {
namespace {

constexpr float kEmpty = std::numeric_limits<float>::quiet_NaN();

// The CNN knows slight tilts, and an upright crop is quicker. Levelling sets in between these two,
// so that no answer jumps as a head tilts.
constexpr float kUnlevelledDegrees = 12, kLevelledDegrees = 24;

float levelling_degrees(float roll) {
  const float share =
      (std::abs(roll) - kUnlevelledDegrees) / (kLevelledDegrees - kUnlevelledDegrees);
  return roll * std::clamp(share, 0.f, 1.f);
}

}  // namespace

Pipeline::Pipeline(std::shared_ptr<const Detector> given, const DetectOptions& given_options)
    : detector(std::move(given)), options(given_options) {
  if (!detector) throw std::invalid_argument("an Analyzer needs a detector");
  validate(options);
  for (const char* name : {"x", "y", "w", "h"})
    schema.add({.name = name, .task = "detect", .terminal_decimals = 0});
  schema.add({.name = "score", .task = "detect", .terminal_decimals = 2});
  schema.add({.name = "track", .task = "detect", .type = ColumnType::integer});
  schema.add({.name = "face", .task = "detect", .type = ColumnType::integer});
}

Observation Pipeline::observe(const Detection& found, std::size_t place, int reduction) const {
  validate(found.box);
  if (!std::isfinite(found.roll)) throw std::invalid_argument("a face's roll must be finite");
  Observation face;
  face.found = found;
  face.reduction = reduction;
  face.is_described = longer_side(found.box) * reduction >= kLeastDescribedFacePx;
  face.levelling_degrees = levelling_degrees(found.roll);
  face.row.assign(schema.width(), kEmpty);
  face.row[kLeft] = found.box.x * reduction;
  face.row[kTop] = found.box.y * reduction;
  face.row[kWidth] = found.box.w * reduction;
  face.row[kHeight] = found.box.h * reduction;
  face.row[kScore] = found.score;
  face.row[kPlace] = place;
  return face;
}

Face Pipeline::face_of(Observation observation) const {
  Face face;
  const std::vector<float>& row = face.values = std::move(observation.row);
  const auto value = [&](std::string_view name) {
    const Column* column = schema.find(name);
    return column ? row[column->offset] : kEmpty;
  };
  face.detection = {
      {row[kLeft], row[kTop], row[kWidth], row[kHeight]}, row[kScore], observation.found.roll};
  face.track = std::isnan(row[kTrack]) ? -1 : static_cast<int>(row[kTrack]);
  face.attributes = {value("smile"), value("male"), value("age"), {}};
  for (const std::string& name : own_attributes) face.attributes.own.push_back(value(name));
  face.landmarks = as_points(schema.values(row, "landmarks"));
  face.pose = {value("yaw"), value("pitch"), value("roll")};
  if (action_units) face.action_units = action_units_in(row, schema, *action_units);
  return face;
}

}  // namespace facekit
