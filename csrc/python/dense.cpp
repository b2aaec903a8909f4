// The parts of the dense detector, which its training shares.
#include "detect/dense/proposer.hpp"
#include "detect/dense/verifier.hpp"
#include "model/byte_matrix.hpp"
#include "nn/convolve_kernel.hpp"
#include "python/bindings.hpp"

namespace facekit {
namespace {

constexpr std::size_t kCandidateValues = 5;  // x, y, w, h, score

ModelFile file_of(const py::bytes& container) {
  return ModelFile("the network in training", std::string_view(container));
}

py::list outputs_of(const Int8Network& network, const std::vector<Bytes>& pictures) {
  const ImageView first = view_of(pictures.at(0), false);
  const int count = pictures.size();
  thread_local Workspace workspace;
  workspace.reshape(count, {first.width, first.height}, network.side_multiple());
  for (int picture = 0; picture < count; ++picture)
    resample(view_of(pictures[picture], false), bounds(first), workspace.input(picture));
  py::list outputs;
  for (const OutputMap& map : network.run(workspace))
    outputs.append(
        py::array_t<float>({count, map.rows, map.columns, map.channels}, map.of_picture(0)));
  return outputs;
}

py::array_t<float> candidates_of(const Proposer& proposer, const Bytes& pixels,
                                 std::optional<float> min_face) {
  const ImageView image = view_of(pixels, false);
  const DetectOptions options{.min_face_px = min_face};
  validate(options);
  std::vector<float> cells;
  for (const auto& [box, score, roll] :
       without_gil([&] { return proposer.candidates(image, options); }))
    cells.insert(cells.end(), {box.x, box.y, box.w, box.h, score});
  return py::array_t<float>({cells.size() / kCandidateValues, kCandidateValues}, cells.data());
}

py::array_t<float> verdicts_of(const Verifier& verifier, const Bytes& pixels, const Floats& rows) {
  const ImageView image = view_of(pixels, false);
  const std::vector<Detection> candidates = detections_of(rows);
  std::vector<float> cells;
  for (const auto& [box, roll, features] :
       without_gil([&] { return verifier.verify(image, candidates); })) {
    cells.insert(cells.end(), {box.x, box.y, box.w, box.h, roll});
    cells.insert(cells.end(), features.begin(), features.end());
  }
  return py::array_t<float>({candidates.size(), 5 + Verifier::Features().size()}, cells.data());
}

}  // namespace

void bind_dense(py::module_& module) {
  module.attr("LARGEST_WEIGHT") = kLargestWeight;
  module.attr("CHANNEL_MULTIPLE") = kChannelMultiple;
  module.attr("BOX_UNIT_PX") = kBoxUnitPx;
  module.attr("VERIFIER_CROP_PX") = Verifier::kCropPx;
  module.attr("VERIFIER_CROP_OVER_FACE") = Verifier::kCropOverFace;
  module.attr("VERIFIER_FEATURES") = Verifier::Features().size();

  py::class_<Int8Network>(module, "Int8Network")
      .def(py::init([](const py::bytes& container, const std::string& prefix) {
        return Int8Network(file_of(container), prefix);
      }))
      .def("__call__", &outputs_of);
  py::class_<Proposer>(module, "Proposer")
      .def(py::init([](const py::bytes& container) {
        const SearchNetwork search = read_search_network(file_of(container), "search.");
        return Proposer(search, search);
      }))
      .def("__call__", &candidates_of);
  py::class_<Verifier>(module, "Verifier")
      .def(py::init([](const py::bytes& container) { return Verifier(file_of(container)); }))
      .def("__call__", &verdicts_of);
}

}  // namespace facekit
