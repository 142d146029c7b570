jagged_dependency(Catch2 https://github.com/catchorg/Catch2.git v3.7.1)
jagged_need_eigen()

add_library(test_main OBJECT support/main.cpp)
if(TARGET Catch2::Catch2WithMain AND NOT Catch2_VERSION_MAJOR EQUAL 2)
  target_compile_definitions(test_main PUBLIC JAGGED_TEST_CATCH_MAJOR=3)
else()
  target_compile_definitions(test_main PUBLIC JAGGED_TEST_CATCH_MAJOR=2)
endif()
target_compile_definitions(test_main PUBLIC JAGGED_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(test_main PUBLIC jagged::eigen jagged_warnings Catch2::Catch2)

function(jagged_header_only_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE jagged::jagged jagged_warnings)
  jagged_add_test(${name} ${name})
endfunction()

function(jagged_test name)
  jagged_header_only_test(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${jagged_library})
endfunction()

function(jagged_catch_test name)
  jagged_test(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_main)
endfunction()

add_library(cpu_devices OBJECT support/cpu_devices.cpp)
target_link_libraries(cpu_devices PUBLIC ${jagged_library} test_main)

function(cpu_test name)
  jagged_catch_test(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE cpu_devices)
endfunction()

option(JAGGED_TEST_EACH_FILE "Build only a program for each file of Catch2 tests, for tests/one" OFF)
if(JAGGED_TEST_EACH_FILE)
  include(cmake/each_file.cmake)
  return()
endif()

# One body of operation tests serves every back end.
file(GLOB operation_tests CONFIGURE_DEPENDS ops/*.cpp)

include(cmake/suite_units.cmake)

cpu_test(cpu_tests)
add_operation_tests(cpu_tests cpp 2 host/guard_pages.cpp host/overlap.cpp host/planners.cpp host/strategies.cpp host/task_order.cpp
                    host/skeleton.cpp host/views.cpp)
file(GLOB dense_sources CONFIGURE_DEPENDS dense/*.cpp)
cpu_test(dense_tests ${dense_sources})
# One unit, so that attention's kernels are compiled once.
file(GLOB attention_sources CONFIGURE_DEPENDS attention/*.cpp)
list(TRANSFORM attention_sources REPLACE "(.+)" "#include \"\\1\"  // NOLINT\n" OUTPUT_VARIABLE attention_includes)
string(JOIN "" attention_includes ${attention_includes})
file(CONFIGURE OUTPUT suite_attention.cpp CONTENT "${attention_includes}")
cpu_test(attention_tests ${CMAKE_CURRENT_BINARY_DIR}/suite_attention.cpp)
if(JAGGED_TEST_SAMPLED OR CMAKE_CXX_FLAGS MATCHES "sanitize=address")
  set_tests_properties(cpu_tests attention_tests PROPERTIES ENVIRONMENT JAGGED_TEST_PERCENT=25)
endif()
cpu_test(allocation_tests host/allocations.cpp)
# These call nearly everything, so they also stand for a debug build, which meets other warnings.
target_compile_options(allocation_tests PRIVATE -O0)
cpu_test(thread_tests host/threads.cpp)
jagged_use_precompiled(allocation_tests)
jagged_use_precompiled(cpu_devices)

option(JAGGED_TEST_OPTIMIZED "Build the kernels and the suites that call them at -O2, whatever the other flags" OFF)
foreach(suite cpu_tests dense_tests attention_tests thread_tests)
  if(JAGGED_TEST_OPTIMIZED)
    target_compile_options(${suite} PRIVATE -O2)
  else()
    jagged_use_precompiled(${suite})
  endif()
endforeach()
if(JAGGED_TEST_OPTIMIZED)
  target_compile_options(jagged_compiled PRIVATE -O2)
endif()

add_custom_target(api_programs)
file(GLOB programs CONFIGURE_DEPENDS api/*.cpp)
foreach(source IN LISTS programs)
  get_filename_component(name ${source} NAME_WE)
  if(name MATCHES "^(core|reduce)$")
    jagged_header_only_test(api_${name} ${source})
  else()
    jagged_test(api_${name} ${source})
    jagged_use_precompiled(api_${name})
  endif()
  target_compile_options(api_${name} PRIVATE -O0) # they check the interface, so they need only be quick to build
  add_dependencies(api_programs api_${name})
endforeach()
target_link_libraries(api_dense PRIVATE jagged::eigen)
target_link_libraries(api_dense_calls PRIVATE jagged::eigen)

jagged_header_only_test(no_exceptions host/no_exceptions.cpp host/with_exceptions.cpp)
set_source_files_properties(host/no_exceptions.cpp PROPERTIES COMPILE_OPTIONS -fno-exceptions)

add_subdirectory(guest)
jagged_add_test(misuse ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER} -DINCLUDE=${PROJECT_SOURCE_DIR}/include
                -DID=${CMAKE_CXX_COMPILER_ID} -P ${CMAKE_CURRENT_SOURCE_DIR}/misuse/run.cmake)

option(JAGGED_TEST_SIMULATOR "Also run the GPU kernels on the simulator" OFF)
if(JAGGED_TEST_SIMULATOR)
  add_subdirectory(simulator)
endif()
option(JAGGED_TEST_INTEROP "Also test the adapters, which needs all their libraries" OFF)
if(JAGGED_TEST_INTEROP)
  add_subdirectory(interop)
endif()
if(JAGGED_BUILD_CUDA)
  add_subdirectory(gpu)
endif()

jagged_add_test(packaging ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}
                -DCOMPILER=${CMAKE_CXX_COMPILER} -DEIGEN=${Eigen3_DIR}
                -P ${CMAKE_CURRENT_SOURCE_DIR}/packaging/run.cmake)
set_tests_properties(packaging PROPERTIES COST 100) # the longest starts first

# Each header compiles alone. The adapters need their libraries, so tests/interop has those.
file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR}/include CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp)
list(FILTER headers EXCLUDE REGEX interop/)
add_library(each_header OBJECT EXCLUDE_FROM_ALL)
target_link_libraries(each_header PRIVATE jagged::eigen jagged_warnings)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT alone/${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(each_header PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cpp)
endforeach()
