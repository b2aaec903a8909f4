#include "facekit/shape.hpp"

#include "python/bindings.hpp"
#include "shape/aam_model.hpp"

namespace facekit {
namespace {

py::array_t<float> pairs_of(const Points& points) {
  return py::array_t<float>({points.size(), std::size_t{2}},
                            reinterpret_cast<const float*>(points.data()));
}

py::array_t<float> descriptors(const Bytes& pixels, const Floats& places, float size, int threads) {
  const ImageView grey = view_of(pixels, false);
  const auto points = points_of(places);
  py::array_t<float> result({points.size(), std::size_t{kSiftLength}});
  without_gil([&, to = result.mutable_data()] { sift(grey, points, size, to, threads); });
  return result;
}

void bind_aam(py::module_& module) {
  py::class_<Aam>(module, "Aam")
      .def(py::init<const std::filesystem::path&>(), "file"_a)
      .def("fit",
           [](const Aam& aam, const Bytes& pixels, const Rectangle& box, const Floats& start) {
             const ImageView image = view_of(pixels, false);
             const auto points = points_of(start);
             const AamFit fit = without_gil([&] { return aam.fit(image, box_of(box), points); });
             return py::make_tuple(pairs_of(fit.points), flat_array(fit.shape),
                                   flat_array(fit.texture));
           })
      .def("draw", [](const Aam& aam, const std::vector<float>& shape,
                      const std::vector<float>& texture, int side) {
        const auto pixels = aam.draw(shape, texture, side);
        return Bytes({side, side}, pixels.data());
      });
}

FacePatch patch_of(const Bytes& pixels) { return FacePatch(copied(grey_view_of(pixels))); }

// The steps of a fit, which training shares.
void bind_steps(py::module_& module) {
  module.def("face_patch", [](const Bytes& pixels, const Rectangle& box) {
    const FacePatch patch(view_of(pixels, false), box_of(box));
    const auto [step, turn, shift] = patch.to_image;
    return py::make_tuple(array_of(patch.full.view()), step, py::make_tuple(shift.x, shift.y));
  });
  module.def("point_features", [](const Bytes& pixels, const Floats& points,
                                  const Floats& mean_shape, float radius_px) {
    const FacePatch patch = patch_of(pixels);
    const auto shape = points_of(points), mean = points_of(mean_shape);
    if (shape.size() != mean.size() || shape.empty()) throw py::value_error("the shapes differ");
    return flat_array(
        without_gil([&] { return point_features(patch, shape, mean, radius_px).bytes; }));
  });
  py::class_<TextureWarp>(module, "TextureWarp")
      .def(py::init([](const Floats& mean_shape, std::vector<Triangle> triangles) {
        return TextureWarp(points_of(mean_shape), std::move(triangles));
      }))
      .def("texture", [](const TextureWarp& warp, const Bytes& pixels, const Floats& points) {
        return flat_array(warp.texture(patch_of(pixels), points_of(points)));
      });
}

}  // namespace

void bind_shape(py::module_& module) {
  module.def("sift", &descriptors, "grey"_a, "points"_a, "size"_a, "threads"_a);
  bind_aam(module);
  bind_steps(module);
}

}  // namespace facekit
