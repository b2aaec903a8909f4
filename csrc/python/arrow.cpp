// Pillow offers its pixels through Arrow's C interface. Its other ways to NumPy copy them twice,
// which takes a third as long as decoding a JPEG.
#include "python/bindings.hpp"

namespace facekit {
namespace {

// As Arrow's specification has it.
struct ArrowArray {
  std::int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

}  // namespace

void bind_arrow(py::module_& module) {
  module.def("borrowed_bytes", [](const py::capsule& capsule) {
    const auto* array =
        static_cast<ArrowArray*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array"));
    if (!array) throw py::error_already_set();
    if (array->n_children == 1) array = array->children[0];
    if (array->n_buffers != 2 || array->offset) throw py::value_error("not one run of bytes");
    return Bytes(array->length, static_cast<const std::uint8_t*>(array->buffers[1]), capsule);
  });
}

}  // namespace facekit
