#include "detect/load.hpp"

#include "runtime/signature.hpp"

namespace facekit {

std::shared_ptr<Detector> load_detector(const std::filesystem::path& path) {
  const ModelFile file(path);
  if (file.kind() == "dense-detector") return make_dense_detector(file);
  if (file.kind() == "cascade") return make_cascade_detector(Cascade(file));
  if (file.kind() == "rowley") return make_rowley_detector(file);
  if (file.kind() == "correlation") return make_correlation_detector(file);
  file.fail("not a facekit model of a kind that detects");
}

std::shared_ptr<Detector> make_detector(std::shared_ptr<const Network> network) {
  if (!network) throw std::invalid_argument("a detector's network is null");
  const bool is_dense = metadata(network->signature(), "kind") == "dense-detector";
  return is_dense ? make_dense_detector(network) : make_yunet_detector(network);
}

}  // namespace facekit
