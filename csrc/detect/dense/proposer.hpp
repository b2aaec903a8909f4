#pragma once

#include "detect/dense/search.hpp"

namespace facekit {

// Searches a picture coarsely, and again more finely where there seem to be tiny faces.
class Proposer {
 public:
  // `whole` searches the pyramid, and `zoom` the regions. They differ only in their runtime.
  Proposer(SearchNetwork whole, SearchNetwork zoom);

  // All that could be a face, with the search network's own scores.
  std::vector<Detection> candidates(const ImageView& image, const DetectOptions& options) const;

  static double first_scale(int width, int height, const DetectOptions& options);

 private:
  SearchNetwork whole_;
  SearchNetwork zoom_;
};

}  // namespace facekit
