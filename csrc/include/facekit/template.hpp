#pragma once

#include <cstdint>
#include <vector>

#include "facekit/image.hpp"

namespace facekit {

// A grey pattern to look for by normalised correlation: OpenCV's TM_CCOEFF_NORMED.
// Scores run from -1 to 1, and are 0 where the window or the pattern is flat.
// Immutable: any number of threads may share one. A wrong call throws std::invalid_argument.
class FACEKIT_API Template {
 public:
  static constexpr int kLongestSide = 4096;

  explicit Template(const ImageView& grey);

  ImageView view() const;

  // The number of places across and down at which it fits inside the image.
  Size places_in(const ImageView& grey) const;

  // Writes the score of each of those places, row by row.
  void match(const ImageView& grey, float* scores, int threads = 1) const;

 private:
  friend class Matching;

  Size size_;
  std::vector<std::uint8_t> pixels_;
  std::vector<std::int8_t> byte_taps_;
  std::vector<std::int16_t> word_taps_;
  double sum_ = 0;
  double spread_ = 0;  // the area times the standard deviation
};

struct TemplateSearch {
  double min_scale = 1;  // the object's size in the image, over the template's
  double max_scale = 1;
  int count = 1;  // the most matches; they overlap by less than half
  float min_score = -1;
};

struct TemplateMatch {
  Box box;  // to a fraction of a pixel
  float score = 0;
};

// The best matches, best first, found from coarse to fine (after MacLean and Tsotsos, 2008).
FACEKIT_API std::vector<TemplateMatch> find_template(const ImageView& grey, const Template& pattern,
                                                     const TemplateSearch& search = {});

}  // namespace facekit
