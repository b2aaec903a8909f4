#include <algorithm>
#include <deque>

#include "c/guard.hpp"
#include "facekit/load.hpp"
#include "facekit/video.hpp"

using namespace facekit;

struct facekit_analyzer {
  Analyzer core;
  std::vector<std::string> own_names = core.own_attributes();
  std::vector<int> unit_numbers =
      core.action_units() ? core.action_units()->numbers() : std::vector<int>();
};

struct facekit_video {
  VideoAnalyzer core;
  std::deque<std::vector<Face>> last_frames{};
};

namespace {

struct OwnedFaces : facekit_faces {
  explicit OwnedFaces(std::vector<Face> given) : found(std::move(given)), units(found.size()) {
    for (auto probabilities = units.begin(); const Face& face : found) {
      for (const ActionUnit& unit : face.action_units) probabilities->push_back(unit.probability);
      const auto [x, y, w, h] = face.detection.box;
      const auto& [smile, male, age, own] = face.attributes;
      const auto [yaw, pitch, roll] = face.pose;
      views.push_back({x, y, w, h, face.detection.score, smile, male, age, yaw, pitch, roll,
                       face.track, face.landmarks.size(),
                       reinterpret_cast<const float*>(face.landmarks.data()), probabilities->size(),
                       probabilities->data(), own.size(), own.data()});
      ++probabilities;
    }
    count = views.size();
    faces = views.data();
  }

  std::vector<Face> found;
  std::vector<std::vector<float>> units;
  std::vector<facekit_face> views;
};

std::string text_or(const char* text, const char* usual = "") {
  return text && *text ? text : usual;
}

ImageView view_of(const facekit_image* image) {
  const auto [pixels, width, height, row_bytes, format] = given(image, "the image");
  return {pixels, width, height, row_bytes, static_cast<PixelFormat>(format)};
}

std::shared_ptr<Detector> detector_of(const std::string& choice, const std::string& models,
                                      std::optional<int> gpu) {
  if (choice.ends_with(".onnx")) return make_detector(load_onnx(choice, gpu));
  return choice.ends_with(".safetensors") ? load_detector(choice)
                                          : bundled_detector(choice, models);
}

Analyzer analyzer_of(const facekit_options& asked) {
  if (asked.tasks >= 2 * FACEKIT_AGE_HIERARCHY) throw std::invalid_argument("an unknown task");
  const auto unless_zero = [](float value) { return value ? std::optional(value) : std::nullopt; };
  const std::string models = text_or(asked.models);
  const auto gpu = gpu_named(text_or(asked.device, "cpu"));
  return load_analyzer({.detector = detector_of(text_or(asked.detector, "dense"), models, gpu),
                        .detect = {unless_zero(asked.min_face_px), unless_zero(asked.min_score)},
                        .attributes = bool(asked.tasks & FACEKIT_ATTRIBUTES),
                        .geometry = bool(asked.tasks & FACEKIT_GEOMETRY),
                        .expression = bool(asked.tasks & FACEKIT_EXPRESSION),
                        .age_hierarchy = bool(asked.tasks & FACEKIT_AGE_HIERARCHY),
                        .model = text_or(asked.model),
                        .age_model = text_or(asked.age_model),
                        .aam = text_or(asked.aam),
                        .au_model = text_or(asked.au_model),
                        .gpu = gpu},
                       models);
}

}  // namespace

facekit_status facekit_analyzer_create(const facekit_options* options,
                                       facekit_analyzer** analyzer) noexcept {
  return created(analyzer,
                 [&] { return new facekit_analyzer{analyzer_of(given(options, "the options"))}; });
}

void facekit_analyzer_free(facekit_analyzer* analyzer) noexcept { delete analyzer; }

facekit_status facekit_analyze(const facekit_analyzer* analyzer, const facekit_image* image,
                               facekit_faces** faces) noexcept {
  return created(faces, [&] {
    return new OwnedFaces(given(analyzer, "the analyzer").core.analyze(view_of(image)));
  });
}

void facekit_faces_free(facekit_faces* faces) noexcept { delete static_cast<OwnedFaces*>(faces); }

int facekit_unit_number(const facekit_analyzer* analyzer, size_t index) noexcept {
  return analyzer && index < analyzer->unit_numbers.size() ? analyzer->unit_numbers[index] : 0;
}

const char* facekit_own_name(const facekit_analyzer* analyzer, size_t index) noexcept {
  return analyzer && index < analyzer->own_names.size() ? analyzer->own_names[index].c_str()
                                                        : nullptr;
}

facekit_status facekit_video_create(const facekit_analyzer* analyzer,
                                    facekit_video** video) noexcept {
  return created(video, [&] {
    return new facekit_video{VideoAnalyzer(given(analyzer, "the analyzer").core)};
  });
}

void facekit_video_free(facekit_video* video) noexcept { delete video; }

facekit_status facekit_video_add(facekit_video* video, const facekit_image* frame,
                                 facekit_faces** faces) noexcept {
  return created(faces, [&] {
    auto decided = given(video, "the video").core.add(view_of(frame));
    return decided ? new OwnedFaces(std::move(*decided)) : nullptr;
  });
}

facekit_status facekit_video_finish(facekit_video* video, facekit_faces** faces) noexcept {
  return created(faces, [&]() -> OwnedFaces* {
    auto& [core, waiting] = given(video, "the video");
    std::ranges::move(core.finish(), std::back_inserter(waiting));
    if (waiting.empty()) return nullptr;
    auto* oldest = new OwnedFaces(std::move(waiting.front()));
    waiting.pop_front();
    return oldest;
  });
}
