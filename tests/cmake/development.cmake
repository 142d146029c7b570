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

# g++ collects its garbage less often, which saves time and changes no code.
set(larger_heap $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1000000>)
add_compile_options(${larger_heap})
target_compile_options(jagged_compiled PRIVATE ${larger_heap})

option(JAGGED_TEST_PRECOMPILED "Precompile jagged.hpp for the tests and examples" OFF)
if(JAGGED_TEST_PRECOMPILED)
  file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
  add_library(jagged_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(jagged_precompiled PRIVATE ${jagged_library} jagged_warnings)
  target_precompile_headers(jagged_precompiled PRIVATE <jagged/jagged.hpp>)
endif()

# For a target that links `jagged_library`, and has no flags of its own.
function(jagged_use_precompiled target)
  if(JAGGED_TEST_PRECOMPILED)
    target_precompile_headers(${target} REUSE_FROM jagged_precompiled)
  endif()
endfunction()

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

option(JAGGED_TEST_SAMPLED "Skip the slowest programs beside the suites, and take fewer seeds" OFF)
set(jagged_slow_programs api_additions api_computing api_dense api_dense_calls api_editing api_nested_calls api_owned_calls
                         api_other_forms api_reduce guest_fast_math beam decode recommender reference_examples
                         reference_opt_in_examples round_trip serving speech)

# As add_test(NAME name COMMAND ...), with the time-out. A test that exits with 77 has said "skipped".
function(jagged_add_test name command)
  if(JAGGED_TEST_SAMPLED AND command IN_LIST jagged_slow_programs)
    set_target_properties(${command} PROPERTIES EXCLUDE_FROM_ALL ON)
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped without JAGGED_TEST_WHOLE")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
    return()
  endif()
  add_test(NAME ${name} COMMAND ${command} ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${JAGGED_TEST_TIMEOUT} SKIP_RETURN_CODE 77)
endfunction()
