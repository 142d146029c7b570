jagged_dependency(Catch2 https://github.com/catchorg/Catch2.git v3.7.1)

find_package(Eigen3 QUIET CONFIG)
if(NOT Eigen3_FOUND)
  # Only its headers are needed, and its own build would add hundreds of targets.
  FetchContent_Declare(eigen GIT_REPOSITORY https://gitlab.com/libeigen/eigen.git GIT_TAG 3.4.0 GIT_SHALLOW ON SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(eigen)
  add_library(Eigen3::Eigen INTERFACE IMPORTED)
  target_include_directories(Eigen3::Eigen INTERFACE ${eigen_SOURCE_DIR})
endif()

add_library(test_main OBJECT support/main.cpp)
if(TARGET Catch2::Catch2WithMain AND NOT Catch2_VERSION_MAJOR EQUAL 2)
  target_compile_definitions(test_main PUBLIC JAGGED_TEST_CATCH_MAJOR=3)
else()
  target_compile_definitions(test_main PUBLIC JAGGED_TEST_CATCH_MAJOR=2)
endif()
target_compile_definitions(test_main PUBLIC JAGGED_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(test_main PUBLIC jagged::jagged jagged_warnings Catch2::Catch2 Eigen3::Eigen)

function(jagged_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE jagged::jagged jagged_warnings)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

function(jagged_catch_test name)
  jagged_test(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_main)
endfunction()

# One body of operation tests serves every back end.
file(GLOB operation_tests CONFIGURE_DEPENDS ops/*.cpp)

jagged_catch_test(cpu_tests ${operation_tests} host/views.cpp support/cpu_devices.cpp)
jagged_catch_test(allocation_tests host/allocations.cpp support/cpu_devices.cpp)
jagged_catch_test(thread_tests host/threads.cpp support/cpu_devices.cpp)

add_custom_target(api_programs)
file(GLOB programs CONFIGURE_DEPENDS api/*.cpp)
foreach(source IN LISTS programs)
  get_filename_component(name ${source} NAME_WE)
  jagged_test(api_${name} ${source})
  add_dependencies(api_programs api_${name})
endforeach()

jagged_test(no_exceptions host/no_exceptions.cpp host/with_exceptions.cpp)
set_source_files_properties(host/no_exceptions.cpp PROPERTIES COMPILE_OPTIONS -fno-exceptions)

option(JAGGED_TEST_SIMULATOR "Also run the GPU kernels on the simulator" OFF)
if(JAGGED_TEST_SIMULATOR)
  add_subdirectory(simulator)
endif()
if(JAGGED_BUILD_CUDA)
  add_subdirectory(gpu)
endif()

add_test(NAME packaging COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DWORK=${CMAKE_CURRENT_BINARY_DIR}/packaging
                                -DCOMPILER=${CMAKE_CXX_COMPILER} -P ${CMAKE_CURRENT_SOURCE_DIR}/packaging/run.cmake)

# Each header compiles alone.
file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR}/include CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp)
add_library(each_header OBJECT EXCLUDE_FROM_ALL)
target_link_libraries(each_header PRIVATE jagged::jagged jagged_warnings)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT alone/${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(each_header PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cpp)
endforeach()
