// From a face's box to where the face is.
#pragma once

#include "head/chain.hpp"

namespace facekit {

struct Sight {
  Vector3 origin;
  Vector3 direction;
  double range;  // by its size

  Vector3 point() const { return origin + range * direction; }
};

bool is_usable(const Box& face);

Sight sight_of(const Box& face, const Camera& camera, const Frame& eye, double face_size);

// Midway between the rays where they come closest; by the sizes, if they do not converge.
Vector3 meeting_point(const Sight& a, const Sight& b);

}  // namespace facekit
