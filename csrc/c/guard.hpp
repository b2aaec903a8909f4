// Where exceptions become statuses.
#pragma once

#include <stdexcept>
#include <string>

#include "facekit.h"

namespace facekit {

// For the exception being handled; keeps its message.
facekit_status failure() noexcept;

template <class Work>
facekit_status guarded(const Work& work) noexcept {
  try {
    work();
    return FACEKIT_OK;
  } catch (...) {
    return failure();
  }
}

template <class Value>
Value& given(Value* pointer, const char* name) {
  if (!pointer) throw std::invalid_argument(std::string(name) + " is NULL");
  return *pointer;
}

// Sets *handle to make(), or to NULL if that fails.
template <class Handle, class Make>
facekit_status created(Handle** handle, const Make& make) noexcept {
  return guarded([&] {
    given(handle, "the place for the result") = nullptr;
    *handle = make();
  });
}

}  // namespace facekit
