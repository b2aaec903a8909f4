#include "detect/load.hpp"

namespace facekit {

std::shared_ptr<Detector> load_detector(const std::filesystem::path& path) {
  const ModelFile file(path);
  if (file.kind() == "dense-detector") return make_dense_detector(file);
  if (file.kind() == "cascade") return make_cascade_detector(Cascade(file));
  file.fail("not a facekit model of a kind that detects");
}

}  // namespace facekit
