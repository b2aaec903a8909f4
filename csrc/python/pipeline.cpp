#include "facekit/association.hpp"
#include "facekit/load.hpp"
#include "facekit/video.hpp"
#include "python/bindings.hpp"
#include "python/python_network.hpp"

namespace facekit {
namespace {

// facekit/layout.py names the columns.
py::array_t<float> table_of(const std::vector<Face>& faces) {
  std::vector<float> cells;
  for (const auto& [detection, attributes, landmarks, pose, units, track] : faces) {
    const auto [x, y, w, h] = detection.box;
    cells.insert(cells.end(),
                 {x, y, w, h, detection.score, attributes.smile, attributes.male, attributes.age,
                  static_cast<float>(track), pose.yaw, pose.pitch, pose.roll});
    cells.insert(cells.end(), attributes.own.begin(), attributes.own.end());
    for (const Point& point : landmarks) cells.insert(cells.end(), {point.x, point.y});
    for (const ActionUnit& unit : units) cells.push_back(unit.probability);
    for (const ActionUnit& unit : units) cells.push_back(unit.state);
    for (const ActionUnit& unit : units) cells.push_back(unit.intensity);
  }
  return flat_array(cells);
}

py::list tables_of(const std::vector<std::vector<Face>>& pictures) {
  py::list tables;
  for (const auto& faces : pictures) tables.append(table_of(faces));
  return tables;
}

Analyzer analyzer_of(std::shared_ptr<Detector> detector, std::optional<float> min_face,
                     std::optional<float> min_score, bool attributes, bool geometry,
                     bool expression, bool refine, bool age_hierarchy,
                     std::map<std::string, std::filesystem::path> files, std::optional<int> gpu,
                     const py::function& load_network, const std::filesystem::path& models) {
  const auto load = [&](const auto& file) {
    return load_network(file).template cast<std::shared_ptr<Network>>();
  };
  return load_analyzer({detector,
                        {min_face, min_score},
                        attributes,
                        geometry,
                        expression,
                        refine,
                        age_hierarchy,
                        files["model"],
                        files["age_model"],
                        files["aam"],
                        files["au_model"],
                        gpu,
                        load},
                       models);
}

void bind_models(py::module_& module) {
  py::class_<Network, std::shared_ptr<Network>>(module, "Network")
      .def(py::init([](std::string name, TensorShape input, std::vector<std::string> outputs,
                       bool on_gpu, std::map<std::string, std::string> metadata,
                       py::function run) -> std::shared_ptr<Network> {
             return std::make_shared<PythonNetwork>(
                 NetworkSignature{name, input, outputs, on_gpu, metadata}, run);
           }),
           "name"_a, "input_shape"_a, "outputs"_a, "on_gpu"_a, "metadata"_a, "run"_a);

  py::class_<Detector, std::shared_ptr<Detector>>(module, "Detector");
  module.def("load_detector", &load_detector, "file"_a);
  module.def("make_detector", &make_detector, "network"_a);
  module.def("bundled_detector", &bundled_detector, "name"_a, "models"_a);
  module.def("bundled_detector_names", &bundled_detector_names);
  module.def("gpu_named", &gpu_named, "device"_a);
  module.def("associate", &associate, "members"_a, "votes"_a);
}

}  // namespace

void bind_pipeline(py::module_& module) {
  bind_models(module);
  module.def("load_analyzer", &analyzer_of, py::kw_only(), "detector"_a, "min_face"_a,
             "min_score"_a, "attributes"_a, "geometry"_a, "expression"_a, "refine"_a,
             "age_hierarchy"_a, "files"_a, "gpu"_a, "load_network"_a, "models"_a);
  py::class_<Analyzer>(module, "Analyzer")
      .def_property_readonly("attributes", &Analyzer::attributes)
      .def_property_readonly("own_attributes", &Analyzer::own_attributes)
      .def_property_readonly("action_units", &Analyzer::action_units)
      .def("spare_reduction", &Analyzer::spare_reduction);

  py::class_<Batch>(module, "Batch")
      .def(py::init<Analyzer>())
      .def("add",
           [](Batch& batch, const Bytes& pixels, bool bgr, int reduction) {
             const ImageView image = view_of(pixels, bgr);
             without_gil([&] { batch.add(image, reduction); });
           })
      .def("finish",
           [](Batch& batch) { return tables_of(without_gil([&] { return batch.finish(); })); });

  py::class_<VideoAnalyzer>(module, "VideoAnalyzer")
      .def(py::init<const Analyzer&>())
      .def("add",
           [](VideoAnalyzer& video, const Bytes& pixels,
              bool bgr) -> std::optional<py::array_t<float>> {
             const ImageView image = view_of(pixels, bgr);
             if (const auto faces = without_gil([&] { return video.add(image); }))
               return table_of(*faces);
             return {};
           })
      .def("finish", [](VideoAnalyzer& video) { return tables_of(video.finish()); });
}

}  // namespace facekit
