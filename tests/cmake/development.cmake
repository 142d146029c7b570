# Shared by the tests, examples and benchmarks. Users of the library see none of this.
include(FetchContent)

set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT DEFINED CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 17)
endif()

option(JAGGED_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
set(jagged_warning_flags -Wall -Wextra -Wpedantic -Wconversion -Wshadow)
if(JAGGED_WARNINGS_AS_ERRORS)
  list(APPEND jagged_warning_flags -Werror)
endif()
add_library(jagged_warnings INTERFACE)
target_compile_options(jagged_warnings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${jagged_warning_flags}>")

# What most programs here link. The presets that build only a few of them turn this off.
option(JAGGED_TEST_COMPILED "Link the tests and examples to jagged::compiled" ON)
if(JAGGED_TEST_COMPILED)
  set(jagged_library jagged_compiled) # by its imported name, the headers would give no warnings
  target_compile_options(jagged_compiled PRIVATE ${jagged_warning_flags})
else()
  set(jagged_library jagged::jagged)
endif()

if(JAGGED_BUILD_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
  endif()
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 17)
  string(APPEND CMAKE_CUDA_FLAGS " -Xptxas=--warn-on-spills")
  if(JAGGED_WARNINGS_AS_ERRORS)
    string(APPEND CMAKE_CUDA_FLAGS " --Werror=all-warnings")
  endif()
endif()

set(BENCHMARK_ENABLE_TESTING OFF)
set(BENCHMARK_ENABLE_INSTALL OFF)

# Uses the installed package, or else fetches the pinned release.
macro(jagged_dependency name repository tag)
  find_package(${name} QUIET CONFIG)
  if(NOT ${name}_FOUND)
    FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON)
    FetchContent_MakeAvailable(${name})
  endif()
endmacro()

macro(jagged_need_eigen)
  if(NOT TARGET Eigen3::Eigen)
    # Only its headers are needed, and its own build would add hundreds of targets.
    FetchContent_Declare(eigen GIT_REPOSITORY https://gitlab.com/libeigen/eigen.git GIT_TAG 3.4.0 GIT_SHALLOW ON SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(eigen)
    add_library(Eigen3::Eigen INTERFACE IMPORTED GLOBAL)
    target_include_directories(Eigen3::Eigen INTERFACE ${eigen_SOURCE_DIR})
  endif()
endmacro()

set(JAGGED_TEST_TIMEOUT 600 CACHE STRING "Seconds after which a test fails")

# As add_test(NAME name COMMAND ...), with the time-out. A test that exits with 77 has said "skipped".
function(jagged_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${JAGGED_TEST_TIMEOUT} SKIP_RETURN_CODE 77)
endfunction()
