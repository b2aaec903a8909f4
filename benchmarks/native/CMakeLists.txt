cmake_minimum_required(VERSION 3.21)
project(host LANGUAGES CXX)

set(CMAKE_BUILD_TYPE Release)
find_package(facekit REQUIRED)
add_executable(host host.cpp)
target_link_libraries(host PRIVATE facekit::facekit)
