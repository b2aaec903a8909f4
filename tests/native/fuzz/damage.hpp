// A bundled model is far too large to mutate whole, so an input is a list of changes to one.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "portrait.hpp"

inline std::string damaged(std::string content, FuzzedDataProvider& input) {
  std::uint64_t header;
  std::memcpy(&header, content.data(), sizeof header);
  while (input.remaining_bytes() && content.size() > 4) {
    // The header, and the small arrays at either end, hold the sizes and the indices.
    const std::size_t last = content.size() - 4, near = std::min<std::size_t>(header + 4096, last);
    const std::size_t anywhere = input.ConsumeIntegralInRange<std::size_t>(0, last);
    const std::size_t at =
        input.PickValueInArray({anywhere, anywhere % near, last - anywhere % near});
    const int kind = input.ConsumeIntegralInRange(0, 40);
    if (kind == 0) {
      content.resize(at);
    } else if (kind < 10) {
      content[at] = input.ConsumeIntegralInRange('0', '9');
    } else if (kind < 20) {
      content[at] = input.ConsumeIntegral<char>();
    } else {
      const auto word =
          kind < 30 ? input.ConsumeIntegral<std::int8_t>() : input.ConsumeIntegral<std::int32_t>();
      std::memcpy(&content[at & ~std::size_t{3}], &word, 4);
    }
  }
  return content;
}

inline std::string bundled(const std::string& name) {
  return content_of(std::string(FACEKIT_MODELS_DIR) + "/" + name + ".safetensors");
}
