#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace facekit {

template <class Value>
struct Array {
  std::vector<int> shape;
  std::vector<Value> values;
};

// Named arrays from a safetensors file whose metadata has a `kind` and a `format_version`.
// Every fault is a ModelError that names the file.
class ModelFile {
 public:
  ModelFile(const std::filesystem::path& path, const std::string& kind, int format_version);

  // Value is int8_t, int32_t or float. A 0 in `shape` accepts any length.
  template <class Value>
  Array<Value> array(const std::string& name, const std::vector<int>& shape) const;

  void require(bool holds, const std::string& fault) const;

 private:
  struct Entry {
    std::string dtype;
    std::vector<std::uint64_t> shape;
    std::uint64_t begin;
    std::uint64_t end;
  };

  std::string name_;
  std::map<std::string, Entry> entries_;
  std::vector<char> data_;
};

}  // namespace facekit
