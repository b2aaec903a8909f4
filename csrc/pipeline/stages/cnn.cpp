#include "pipeline/stages/stages.hpp"

namespace facekit {

Cnn::Cnn(std::shared_ptr<const Network> network, std::size_t index)
    : model_(std::move(network)), index_(index) {}

std::optional<Cnn::Head> Cnn::request(const std::string& name, std::size_t length) {
  const auto offset = model_.request(name, length);
  if (!offset) return {};
  return Head{index_, *offset, length};
}

void Cnn::sample(const ImageView& image, Observation& face) const {
  face.crops.push_back(model_.crop(image, face.found.box, face.levelling_degrees));
  face.heads.emplace_back();
}

void Cnn::describe(std::span<Observation* const> faces) const {
  std::vector<const RgbxImage*> crops;
  for (const Observation* face : faces) crops.push_back(&face->crops[index_]);
  auto heads = model_.describe(crops);
  for (std::size_t i = 0; i < faces.size(); ++i) faces[i]->heads[index_] = std::move(heads[i]);
}

Cnn* add_cnn(Pipeline& pipeline, std::shared_ptr<const Network> network) {
  const auto cnn = std::make_shared<Cnn>(std::move(network), pipeline.stages.size());
  if (pipeline.stages.empty()) pipeline.faces_a_run = cnn->model().best_batch();
  pipeline.stages.push_back(cnn);
  return cnn.get();
}

}  // namespace facekit
