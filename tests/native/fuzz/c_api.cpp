// Any arguments that do not lie about the memory behind them.
#include <facekit.h>

#include "fuzz/damage.hpp"

namespace {

class Host {
 public:
  explicit Host(FuzzedDataProvider& input) : input_(input) {}

  void analyse() {
    facekit_options options{};
    options.models = rarely() ? "/nowhere" : FACEKIT_MODELS_DIR;
    options.tasks = rarely() ? input_.ConsumeIntegral<std::uint32_t>() : 0;
    const std::string name = input_.ConsumeRandomLengthString(12);
    options.detector = input_.PickValueInArray<const char*>(
        {nullptr, "cascade", "rowley-vote", "rowley-fast", "correlation", name.c_str()});
    options.device = rarely() ? name.c_str() : nullptr;
    options.min_face_px = rarely() ? any<float>() : 0;
    options.min_score = rarely() ? any<float>() : 0;
    facekit_analyzer* analyzer = nullptr;
    facekit_video* video = nullptr;
    facekit_analyzer_create(or_null(&options), or_null(&analyzer));
    facekit_video_create(or_null(analyzer), or_null(&video));
    for (int call = 0; call < 4; ++call) {
      std::vector<std::uint8_t> memory;
      facekit_image image = picture(memory);
      facekit_faces* found = nullptr;
      if (input_.ConsumeBool()) {
        facekit_analyze(analyzer, or_null(&image), or_null(&found));
      } else if (rarely()) {
        facekit_video_finish(video, or_null(&found));
      } else {
        facekit_video_add(video, or_null(&image), or_null(&found));
      }
      for (std::size_t i = 0; found && i < found->count; ++i) {
        if (!(found->faces[i].score >= 0 && found->faces[i].w <= image.width)) std::abort();
      }
      facekit_faces_free(found);
    }
    facekit_video_free(video);
    facekit_analyzer_free(analyzer);
  }

  void steer() {
    facekit_head* head = nullptr;
    facekit_gaze* gaze = nullptr;
    facekit_head_create(rarely() ? "" : nullptr, or_null(&head));
    facekit_observation seen{};
    double point[] = {any<double>(), any<double>(), any<double>()}, poses[32];
    facekit_head_look_at(or_null(head), or_null(point), or_null(seen.joints), nullptr);
    facekit_head_forward(or_null(head), or_null(seen.joints), or_null(poses));
    facekit_gaze_create(head, or_null(seen.joints), or_null(&gaze));
    while (input_.remaining_bytes()) {
      std::vector<float> boxes(4 * input_.ConsumeIntegralInRange(0, 20), 50);
      for (float& value : boxes) value = rarely() ? any<float>() : value;
      seen.base_rate[1] = rarely() ? any<double>() : 0;
      seen.frames[input_.ConsumeBool()] = {1, rarely() ? any<double>() : 0, boxes.size() / 4,
                                           or_null(boxes.data())};
      facekit_command command{};
      facekit_gaze_step(gaze, or_null(&seen), rarely() ? any<double>() : 0.01, or_null(&command));
      for (const double angle : command.joints) {
        if (!(std::abs(angle) < 1)) std::abort();
      }
      seen.frames[0] = seen.frames[1] = {};
    }
    facekit_gaze_free(gaze);
    facekit_head_free(head);
  }

 private:
  bool rarely() { return input_.ConsumeIntegral<std::uint8_t>() > 235; }

  template <class Value>
  Value* or_null(Value* pointer) {
    return rarely() ? nullptr : pointer;
  }

  template <class Value>
  Value any() {
    Value value{};
    input_.ConsumeData(&value, sizeof value);
    return value;
  }

  // With exactly the memory that it claims, so that ASan sees one byte too many.
  facekit_image picture(std::vector<std::uint8_t>& memory) {
    const int width = 90 - input_.ConsumeIntegralInRange(0, 92),
              height = 90 - input_.ConsumeIntegralInRange(0, 92);
    const int format = rarely() ? any<int>() : input_.ConsumeIntegralInRange(0, 4);
    const int size = facekit::bytes_per_pixel(static_cast<facekit::PixelFormat>(format));
    const int stride = width * size + input_.ConsumeIntegralInRange(0, 9) - 10 * rarely();
    memory.resize(std::max(std::abs(stride) * (height - 1) + width * size, 1));
    for (int y = 0; y < height && stride >= width * size; ++y) {
      for (int x = 0; x < width * size; ++x)
        memory[y * stride + x] = portrait().pixels[(y + 20) * 450 + (x / size + 30) * 3 + 1];
    }
    if (height > 0 && width > 0 && stride > 0 && rarely())
      return {&memory[stride * (height - 1)], width, height, -stride, format};
    return {or_null(memory.data()), width, height, std::abs(stride), format};
  }

  FuzzedDataProvider& input_;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FuzzedDataProvider input(data, size);
  Host host(input);
  input.ConsumeBool() ? host.analyse() : host.steer();
  return 0;
}
