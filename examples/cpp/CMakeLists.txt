cmake_minimum_required(VERSION 3.21)
project(faces LANGUAGES CXX)

find_package(facekit REQUIRED)
add_executable(faces faces.cpp)
target_link_libraries(faces PRIVATE facekit::facekit)
