cmake_minimum_required(VERSION 3.21)
project(facekit LANGUAGES CXX)

option(FACEKIT_PYTHON "Build the Python extension" OFF)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Without fused multiply-adds, every SIMD level rounds alike.
add_compile_options(-Wall -Wextra -ffp-contract=off)

find_path(NLOHMANN_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
find_package(Threads REQUIRED)

add_library(facekit STATIC
  csrc/simd/levels.cpp
  csrc/image/grey.cpp
  csrc/image/resample.cpp
  csrc/match/filters.cpp
  csrc/match/search.cpp
  csrc/match/template.cpp
  csrc/model/byte_matrix.cpp
  csrc/model/model_file.cpp
  csrc/detect/association.cpp
  csrc/detect/cascade/cascade.cpp
  csrc/detect/cascade/detector.cpp
  csrc/detect/cascade/features.cpp
  csrc/detect/cascade/model.cpp
  csrc/detect/cascade/neighbours.cpp
  csrc/detect/correlation_detector.cpp
  csrc/detect/dense_detector.cpp
  csrc/detect/dense_network.cpp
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
  csrc/pipeline/analyzer.cpp
  csrc/pipeline/observation.cpp
  csrc/pipeline/tracker.cpp
  csrc/pipeline/video.cpp
)
add_library(facekit::facekit ALIAS facekit)
target_link_libraries(facekit PRIVATE Threads::Threads)
target_compile_features(facekit PUBLIC cxx_std_20)
target_include_directories(facekit PUBLIC csrc/include PRIVATE csrc)
target_include_directories(facekit SYSTEM PRIVATE ${NLOHMANN_JSON_INCLUDE_DIR})

# Compiles every kernel with the given flags, into the namespace of that level.
function(add_simd_level level)
  add_library(facekit_${level} OBJECT
    csrc/image/grey_kernel.cpp
    csrc/image/resample_kernel.cpp
    csrc/detect/cascade/integral_kernel.cpp
    csrc/detect/cascade/scan_kernel.cpp
    csrc/detect/convolve_kernel.cpp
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
  add_simd_level(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
endif()

if(FACEKIT_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  pybind11_add_module(_core NO_EXTRAS
    csrc/python/age.cpp
    csrc/python/cascade.cpp
    csrc/python/expression.cpp
    csrc/python/head.cpp
    csrc/python/module.cpp
    csrc/python/pipeline.cpp
    csrc/python/rowley.cpp
    csrc/python/shape.cpp
    csrc/python/template.cpp
    csrc/python/text.cpp
  )
  target_include_directories(_core PRIVATE csrc)
  target_link_libraries(_core PRIVATE facekit)
  install(TARGETS _core LIBRARY DESTINATION facekit)
endif()
