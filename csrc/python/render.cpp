#include "facekit/render.hpp"

#include "python/bindings.hpp"

namespace facekit {
namespace {

HideStyle style_named(const std::string& name) {
  if (name == "blur") return HideStyle::blur;
  if (name == "pixelate") return HideStyle::pixelate;
  if (name == "solid") return HideStyle::solid;
  throw py::value_error("the style must be blur, pixelate or solid, got '" + name + "'");
}

void hide(py::array samples, const Floats& boxes, const std::string& style,
          const std::array<std::uint16_t, 4>& solid_colour) {
  const py::ssize_t bytes = samples.itemsize();
  if (samples.ndim() != 3 || samples.dtype().kind() != 'u' ||
      (samples.shape(1) > 1 && samples.strides(1) != samples.shape(2) * bytes) ||
      (samples.shape(2) > 1 && samples.strides(2) != bytes)) {
    throw py::value_error("expected (height, width, channels) samples with contiguous rows");
  }
  if (boxes.ndim() != 2 || boxes.shape(1) != 4) throw py::value_error("expected boxes as (N, 4)");
  const Canvas canvas{.samples = samples.mutable_data(),
                      .width = static_cast<int>(samples.shape(1)),
                      .height = static_cast<int>(samples.shape(0)),
                      .row_bytes = samples.strides(0),
                      .channels = static_cast<int>(samples.shape(2)),
                      .sample_bytes = static_cast<int>(bytes),
                      .solid_colour = solid_colour};
  const std::span faces(reinterpret_cast<const Box*>(boxes.data()), boxes.shape(0));
  const HideStyle chosen = style_named(style);
  without_gil([&] { hide_faces(canvas, faces, chosen); });
}

}  // namespace

void bind_render(py::module_& module) {
  module.attr("MASK_OVER_FACE") = kMaskOverFace;
  module.def("hide_faces", &hide);
  module.def("aligned_crop", [](const Bytes& pixels, bool bgr, const Floats& landmarks, int side) {
    const ImageView image = view_of(pixels, bgr);
    const auto points = points_of(landmarks);
    const int allocated = std::clamp(side, 0, 4096);  // a size out of range is refused below
    Bytes crop({allocated, allocated, 3});
    without_gil([&, rgb = crop.mutable_data()] { aligned_crop(image, points, side, rgb); });
    return crop;
  });
}

}  // namespace facekit
