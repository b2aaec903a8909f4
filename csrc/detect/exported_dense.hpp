#pragma once

#include "detect/dense_network.hpp"
#include "facekit/network.hpp"

namespace facekit {

// A DenseNetwork that `facekit convert` has made an ONNX file of, so that a GPU can run it.
class ExportedDenseNetwork {
 public:
  explicit ExportedDenseNetwork(std::shared_ptr<const Network> network);

  int cell_px() const { return cell_px_; }
  int side_multiple() const { return side_multiple_; }
  DenseNetwork::Cells run(DenseNetwork::Workspace& workspace) const;

 private:
  std::shared_ptr<const Network> network_;
  int cell_px_;
  int side_multiple_;
};

}  // namespace facekit
