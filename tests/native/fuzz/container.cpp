// Every kind of model file, loaded and then used.
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/damage.hpp"

using namespace facekit;

namespace {

// Stands in for the CNN, so that the models after it run in a build without ONNX Runtime.
class FixedNetwork final : public Network {
  const NetworkSignature& signature() const override { return signature_; }

  std::vector<std::vector<float>> run(const float*, const TensorShape& shape,
                                      std::span<const std::string>) const override {
    std::vector<float> points(136 * shape[0]), axes;
    for (std::size_t i = 0; i < points.size(); ++i) points[i] = 0.3f * std::sin(1.f * i * i);
    for (int face = 0; face < shape[0]; ++face) axes.insert(axes.end(), {1, 0, 0, -1, 0, 0});
    return {points, axes, std::vector<float>(17 * shape[0])};
  }

  NetworkSignature signature_{"fixed",
                              {0, 3, 8, 8},
                              {"landmarks", "pose", "expression"},
                              false,
                              {{"kind", "attributes"}, {"format_version", "1"}}};
};

void use(std::size_t kind, const std::string& file) {
  const ImageView face = cropped(portrait(), 45, 25, {60, 70});
  static const auto dense = bundled_detector("dense");
  static const auto network = std::make_shared<FixedNetwork>();
  const Box box{6, 6, 46, 56};
  if (kind < 3) load_detector(file)->detect(face, {});
  if (kind == 3) AgeHierarchy(file).years(face, box);
  if (kind == 4) {
    const Aam aam(file);
    const AamFit fit = aam.fit(face, box);
    aam.draw(fit.shape, fit.texture, 32);
  }
  if (kind == 5) {
    VideoAnalyzer video(Analyzer(dense, {}, nullptr, {network, {}, ActionUnits(file)}));
    video.add(face);
    video.finish();
  }
  if (kind == 6) {
    const Head head{std::filesystem::path(file)};
    const Box faces[] = {box};
    const Joints start = head.look_at({1, 1, 1}).joints;
    GazeController(head, start).step({start, {}, {CameraFrame{0, faces}, {}}}, 0.01);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string models[] = {bundled("dense"),
                                       bundled("rowley"),
                                       bundled("correlation"),
                                       bundled("age"),
                                       bundled("aam"),
                                       bundled("action-units"),
                                       content_of(std::getenv("HEAD_FILE"))};
  static const int memory = memfd_create("model", 0);
  FuzzedDataProvider input(data, size);
  const auto kind = input.ConsumeIntegralInRange<std::size_t>(0, std::size(models));
  const bool is_raw = kind == std::size(models);
  const std::string content =
      is_raw ? input.ConsumeRemainingBytesAsString() : damaged(models[kind], input);
  if (ftruncate(memory, 0) || pwrite(memory, content.data(), content.size(), 0) < 0) std::abort();
  try {
    use(is_raw ? 0 : kind, "/proc/self/fd/" + std::to_string(memory));
  } catch (const ModelError&) {
  } catch (const std::invalid_argument&) {
  }
  return 0;
}
