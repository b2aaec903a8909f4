#include "detect/rowley/network.hpp"
#include "python/bindings.hpp"

namespace facekit {
namespace {

py::tuple scan(const RowleyNetwork& network, const Bytes& pixels, float least_logit) {
  const ImageView grey = grey_view_of(pixels);
  const auto hits = without_gil([&] { return scan_windows({&network, 1}, 1, grey, least_logit); });
  py::array_t<std::int32_t> corners({hits.size(), std::size_t{2}});
  py::array_t<float> logits(std::ssize(hits));
  for (py::ssize_t i = 0; const WindowHit& hit : hits) {
    std::ranges::copy(std::array{hit.x, hit.y}, corners.mutable_data(i));
    logits.mutable_at(i++) = hit.logit;
  }
  return py::make_tuple(corners, logits);
}

Bytes equalised(const py::array_t<std::uint8_t, py::array::c_style>& windows) {
  if (windows.ndim() != 3 || windows.shape(1) != kRowleySide || windows.shape(2) != kRowleySide) {
    throw py::value_error("expected (windows, 20, 20) bytes");
  }
  Bytes result({windows.shape(0), windows.shape(1), windows.shape(2)});
  FACEKIT_DISPATCH(equalise_windows)(windows.data(), windows.shape(0), result.mutable_data());
  return result;
}

}  // namespace

void bind_rowley(py::module_& module) {
  py::class_<RowleyNetwork>(module, "RowleyNetwork")
      .def(py::init([](const std::string& name, std::string_view container) {
             return RowleyNetwork(ModelFile(name, container));
           }),
           "name"_a, "container"_a)
      .def("scan", &scan, "grey"_a, "least_logit"_a);
  module.def("equalise_windows", &equalised, "windows"_a);
}

}  // namespace facekit
