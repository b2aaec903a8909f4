#include "facekit/template.hpp"

#include "match/filters.hpp"
#include "python/bindings.hpp"

namespace facekit {
namespace {

py::array_t<float> match(const Bytes& pixels, const Bytes& template_pixels, int threads) {
  const ImageView image = view_of(pixels, false);
  const Template pattern(view_of(template_pixels, false));
  const Size places = pattern.places_in(image);
  py::array_t<float> scores({places.height, places.width});
  without_gil([&, to = scores.mutable_data()] { pattern.match(image, to, threads); });
  return scores;
}

std::vector<std::array<float, 5>> find(const Bytes& pixels, const Bytes& template_pixels,
                                       double min_scale, double max_scale, int count,
                                       float min_score) {
  const ImageView image = view_of(pixels, false);
  const Template pattern(view_of(template_pixels, false));
  const py::gil_scoped_release released;
  std::vector<std::array<float, 5>> rows;
  for (const auto& [box, score] :
       find_template(image, pattern, {min_scale, max_scale, count, min_score})) {
    rows.push_back({box.x, box.y, box.w, box.h, score});
  }
  return rows;
}

}  // namespace

void bind_template(py::module_& module) {
  module.def("match_template", &match, "grey"_a, "template"_a, "threads"_a);
  module.def("filtered", [](const Bytes& pixels, int filter) {
    return array_of(filtered(grey_view_of(pixels), Filter{filter}).view());
  });
  module.def("find_template", &find, "grey"_a, "template"_a, "min_scale"_a, "max_scale"_a,
             "count"_a, "min_score"_a);
}

}  // namespace facekit
