cmake_minimum_required(VERSION 3.21)

file(STRINGS include/jagged/core/config.hpp version REGEX "^#define JAGGED_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(jagged VERSION ${version} DESCRIPTION "Index math for variable-length sequences" LANGUAGES CXX)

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

# Only those who link this need Eigen. A project that has its own Eigen3::Eigen keeps it.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 QUIET CONFIG)
endif()
add_library(jagged_eigen INTERFACE)
add_library(jagged::eigen ALIAS jagged_eigen)
set_target_properties(jagged_eigen PROPERTIES EXPORT_NAME eigen)
target_link_libraries(jagged_eigen INTERFACE jagged $<BUILD_INTERFACE:Eigen3::Eigen> $<INSTALL_INTERFACE:Eigen3::Eigen>)

if(JAGGED_INSTALL)
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/jagged)
  file(CONFIGURE OUTPUT jaggedConfig.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(Threads)
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 QUIET CONFIG)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/jaggedTargets.cmake")

set(jagged_eigen_FOUND FALSE)
if(TARGET Eigen3::Eigen AND NOT (Eigen3_VERSION AND Eigen3_VERSION VERSION_LESS 3.4))
  set(jagged_eigen_FOUND TRUE)
endif()
set(jagged_cuda_FOUND "${CMAKE_CUDA_COMPILER_LOADED}")
set(jagged_eigen_PROBLEM "needs Eigen 3.4 or later: install it, or set Eigen3_DIR")
set(jagged_cuda_PROBLEM "needs nvcc: call enable_language(CUDA) before find_package")
foreach(jagged_component IN LISTS jagged_FIND_COMPONENTS)
  if(jagged_FIND_REQUIRED_${jagged_component} AND NOT jagged_${jagged_component}_FOUND)
    if(NOT DEFINED jagged_${jagged_component}_PROBLEM)
      set(jagged_${jagged_component}_PROBLEM "does not exist: there are eigen and cuda")
    endif()
    set(jagged_FOUND FALSE)
    set(jagged_NOT_FOUND_MESSAGE "The component ${jagged_component} ${jagged_${jagged_component}_PROBLEM}.")
  endif()
endforeach()
]])
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  file(CONFIGURE OUTPUT jagged.pc @ONLY CONTENT [[
Name: jagged
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${pcfiledir}/@to_headers@ -pthread
Libs: -pthread
]])
  install(FILES ${PROJECT_BINARY_DIR}/jagged.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
  # Every release keeps the interface of all earlier ones.
  write_basic_package_version_file(jaggedConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
  install(DIRECTORY include/ TYPE INCLUDE)
  install(TARGETS jagged jagged_cuda jagged_eigen EXPORT jagged_targets)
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
if(JAGGED_BUILD_TESTS OR JAGGED_BUILD_BENCHMARKS)
  add_subdirectory(docs/examples/jobs)
endif()
if(JAGGED_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(JAGGED_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
