// ONNX Runtime's C++ API behind the Network interface.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <cstdlib>

#include "facekit/error.hpp"
#include "facekit/network.hpp"

namespace facekit {
namespace {

Ort::Env& environment() {
  // Never destroyed, since a host's static Analyzer may outlive it.
  static Ort::Env& shared = *[] {
    setenv("ORT_DISABLE_TELEMETRY", "1", /*overwrite=*/0);
    const auto silence = [](void*, OrtLoggingLevel, const char*, const char*, const char*,
                            const char*) {};
    auto* made = new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "facekit", silence, nullptr);
    made->DisableTelemetryEvents();
    return made;
  }();
  return shared;
}

void add_cuda(Ort::SessionOptions& options, int gpu) {
  const OrtApi& api = Ort::GetApi();
  OrtCUDAProviderOptionsV2* made = nullptr;
  Ort::ThrowOnError(api.CreateCUDAProviderOptions(&made));
  const std::unique_ptr<OrtCUDAProviderOptionsV2, decltype(api.ReleaseCUDAProviderOptions)> cuda(
      made, api.ReleaseCUDAProviderOptions);
  const std::string number = std::to_string(gpu);
  // TF32's rounding would tip an 8-bit model's own, and its results would leave the CPU's.
  const char* keys[] = {"device_id", "cudnn_conv_algo_search", "use_tf32"};
  const char* values[] = {number.c_str(), "HEURISTIC", "0"};
  Ort::ThrowOnError(api.UpdateCUDAProviderOptions(made, keys, values, std::size(keys)));
  options.AppendExecutionProvider_CUDA_V2(*made);
}

Ort::Session open_session(const std::filesystem::path& file, std::optional<int> gpu) {
  Ort::Env& shared = environment();
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1);  // so it starts no thread
  if (gpu) add_cuda(options, *gpu);
  return Ort::Session(shared, file.c_str(), options);
}

class OnnxNetwork final : public Network {
 public:
  OnnxNetwork(const std::filesystem::path& file, std::optional<int> gpu)
      : session_(open_session(file, gpu)), signature_{.name = file.string(), .on_gpu = bool(gpu)} {
    const Ort::AllocatorWithDefaultOptions allocator;
    const std::string wrong_input = signature_.name + ": expected one float input (N, 3, H, W)";
    if (session_.GetInputCount() != 1) throw ModelError(wrong_input);
    const Ort::TypeInfo type = session_.GetInputTypeInfo(0);
    if (type.GetONNXType() != ONNX_TYPE_TENSOR) throw ModelError(wrong_input);
    const auto shape = type.GetTensorTypeAndShapeInfo().GetShape();
    if (shape.size() != 4 || !holds_floats(type.GetTensorTypeAndShapeInfo()))
      throw ModelError(wrong_input);
    std::ranges::transform(shape, signature_.input.begin(), [](std::int64_t size) {
      return static_cast<int>(std::clamp<std::int64_t>(size, 0, 1 << 30));
    });
    input_name_ = session_.GetInputNameAllocated(0, allocator).get();
    for (std::size_t i = 0; i < session_.GetOutputCount(); ++i)
      signature_.outputs.emplace_back(session_.GetOutputNameAllocated(i, allocator).get());
    const Ort::ModelMetadata metadata = session_.GetModelMetadata();
    for (const auto& key : metadata.GetCustomMetadataMapKeysAllocated(allocator)) {
      signature_.metadata[key.get()] =
          metadata.LookupCustomMetadataMapAllocated(key.get(), allocator).get();
    }
  }

  const NetworkSignature& signature() const override { return signature_; }

  std::vector<std::vector<float>> run(const float* input, const TensorShape& shape,
                                      std::span<const std::string> outputs) const override {
    const std::int64_t sizes[] = {shape[0], shape[1], shape[2], shape[3]};
    const auto host = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    const auto tensor = Ort::Value::CreateTensor<float>(
        host, const_cast<float*>(input), sizes[0] * sizes[1] * sizes[2] * sizes[3], sizes, 4);
    // Binding copies the input to the GPU at once, while another thread's batch may be running.
    Ort::IoBinding binding(session_);
    binding.BindInput(input_name_.c_str(), tensor);
    for (const std::string& name : outputs) binding.BindOutput(name.c_str(), host);
    binding.SynchronizeInputs();
    session_.Run(Ort::RunOptions(), binding);
    binding.SynchronizeOutputs();

    std::vector<std::vector<float>> results;
    for (const Ort::Value& value : binding.GetOutputValues()) {
      if (!value.IsTensor() || !holds_floats(value.GetTensorTypeAndShapeInfo()))
        throw ModelError(signature_.name + ": its outputs must be float tensors");
      const float* values = value.GetTensorData<float>();
      results.emplace_back(values, values + value.GetTensorTypeAndShapeInfo().GetElementCount());
    }
    return results;
  }

 private:
  static bool holds_floats(const auto& tensor) {
    return tensor.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
  }

  mutable Ort::Session session_;  // whose Run() threads may share
  NetworkSignature signature_;
  std::string input_name_;
};

// Some of CUDA's libraries are only loaded by the first run.
void run_once(const Network& network) {
  TensorShape shape{1, 3, 64, 64};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (const int fixed = network.signature().input[axis]) shape[axis] = fixed;
  }
  const std::vector<float> zeros(std::size_t{1} * shape[0] * shape[1] * shape[2] * shape[3]);
  network.run(zeros.data(), shape, network.signature().outputs);
}

}  // namespace

bool has_onnx_runtime() { return true; }

std::shared_ptr<Network> load_onnx(const std::filesystem::path& file, std::optional<int> gpu) {
  // On the CPU first, so that a broken model is not blamed on CUDA.
  try {
    if (auto network = std::make_shared<OnnxNetwork>(file, std::nullopt); !gpu) return network;
  } catch (const Ort::Exception& error) {
    throw ModelError(file.string() + ": not a usable ONNX model: " + error.what());
  }
  try {
    const auto network = std::make_shared<OnnxNetwork>(file, gpu);
    run_once(*network);
    return network;
  } catch (const Ort::Exception& error) {
    throw DeviceError(std::string("CUDA does not work: ") + error.what());
  }
}

}  // namespace facekit
