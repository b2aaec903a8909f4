cmake_minimum_required(VERSION 3.21)
file(STRINGS facekit/__init__.py version_line REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(facekit VERSION ${version} LANGUAGES CXX)

option(FACEKIT_PYTHON "Build the Python extension, in place of the library for hosts" OFF)
option(FACEKIT_TESTS "Build the native tests, which need doctest" OFF)
option(BUILD_SHARED_LIBS "Build a shared library, and not a static one" ON)
if(FACEKIT_PYTHON)
  set(BUILD_SHARED_LIBS OFF)
endif()

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Without fused multiply-adds, every SIMD level rounds alike.
add_compile_options(-Wall -Wextra -ffp-contract=off)

include(GNUInstallDirs)
find_path(NLOHMANN_JSON_INCLUDE_DIR nlohmann/json.hpp)
if(NOT NLOHMANN_JSON_INCLUDE_DIR)
  message(FATAL_ERROR "facekit needs nlohmann's JSON headers: nlohmann-json3-dev in Debian")
endif()
find_package(Threads REQUIRED)

add_library(facekit
  csrc/simd/levels.cpp
  csrc/image/grey.cpp
  csrc/image/resample.cpp
  csrc/match/filters.cpp
  csrc/match/search.cpp
  csrc/match/template.cpp
  csrc/model/byte_matrix.cpp
  csrc/model/model_file.cpp
  csrc/runtime/device.cpp
  csrc/nn/feature_map.cpp
  csrc/nn/int8_network.cpp
  csrc/detect/association.cpp
  csrc/detect/cascade/cascade.cpp
  csrc/detect/cascade/detector.cpp
  csrc/detect/cascade/features.cpp
  csrc/detect/cascade/model.cpp
  csrc/detect/cascade/neighbours.cpp
  csrc/detect/correlation_detector.cpp
  csrc/detect/dense/detector.cpp
  csrc/detect/dense/exported.cpp
  csrc/detect/dense/proposer.cpp
  csrc/detect/dense/regions.cpp
  csrc/detect/dense/search.cpp
  csrc/detect/dense/single_pass.cpp
  csrc/detect/dense/verifier.cpp
  csrc/detect/grouping.cpp
  csrc/detect/load.cpp
  csrc/detect/nearby.cpp
  csrc/detect/pyramid.cpp
  csrc/detect/rowley/detector.cpp
  csrc/detect/rowley/merging.cpp
  csrc/detect/rowley/network.cpp
  csrc/detect/verification.cpp
  csrc/detect/voting.cpp
  csrc/detect/yunet_detector.cpp
  csrc/shape/aam.cpp
  csrc/shape/appearance.cpp
  csrc/shape/patch.cpp
  csrc/shape/point_features.cpp
  csrc/shape/pose.cpp
  csrc/shape/sift.cpp
  csrc/attributes/age_classifier.cpp
  csrc/attributes/age_hierarchy.cpp
  csrc/attributes/age_picture.cpp
  csrc/attributes/attribute_model.cpp
  csrc/head/aiming.cpp
  csrc/head/attention.cpp
  csrc/head/gaze.cpp
  csrc/head/head_file.cpp
  csrc/head/kinematics.cpp
  csrc/head/movements.cpp
  csrc/head/sight.cpp
  csrc/expression/action_unit_model.cpp
  csrc/expression/crf.cpp
  csrc/render/crop.cpp
  csrc/render/hide.cpp
  csrc/pipeline/analyzer.cpp
  csrc/pipeline/batch.cpp
  csrc/pipeline/face_queue.cpp
  csrc/pipeline/load.cpp
  csrc/pipeline/pipeline.cpp
  csrc/pipeline/schema.cpp
  csrc/pipeline/stages/action_units.cpp
  csrc/pipeline/stages/attributes.cpp
  csrc/pipeline/stages/cnn.cpp
  csrc/pipeline/stages/geometry.cpp
  csrc/pipeline/tracking/cuts.cpp
  csrc/pipeline/tracking/steady.cpp
  csrc/pipeline/tracking/tracker.cpp
  csrc/pipeline/video.cpp
)
add_library(facekit::facekit ALIAS facekit)
target_link_libraries(facekit PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_features(facekit PUBLIC cxx_std_20)
target_include_directories(facekit
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/csrc/include> PRIVATE csrc)
target_include_directories(facekit SYSTEM PRIVATE ${NLOHMANN_JSON_INCLUDE_DIR})
include(cmake/onnx_runtime.cmake)

set(models_dir ${CMAKE_INSTALL_DATADIR}/facekit/models)
set(installed_models ${CMAKE_INSTALL_FULL_DATADIR}/facekit/models)
file(RELATIVE_PATH models_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${installed_models})
set_property(SOURCE csrc/pipeline/load.cpp PROPERTY COMPILE_DEFINITIONS
  FACEKIT_INSTALLED_MODELS="${installed_models}"
  FACEKIT_MODELS_FROM_LIBRARY="${models_from_library}")

# Compiles every kernel with the given flags, into the namespace of that level.
function(add_simd_level level)
  add_library(facekit_${level} OBJECT
    csrc/image/grey_kernel.cpp
    csrc/image/resample_kernel.cpp
    csrc/detect/cascade/integral_kernel.cpp
    csrc/detect/cascade/scan_kernel.cpp
    csrc/nn/convolve_kernel.cpp
    csrc/nn/winograd_kernel.cpp
    csrc/detect/rowley/window_kernel.cpp
    csrc/match/direct_kernel.cpp
    csrc/match/fourier_kernel.cpp
    csrc/match/scores_kernel.cpp
    csrc/model/product_kernel.cpp
    csrc/shape/sift_kernel.cpp
    csrc/attributes/radial_kernel.cpp
    csrc/head/sine_kernel.cpp
  )
  target_include_directories(facekit_${level} PRIVATE csrc csrc/include)
  target_compile_definitions(facekit_${level} PRIVATE FACEKIT_LEVEL=${level})
  target_compile_options(facekit_${level} PRIVATE -fno-math-errno ${ARGN})
  target_sources(facekit PRIVATE $<TARGET_OBJECTS:facekit_${level}>)
endfunction()

add_simd_level(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_definitions(FACEKIT_X86_LEVELS)
  add_simd_level(avx2 -mavx2)
  add_simd_level(avxvnni -mavx2 -mavxvnni)
  add_simd_level(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
endif()

if(FACEKIT_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  pybind11_add_module(_core NO_EXTRAS
    csrc/python/age.cpp
    csrc/python/arrow.cpp
    csrc/python/cascade.cpp
    csrc/python/dense.cpp
    csrc/python/expression.cpp
    csrc/python/head.cpp
    csrc/python/module.cpp
    csrc/python/pipeline.cpp
    csrc/python/render.cpp
    csrc/python/rowley.cpp
    csrc/python/shape.cpp
    csrc/python/template.cpp
    csrc/python/text.cpp
  )
  target_include_directories(_core PRIVATE csrc)
  target_link_libraries(_core PRIVATE facekit)
  target_link_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
  install(TARGETS _core LIBRARY DESTINATION facekit)
  return()
endif()

target_sources(facekit PRIVATE csrc/c/analyzer.cpp csrc/c/guard.cpp csrc/c/head.cpp)
set_property(SOURCE csrc/c/guard.cpp PROPERTY COMPILE_DEFINITIONS FACEKIT_VERSION="${version}")
target_compile_definitions(facekit INTERFACE
  $<BUILD_INTERFACE:FACEKIT_MODELS_DIR="${PROJECT_SOURCE_DIR}/facekit/models">)
if(BUILD_SHARED_LIBS)
  set_target_properties(facekit PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_link_options(facekit PRIVATE
    $<$<PLATFORM_ID:Linux>:LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map>)
else()
  target_compile_definitions(facekit INTERFACE
    $<INSTALL_INTERFACE:FACEKIT_MODELS_DIR="$<INSTALL_PREFIX>/${models_dir}">)
endif()
include(cmake/install.cmake)

if(FACEKIT_TESTS)
  enable_testing()
  add_subdirectory(tests/native)
endif()
