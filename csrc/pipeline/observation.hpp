// One face on its way through the pipeline.
#pragma once

#include "attributes/attribute_model.hpp"
#include "expression/action_unit_model.hpp"
#include "facekit/analyzer.hpp"

namespace facekit {

struct Observation {
  Face face;
  Box found;  // in the pixels that were given, which may be reduced
  int reduction = 1;
  std::optional<FacePatch> patch;
  Heads heads;
  Evidence evidence;
};

// Whether the steps after the CNN need this face's patch.
bool needs_patch(const Box& face, const GeometryModels& models);

// From the CNN's heads to the landmarks, the pose and the evidence for action units.
void observe_geometry(Observation& seen, const GeometryModels& models);

// What the CNN says of the expression, as the action-unit model takes it.
std::vector<float> expression_logits(const Heads& heads);

}  // namespace facekit
