#include "facekit/gaze.hpp"
#include "head/head_file.hpp"
#include "python/bindings.hpp"

namespace facekit {
namespace {

using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;
using Triple = std::array<double, 3>;
using GivenFrame = std::optional<std::pair<double, Floats>>;

template <class Row, class Array>
std::span<const Row> rows_of(const Array& table) {
  if (table.ndim() != 2 || table.shape(1) * table.itemsize() != sizeof(Row))
    throw py::value_error("expected rows of " + std::to_string(sizeof(Row) / table.itemsize()));
  return {reinterpret_cast<const Row*>(table.data()), static_cast<std::size_t>(table.shape(0))};
}

// Calls fill(rows, results) without the GIL; the results come back flat.
template <class Row, class Result, class Fill>
Doubles mapped(const Doubles& table, const Fill& fill) {
  const auto rows = rows_of<Row>(table);
  Doubles results({rows.size(), sizeof(Result) / sizeof(double)});
  without_gil([&, to = reinterpret_cast<Result*>(results.mutable_data())] { fill(rows, to); });
  return results;
}

Triple triple_of(const Vector3& point) { return {point.x, point.y, point.z}; }

void bind_kinematics(py::module_& module) {
  module.attr("JOINT_NAMES") =
      py::tuple(py::cast(std::vector<std::string>(kJointNames, kJointNames + kJointCount)));
  py::class_<Head>(module, "Head")
      .def(py::init<>())
      .def(py::init([](const py::bytes& container) {
        return read_head(ModelFile("the head", std::string_view(container)));
      }))
      .def("forward",
           [](const Head& head, const Doubles& poses) {
             return mapped<Joints, EyePoses>(poses,
                                             [&](auto rows, auto to) { head.forward(rows, to); });
           })
      .def("jacobians",
           [](const Head& head, const Doubles& poses) {
             return mapped<Joints, EyeJacobians>(
                 poses, [&](auto rows, auto to) { head.jacobians(rows, to); });
           })
      .def("look_at",
           [](const Head& head, const Doubles& points) {
             using Row = std::pair<Joints, double>;
             return mapped<Vector3, Row>(points, [&](auto rows, Row* to) {
               for (const Vector3& point : rows) {
                 const Aim aim = head.look_at(point);
                 *to++ = {aim.joints, aim.reaches};
               }
             });
           })
      .def("rays",
           [](const Head& head, int eye, const Doubles& pixels) {
             const Camera camera = head.model().cameras.at(eye).value();
             return mapped<std::array<double, 2>, Vector3>(pixels, [&](auto rows, Vector3* to) {
               for (const auto [x, y] : rows) *to++ = camera.ray(x, y);
             });
           })
      .def("locate", [](const Head& head, const Joints& pose, std::optional<Rectangle> left,
                        std::optional<Rectangle> right) {
        const auto box = [](auto& sides) { return sides ? box_of(*sides) : std::optional<Box>(); };
        return triple_of(head.locate(pose, box(left), box(right)));
      });
}

py::tuple step(GazeController& controller, const Joints& joints, const Triple& rate,
               const std::array<GivenFrame, 2>& frames, double seconds) {
  GazeObservation observation{joints, {rate[0], rate[1], rate[2]}, {}};
  for (int eye = 0; eye < 2; ++eye) {
    if (const auto& frame = frames[eye])
      observation.frames[eye] = {frame->first, rows_of<Box>(frame->second)};
  }
  const auto [positions, state, target] = controller.step(observation, seconds);
  return py::make_tuple(Doubles(kJointCount, positions.data()), static_cast<int>(state),
                        target ? triple_of(*target) : std::optional<Triple>());
}

}  // namespace

void bind_head(py::module_& module) {
  bind_kinematics(module);
  py::class_<GazeController>(module, "GazeController")
      .def(py::init<const Head&, const Joints&>())
      .def("step", &step)
      .def("stop", &GazeController::stop)
      .def("stop_reason", &GazeController::stop_reason);
}

}  // namespace facekit
