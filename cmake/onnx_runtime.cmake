# Gives the library its adapter for ONNX Runtime, if find_package finds that.
if(NOT FACEKIT_PYTHON)
  find_package(onnxruntime QUIET)
endif()
if(NOT onnxruntime_FOUND)
  message(STATUS "facekit: without ONNX Runtime")
  set(has_onnx_runtime FALSE)
  target_sources(facekit PRIVATE csrc/runtime/no_onnx.cpp)
  return()
endif()

set(has_onnx_runtime TRUE)
get_target_property(onnx_library onnxruntime::onnxruntime LOCATION)
get_target_property(onnx_includes onnxruntime::onnxruntime INTERFACE_INCLUDE_DIRECTORIES)
message(STATUS "facekit: with ${onnx_library}")
# conda-forge's package names a folder above the one that has the header.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h
  HINTS ${onnx_includes} PATH_SUFFIXES core/session REQUIRED)
target_sources(facekit PRIVATE csrc/runtime/onnx.cpp)
target_include_directories(facekit SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
target_link_libraries(facekit PRIVATE ${onnx_library})

# It may need the newer libstdc++ that lies beside it, which a host must then link and load too.
cmake_path(GET onnx_library PARENT_PATH onnx_folder)
if(NOT onnx_folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
  set(onnx_link_options -L${onnx_folder} -Wl,-rpath,${onnx_folder})
  target_link_options(facekit PUBLIC ${onnx_link_options})
endif()
