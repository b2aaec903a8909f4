// Shapes, the GIL and errors; facekit/_core.pyi says what each function does.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "image/resample.hpp"

namespace facekit {

namespace py = pybind11;
using namespace py::literals;

using Bytes = py::array_t<std::uint8_t, 0>;

inline ImageView view_of(const Bytes& pixels, bool bgr) {
  const auto channels = pixels.ndim() == 3 ? pixels.shape(2) : 0;
  if ((channels != 1 && channels != 3 && channels != 4) ||
      (pixels.shape(1) > 1 && pixels.strides(1) != channels) ||
      (channels > 1 && pixels.strides(2) != 1)) {
    throw py::value_error("expected (height, width, 1, 3 or 4) bytes with contiguous rows");
  }
  const PixelFormat format = channels == 1   ? PixelFormat::grey
                             : channels == 3 ? (bgr ? PixelFormat::bgr : PixelFormat::rgb)
                                             : (bgr ? PixelFormat::bgra : PixelFormat::rgba);
  const auto side = [&](int axis) {
    return static_cast<int>(std::min<py::ssize_t>(pixels.shape(axis), INT_MAX));
  };
  const ImageView view{pixels.data(), side(1), side(0), pixels.strides(0), format};
  validate(view);
  return view;
}

inline ImageView grey_view_of(const Bytes& pixels) {
  const ImageView view = view_of(pixels, false);
  if (view.format != PixelFormat::grey) throw py::value_error("expected one channel");
  return view;
}

inline Bytes array_of(const ImageView& grey) {
  return Bytes({grey.height, grey.width}, {grey.row_bytes, std::ptrdiff_t{1}}, grey.pixels);
}

template <class Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release released;
  return work();
}

void bind_cascade(py::module_& module);
void bind_rowley(py::module_& module);
void bind_template(py::module_& module);

}  // namespace facekit
