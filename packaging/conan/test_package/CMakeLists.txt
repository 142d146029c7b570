# A user's project. It knows nothing of Conan, so tests/platforms builds it through vcpkg too.
cmake_minimum_required(VERSION 3.21)
project(test_package CXX)

find_package(jagged 0.1 CONFIG REQUIRED) # what users of earlier releases ask for
find_package(jagged 0.2 CONFIG REQUIRED COMPONENTS compiled)
get_target_property(kernels jagged_compiled SOURCES)
if(NOT kernels)
  message(FATAL_ERROR "The package lacks the sources of jagged::compiled")
endif()

add_executable(pooling pooling.cpp)
target_link_libraries(pooling PRIVATE jagged::jagged)
