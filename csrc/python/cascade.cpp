#include "detect/load.hpp"
#include "python/bindings.hpp"

namespace facekit {
namespace {

using Sides = std::pair<int, int>;

py::tuple detect(const Cascade& cascade, const Bytes& pixels, double scale_factor,
                 int min_neighbours, Sides min_size, Sides max_size, int threads) {
  const ImageView image = view_of(pixels, true);
  const CascadeOptions options{scale_factor,
                               min_neighbours,
                               {min_size.first, min_size.second},
                               {max_size.first, max_size.second},
                               threads};
  const auto hits = without_gil([&] { return cascade.detect(image, options); });
  py::array_t<std::int32_t> boxes({hits.size(), std::size_t{4}}), windows(std::ssize(hits));
  py::array_t<double> sums(std::ssize(hits));
  for (py::ssize_t i = 0; const CascadeHit& hit : hits) {
    std::ranges::copy(std::array{hit.x, hit.y, hit.w, hit.h}, boxes.mutable_data(i));
    windows.mutable_at(i) = hit.windows;
    sums.mutable_at(i++) = hit.last_stage_sum;
  }
  return py::make_tuple(boxes, windows, sums);
}

}  // namespace

void bind_cascade(py::module_& module) {
  py::class_<Cascade>(module, "Cascade")
      .def(py::init<const std::string&, std::string_view>(), "name"_a, "container"_a)
      .def_property_readonly(
          "window",
          [](const Cascade& self) { return Sides(self.window().width, self.window().height); })
      .def_property_readonly("stage_count", &Cascade::stage_count)
      .def("detect", &detect, "pixels"_a, "scale_factor"_a, "min_neighbours"_a, "min_size"_a,
           "max_size"_a, "threads"_a);
  module.def("make_cascade_detector", &make_cascade_detector, "cascade"_a);
}

}  // namespace facekit
