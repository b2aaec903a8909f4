#include "model/model_file.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "runtime/format_version.hpp"

namespace facekit {
namespace {

static_assert(std::endian::native == std::endian::little, "model files are little-endian");

constexpr std::uint64_t kLargestFileBytes = 1 << 28;

template <class Value>
constexpr const char* kDtype = std::is_same_v<Value, float>    ? "F32"
                               : std::is_same_v<Value, double> ? "F64"
                               : sizeof(Value) == 4            ? "I32"
                               : std::is_signed_v<Value>       ? "I8"
                                                               : "U8";

}  // namespace

ModelFile::ModelFile(const std::filesystem::path& path) : name_(path.string()) {
  std::error_code failure;
  const std::uint64_t file_bytes = std::filesystem::file_size(path, failure);
  require(!failure, failure.message());
  require(file_bytes <= kLargestFileBytes, "larger than a model may be (256 MB)");

  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), "cannot be opened");
  std::string bytes(file_bytes, '\0');
  require(file.read(bytes.data(), std::ssize(bytes)).good(), "cannot be read");
  parse(bytes);
}

ModelFile::ModelFile(std::string name, std::string_view bytes) : name_(std::move(name)) {
  parse(bytes);
}

void ModelFile::parse(std::string_view bytes) {
  const std::string not_whole = "not a safetensors file, or cut short";
  std::uint64_t header_bytes = 0;
  require(bytes.size() >= sizeof header_bytes, not_whole);
  std::memcpy(&header_bytes, bytes.data(), sizeof header_bytes);
  bytes.remove_prefix(sizeof header_bytes);
  require(header_bytes <= bytes.size(), not_whole);
  data_.assign(bytes.begin() + header_bytes, bytes.end());

  try {
    for (const auto json = nlohmann::json::parse(bytes.substr(0, header_bytes));
         const auto& [name, entry] : json.items()) {
      if (name == "__metadata__") {
        kind_ = entry.value("kind", "");
        format_version_ = entry.value("format_version", "");
      } else {
        const auto& offsets = entry.at("data_offsets");
        entries_[name] = {entry.at("dtype"), entry.at("shape"), offsets.at(0), offsets.at(1)};
      }
    }
  } catch (const nlohmann::json::exception& error) {
    fail(std::string("damaged header: ") + error.what());
  }
}

int ModelFile::expect(const std::string& kind, int newest_version) const {
  require(kind_ == kind, "not a facekit model of the kind '" + kind + "'");
  return known_format_version(name_, format_version_, newest_version);
}

template <class Value>
Array<Value> ModelFile::array(const std::string& name, const std::vector<int>& shape) const {
  require(entries_.contains(name), "has no array '" + name + "'");
  const Entry& entry = entries_.at(name);
  require(entry.dtype == kDtype<Value>, "'" + name + "' is not of type " + kDtype<Value>);
  require(entry.begin <= entry.end && entry.end <= data_.size(), "cut short in '" + name + "'");
  const std::string wrong_shape = "'" + name + "' has the wrong shape";
  require(entry.shape.size() == shape.size(), wrong_shape);

  Array<Value> array;
  std::uint64_t bytes = sizeof(Value);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::uint64_t length = entry.shape[axis];
    require(length > 0 && length <= data_.size() / bytes, wrong_shape);
    array.shape.push_back(static_cast<int>(length));
    require(shape[axis] == 0 || shape[axis] == array.shape.back(), wrong_shape);
    bytes *= length;
  }
  require(bytes == entry.end - entry.begin, wrong_shape);
  array.values.resize(bytes / sizeof(Value));
  std::memcpy(array.values.data(), data_.data() + entry.begin, bytes);
  return array;
}

template Array<std::uint8_t> ModelFile::array(const std::string&, const std::vector<int>&) const;
template Array<std::int8_t> ModelFile::array(const std::string&, const std::vector<int>&) const;
template Array<std::int32_t> ModelFile::array(const std::string&, const std::vector<int>&) const;
template Array<float> ModelFile::array(const std::string&, const std::vector<int>&) const;
template Array<double> ModelFile::array(const std::string&, const std::vector<int>&) const;

Array<float> ModelFile::finite_array(const std::string& name, const std::vector<int>& shape) const {
  auto numbers = array<float>(name, shape);
  const auto is_finite = [](float number) { return std::isfinite(number); };
  require(std::ranges::all_of(numbers.values, is_finite),
          "one of the " + name + " is not a finite number");
  return numbers;
}

void ModelFile::require(bool holds, const std::string& fault) const {
  if (!holds) fail(fault);
}

void ModelFile::fail(const std::string& fault) const { throw ModelError(name_ + ": " + fault); }

}  // namespace facekit
