#include "attributes/attribute_model.hpp"
#include "detect/dense_network.hpp"
#include "facekit/error.hpp"
#include "facekit/simd.hpp"
#include "image/grey.hpp"
#include "model/model_file.hpp"
#include "python/bindings.hpp"

namespace facekit {
namespace {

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
    const Box region = face_region(box_of(face));
    return py::make_tuple(region.x, region.y, region.w, region.h);
  });
  module.def(
      "resample",
      [](const Bytes& pixels, const Rectangle& region, int width, int height, bool bgr) {
        const ImageView image = view_of(pixels, bgr);
        Bytes rgbx({height, width, kRgbxBytes});
        resample(image, box_of(region), {rgbx.mutable_data(), width, height, rgbx.strides(0)});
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
    resample(image, bounds(image),
             workspace.input({image.width, image.height}, network.side_multiple()));
    const auto cells = network.run(workspace);
    return py::array_t<float>({cells.rows, cells.columns, cells.stride}, cells.values);
  });
}

}  // namespace
}  // namespace facekit

PYBIND11_MODULE(_core, module) {
  facekit::bind_errors(module);
  facekit::bind_simd(module);
  facekit::bind_steps(module);
  facekit::bind_shape(module);
  facekit::bind_expression(module);
  facekit::bind_age(module);
  facekit::bind_head(module);
  facekit::bind_pipeline(module);
  facekit::bind_cascade(module);
  facekit::bind_rowley(module);
  facekit::bind_template(module);
  facekit::bind_arrow(module);
  facekit::bind_text(module);
}
