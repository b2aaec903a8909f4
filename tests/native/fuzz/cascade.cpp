// Haar, tilted and LBP cascades from the folder $CASCADES, damaged, and run with any options.
#include "fuzz/damage.hpp"

using namespace facekit;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto cascades = [] {
    std::vector<std::string> all{bundled("cascade")};
    for (const auto& file : std::filesystem::directory_iterator(std::getenv("CASCADES")))
      all.push_back(content_of(file));
    std::ranges::sort(all);
    return all;
  }();
  FuzzedDataProvider input(data, size);
  const auto side = [&] { return input.ConsumeIntegralInRange(1, 70); };
  const auto limit = [&] { return input.ConsumeBool() ? input.ConsumeIntegral<int>() : 0; };
  const std::string& original =
      cascades[input.ConsumeIntegralInRange<std::size_t>(0, cascades.size() - 1)];
  const ImageView picture = cropped(portrait(), 45, 25, {side(), side()});
  const CascadeOptions options{input.PickValueInArray({1.1, 1.5, 1e9, 1.0, -1.0, std::nan("")}),
                               limit(),
                               {limit(), limit()},
                               {limit(), limit()}};
  try {
    Cascade("fuzzed", damaged(original, input)).detect(picture, options);
  } catch (const ModelError&) {
  } catch (const std::invalid_argument&) {
  }
  return 0;
}
