#pragma once

#include <filesystem>
#include <memory>

#include "facekit/image.hpp"

namespace facekit {

// Age from adaptive features and SVMs, after Khryashchev: first a group, then a decade in it.
// Immutable: any number of threads may share one, and copies are cheap.
class FACEKIT_API AgeHierarchy {
 public:
  // From a file that `facekit train age` wrote. Throws ModelError.
  explicit AgeHierarchy(const std::filesystem::path& file);

  // Always within the group and the decade that were chosen. The face is levelled by `roll`.
  float years(const ImageView& image, const Box& face, float roll = 0) const;

 private:
  struct Classifiers;

  std::shared_ptr<const Classifiers> classifiers_;
};

}  // namespace facekit
