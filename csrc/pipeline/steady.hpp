#pragma once

namespace facekit {

// The share of a move to take: little of one within the noise, and all of a real one, so that what
// is still holds still and nothing lags.
inline float share_to_follow(float squared_move, float noise) {
  return squared_move / (squared_move + noise * noise + 1e-12f);
}

}  // namespace facekit
