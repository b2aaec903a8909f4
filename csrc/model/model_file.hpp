#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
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
  explicit ModelFile(const std::filesystem::path& path);
  ModelFile(std::string name, std::string_view bytes);

  const std::string& kind() const { return kind_; }
  // Returns its format version, which must be from 1 to `newest_version`.
  int expect(const std::string& kind, int newest_version) const;
  bool contains(const std::string& name) const { return entries_.contains(name); }

  // Value is uint8_t, int8_t, int32_t, float or double. A 0 in `shape` accepts any length.
  template <class Value>
  Array<Value> array(const std::string& name, const std::vector<int>& shape) const;
  Array<float> finite_array(const std::string& name, const std::vector<int>& shape) const;

  void require(bool holds, const std::string& fault) const;
  [[noreturn]] void fail(const std::string& fault) const;

 private:
  struct Entry {
    std::string dtype;
    std::vector<std::uint64_t> shape;
    std::uint64_t begin;
    std::uint64_t end;
  };

  void parse(std::string_view bytes);

  std::string name_;
  std::string kind_;
  std::string format_version_;
  std::map<std::string, Entry> entries_;
  std::vector<char> data_;
};

}  // namespace facekit
