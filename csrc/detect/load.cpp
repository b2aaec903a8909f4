#include "detect/load.hpp"

namespace facekit {

std::shared_ptr<Detector> load_detector(const std::filesystem::path& path) {
  const ModelFile file(path);
  if (file.kind() == "dense-detector") return make_dense_detector(file);
  if (file.kind() == "cascade") return make_cascade_detector(Cascade(file));
  if (file.kind() == "rowley") return make_rowley_detector(file);
  if (file.kind() == "correlation") return make_correlation_detector(file);
  file.fail("not a facekit model of a kind that detects");
}

}  // namespace facekit
