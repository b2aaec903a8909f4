// Shapes, the GIL and errors; facekit/_core.pyi says what each function does.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "facekit/detector.hpp"
#include "facekit/shape.hpp"
#include "image/grey.hpp"
#include "image/resample.hpp"

namespace facekit {

namespace py = pybind11;
using namespace py::literals;

using Bytes = py::array_t<std::uint8_t, 0>;
using Floats = py::array_t<float, py::array::c_style | py::array::forcecast>;
using Rectangle = std::array<float, 4>;

inline Box box_of(const Rectangle& sides) { return {sides[0], sides[1], sides[2], sides[3]}; }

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
  require_grey(view);
  return view;
}

inline Bytes array_of(const ImageView& grey) {
  return Bytes({grey.height, grey.width}, {grey.row_bytes, std::ptrdiff_t{1}}, grey.pixels);
}

inline std::span<const Point> points_of(const Floats& pairs) {
  if (pairs.size() && (pairs.ndim() != 2 || pairs.shape(1) != 2)) {
    throw py::value_error("expected points as (N, 2): x and y");
  }
  return {reinterpret_cast<const Point*>(pairs.data()), static_cast<std::size_t>(pairs.size() / 2)};
}

// From rows of x, y, w, h, score and perhaps roll.
inline std::vector<Detection> detections_of(const Floats& rows) {
  if (rows.ndim() != 2 || rows.shape(1) < 5)
    throw py::value_error("expected rows of x, y, w, h and score");
  std::vector<Detection> faces;
  for (py::ssize_t index = 0; index < rows.shape(0); ++index) {
    const float* row = rows.data(index);
    faces.push_back({{row[0], row[1], row[2], row[3]}, row[4], rows.shape(1) > 5 ? row[5] : 0});
    validate(faces.back().box);
  }
  return faces;
}

template <class Value>
py::array_t<Value> flat_array(const std::vector<Value>& values) {
  return py::array_t<Value>(values.size(), values.data());
}

template <class Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release released;
  return work();
}

void bind_age(py::module_& module);
void bind_arrow(py::module_& module);
void bind_cascade(py::module_& module);
void bind_dense(py::module_& module);
void bind_expression(py::module_& module);
void bind_head(py::module_& module);
void bind_pipeline(py::module_& module);
void bind_render(py::module_& module);
void bind_rowley(py::module_& module);
void bind_shape(py::module_& module);
void bind_template(py::module_& module);
void bind_text(py::module_& module);

}  // namespace facekit
