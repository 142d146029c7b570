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

include(include/jagged/compiled/target.cmake)

# This only adds flags for a user's CUDA sources, so it can exist where there is no toolkit.
# Without this one, a host-only functor would compile into an empty kernel.
add_library(jagged_cuda INTERFACE)
add_library(jagged::cuda ALIAS jagged_cuda)
set_target_properties(jagged_cuda PROPERTIES EXPORT_NAME cuda)
target_link_libraries(jagged_cuda INTERFACE jagged)
target_compile_features(jagged_cuda INTERFACE cuda_std_17)
target_compile_options(jagged_cuda INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--Werror=cross-execution-space-call>)

# Only those who link this need Eigen. A project that has its own Eigen3::Eigen keeps it, even if that comes later.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 QUIET CONFIG) # visible only in this folder
  function(jagged_prefer_own_eigen)
    if(TARGET Eigen3::Eigen)
      set_target_properties(jagged_eigen PROPERTIES INTERFACE_LINK_LIBRARIES jagged)
      target_link_libraries(jagged_eigen INTERFACE $<BUILD_INTERFACE:Eigen3::Eigen>)
    endif()
  endfunction()
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL jagged_prefer_own_eigen)
endif()
add_library(jagged_eigen INTERFACE)
add_library(jagged::eigen ALIAS jagged_eigen)
set_target_properties(jagged_eigen PROPERTIES EXPORT_NAME eigen)
target_link_libraries(jagged_eigen INTERFACE jagged $<BUILD_INTERFACE:Eigen3::Eigen>)

if(JAGGED_INSTALL)
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/jagged)
  file(CONFIGURE OUTPUT jaggedConfig.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
if(NOT CMAKE_CXX_COMPILER_LOADED)
  enable_language(CXX) # for a project that names only CUDA: finding threads needs it
endif()
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/jaggedTargets.cmake")
set_property(TARGET jagged::eigen APPEND PROPERTY INTERFACE_LINK_LIBRARIES Eigen3::Eigen)
# Package managers move this file, and correct only the paths that CMake itself has written.
get_target_property(jagged_headers jagged::jagged INTERFACE_INCLUDE_DIRECTORIES)
list(GET jagged_headers 0 jagged_headers)
include("${jagged_headers}/jagged/compiled/target.cmake")
unset(jagged_headers)

function(jagged_find_eigen)
  if(NOT TARGET Eigen3::Eigen)
    find_package(Eigen3 QUIET CONFIG)
    set(Eigen3_VERSION "${Eigen3_VERSION}" PARENT_SCOPE)
  endif()
endfunction()

set(jagged_eigen_versions "")
if(jagged_FIND_COMPONENTS MATCHES "eigen" OR CMAKE_VERSION VERSION_LESS 3.19)
  jagged_find_eigen()
elseif(NOT TARGET Eigen3::Eigen AND NOT CMAKE_DISABLE_FIND_PACKAGE_Eigen3)
  # The project may yet add an Eigen of its own, so the installed one is imported only at the end of this folder.
  # Asking for a version that does not exist lists the installed ones, and imports nothing.
  cmake_language(DEFER CALL jagged_find_eigen)
  find_package(jagged_probe 0.0.0 EXACT QUIET CONFIG NAMES Eigen3 HINTS ${Eigen3_DIR} ${Eigen3_ROOT})
  set(jagged_eigen_versions ${jagged_probe_CONSIDERED_VERSIONS})
  unset(jagged_probe_DIR CACHE)
endif()
set(jagged_eigen_FOUND FALSE)
if(TARGET Eigen3::Eigen AND NOT (Eigen3_VERSION AND Eigen3_VERSION VERSION_LESS 3.4))
  set(jagged_eigen_FOUND TRUE)
endif()
foreach(jagged_eigen_version IN LISTS jagged_eigen_versions)
  if(jagged_eigen_version VERSION_GREATER_EQUAL 3.4)
    set(jagged_eigen_FOUND TRUE)
  endif()
endforeach()
set(jagged_compiled_FOUND TRUE)
set(jagged_cuda_FOUND "${CMAKE_CUDA_COMPILER_LOADED}")
set(jagged_eigen_PROBLEM "needs Eigen 3.4 or later: install it, or set Eigen3_DIR")
set(jagged_cuda_PROBLEM "needs nvcc: call enable_language(CUDA) before find_package")
foreach(jagged_component IN LISTS jagged_FIND_COMPONENTS)
  if(jagged_FIND_REQUIRED_${jagged_component} AND NOT jagged_${jagged_component}_FOUND)
    if(NOT DEFINED jagged_${jagged_component}_PROBLEM)
      set(jagged_${jagged_component}_PROBLEM "does not exist: there are compiled, eigen and cuda")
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
  if(PROJECT_IS_TOP_LEVEL)
    install(FILES LICENSE TYPE DOC)
    set(CPACK_GENERATOR TGZ ZIP)
    set(CPACK_PACKAGE_FILE_NAME jagged-${PROJECT_VERSION})
    set(CPACK_SOURCE_IGNORE_FILES /[.]git/ ${PROJECT_SOURCE_DIR}/build/)
    include(CPack)
  else()
    install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/jagged) # the usual folder is the parent's
  endif()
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
