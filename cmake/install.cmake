# The headers, the library, the models, a CMake package and a pkg-config file, all relocatable.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/facekit)
install(TARGETS facekit EXPORT facekitTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY csrc/include/ TYPE INCLUDE)
install(FILES facekit/c_api.pxd DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/facekit)
install(DIRECTORY facekit/models/ DESTINATION ${models_dir} PATTERN "__*" EXCLUDE)
install(FILES LICENSE TYPE DOC)

install(EXPORT facekitTargets NAMESPACE facekit:: DESTINATION ${package_dir})
configure_package_config_file(cmake/facekitConfig.cmake.in facekitConfig.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS models_dir)
write_basic_package_version_file(facekitConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/facekitConfig.cmake
  ${PROJECT_BINARY_DIR}/facekitConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
set(pc_libraries ${onnx_link_options})
if(NOT BUILD_SHARED_LIBS)
  list(APPEND pc_libraries ${onnx_library} -lstdc++ -lm -ldl -pthread)
endif()
list(JOIN pc_libraries " " pc_libraries)
configure_file(cmake/facekit.pc.in facekit.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/facekit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
