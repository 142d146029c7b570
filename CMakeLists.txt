cmake_minimum_required(VERSION 3.21)
project(jagged VERSION 0.1.0 DESCRIPTION "Index math for variable-length sequences" LANGUAGES CXX)

option(JAGGED_BUILD_TESTS "Build the tests" OFF)
option(JAGGED_BUILD_EXAMPLES "Build the examples" OFF)
option(JAGGED_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(JAGGED_BUILD_CUDA "Include CUDA in the tests and benchmarks that are built" OFF)
option(JAGGED_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
find_package(Threads REQUIRED)

add_library(jagged INTERFACE)
add_library(jagged::jagged ALIAS jagged)
target_include_directories(jagged INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(jagged INTERFACE cxx_std_17)
target_link_libraries(jagged INTERFACE Threads::Threads)

# This only adds flags for a user's CUDA sources, so it can exist where there is no toolkit.
# Without this one, a host-only functor would compile into an empty kernel.
add_library(jagged_cuda INTERFACE)
add_library(jagged::cuda ALIAS jagged_cuda)
set_target_properties(jagged_cuda PROPERTIES EXPORT_NAME cuda)
target_link_libraries(jagged_cuda INTERFACE jagged)
target_compile_features(jagged_cuda INTERFACE cuda_std_17)
target_compile_options(jagged_cuda INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--Werror=cross-execution-space-call>)

if(JAGGED_INSTALL)
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/jagged)
  file(CONFIGURE OUTPUT jaggedConfig.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/jaggedTargets.cmake")
]])
  # Every release keeps the interface of all earlier ones.
  write_basic_package_version_file(jaggedConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
  install(DIRECTORY include/ TYPE INCLUDE)
  install(TARGETS jagged jagged_cuda EXPORT jagged_targets)
  install(EXPORT jagged_targets NAMESPACE jagged:: FILE jaggedTargets.cmake DESTINATION ${package_dir})
  install(FILES ${PROJECT_BINARY_DIR}/jaggedConfig.cmake ${PROJECT_BINARY_DIR}/jaggedConfigVersion.cmake
          DESTINATION ${package_dir})
  install(FILES LICENSE TYPE DOC)
endif()

if(JAGGED_BUILD_TESTS OR JAGGED_BUILD_EXAMPLES OR JAGGED_BUILD_BENCHMARKS)
  enable_testing()
  include(tests/cmake/development.cmake)
endif()
if(JAGGED_BUILD_EXAMPLES)
  add_subdirectory(docs/examples)
endif()
if(JAGGED_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(JAGGED_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
