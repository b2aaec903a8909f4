#include <cstring>

#include "attributes/attribute_model.hpp"
#include "detect/dense_network.hpp"
#include "facekit/analyzer.hpp"
#include "facekit/association.hpp"
#include "facekit/error.hpp"
#include "facekit/simd.hpp"
#include "image/grey.hpp"
#include "model/model_file.hpp"
#include "python/bindings.hpp"
#include "python/python_network.hpp"

namespace facekit {
namespace {

using Rectangle = std::array<float, 4>;

py::array_t<float> table_of(const std::vector<Face>& faces) {
  constexpr std::size_t kColumns = 8;
  static_assert(sizeof(Face) == kColumns * sizeof(float));
  return py::array_t<float>({faces.size(), kColumns}, reinterpret_cast<const float*>(faces.data()));
}

void bind_errors(py::module_& module) {
  static const py::handle type = py::exception<ModelError>(module, "ModelError").release();
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const ModelError& error) {
      // The message may quote a damaged file, so it need not be UTF-8.
      py::set_error(type, py::bytes(error.what()).attr("decode")("utf-8", "backslashreplace"));
    }
  });
}

void bind_simd(py::module_& module) {
  module.def("simd_level", [] { return simd_level_name(simd_level()); });
  module.def("set_simd_level", &set_simd_level, "name"_a);
  module.def("supported_simd_levels", [] {
    std::vector<std::string_view> names;
    for (const SimdLevel level : supported_simd_levels()) names.push_back(simd_level_name(level));
    return names;
  });
}

// The steps of inference that training shares or checks itself against.
void bind_steps(py::module_& module) {
  module.def("face_region", [](const Rectangle& face) {
    const Box region = face_region({face[0], face[1], face[2], face[3]});
    return py::make_tuple(region.x, region.y, region.w, region.h);
  });
  module.def(
      "resample",
      [](const Bytes& pixels, const Rectangle& region, int width, int height, bool bgr) {
        const ImageView image = view_of(pixels, bgr);
        Bytes rgbx({height, width, kRgbxBytes});
        resample(image, {region[0], region[1], region[2], region[3]},
                 {rgbx.mutable_data(), width, height, rgbx.strides(0)});
        return rgbx;
      },
      "pixels"_a, "region"_a, "width"_a, "height"_a, "bgr"_a = false);
  module.def("to_grey", [](const Bytes& pixels) {
    GreyImage storage;
    const ImageView image = view_of(pixels, false);
    return array_of(without_gil([&] { return as_grey(image, storage); }));
  });
  module.def("dense_cells", [](const std::filesystem::path& file, const Bytes& pixels) {
    const ImageView image = view_of(pixels, false);
    const DenseNetwork network{ModelFile(file)};
    DenseNetwork::Workspace workspace;
    resample(image, bounds(image), network.input(image.width, image.height, workspace));
    const auto cells = network.run(workspace);
    return py::array_t<float>({cells.rows, cells.columns, cells.stride}, cells.values);
  });
}

void bind_pipeline(py::module_& module) {
  py::class_<Network, std::shared_ptr<Network>>(module, "Network")
      .def(py::init([](std::string name, TensorShape input, std::vector<std::string> outputs,
                       int best_batch, py::function run) -> std::shared_ptr<Network> {
             return std::make_shared<PythonNetwork>(
                 NetworkSignature{name, input, outputs, best_batch}, run);
           }),
           "name"_a, "input_shape"_a, "outputs"_a, "best_batch"_a, "run"_a);

  py::class_<Detector, std::shared_ptr<Detector>>(module, "Detector");
  module.def("load_detector", &load_detector, "file"_a);
  module.def("make_yunet_detector", &make_yunet_detector, "network"_a);
  module.def("associate", &associate, "members"_a, "votes"_a);
  module.def("verify_proposals", &verify_proposals, "proposer"_a, "verifier"_a);

  py::class_<Analyzer>(module, "Analyzer")
      .def(py::init([](std::shared_ptr<Detector> detector, std::optional<float> min_face,
                       std::optional<float> min_score, std::shared_ptr<Network> attributes) {
             return Analyzer(detector, {min_face, min_score}, attributes);
           }),
           "detector"_a, "min_face"_a, "min_score"_a, "attributes"_a)
      .def("spare_reduction", &Analyzer::spare_reduction);

  py::class_<Batch>(module, "Batch")
      .def(py::init<Analyzer>())
      .def("add",
           [](Batch& batch, const Bytes& pixels, bool bgr, int reduction) {
             const ImageView image = view_of(pixels, bgr);
             const py::gil_scoped_release released;
             batch.add(image, reduction);
           })
      .def("finish", [](Batch& batch) {
        const auto pictures = without_gil([&] { return batch.finish(); });
        py::list tables;
        for (const auto& faces : pictures) tables.append(table_of(faces));
        return tables;
      });
}

}  // namespace
}  // namespace facekit

PYBIND11_MODULE(_core, module) {
  facekit::bind_errors(module);
  facekit::bind_simd(module);
  facekit::bind_steps(module);
  facekit::bind_pipeline(module);
  facekit::bind_cascade(module);
  facekit::bind_rowley(module);
  facekit::bind_template(module);
}
