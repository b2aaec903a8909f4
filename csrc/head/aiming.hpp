#pragma once

#include "head/chain.hpp"

namespace facekit {

using NeckAngles = std::array<double, kNeckJoints>;

// Sets the eyes' joints to look as nearly at the point as they can from this pose of the neck.
void aim_eyes(const HeadModel& model, const NeckAngles& neck, const Vector3& point, Joints& joints);

// The neck's share of the turn, and as much more as the eyes need, as far as `steps` steps find.
NeckAngles aim_neck(const HeadModel& model, const Vector3& point, int steps);

}  // namespace facekit
