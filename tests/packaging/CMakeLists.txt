# A user's project. HOW says where jagged comes from.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

if(HOW STREQUAL "package")
  find_package(jagged 0.1 REQUIRED COMPONENTS ${COMPONENTS})
elseif(HOW STREQUAL "subdirectory")
  add_subdirectory(${FROM} jagged)
else()
  include(FetchContent)
  FetchContent_Declare(jagged GIT_REPOSITORY file://${FROM} GIT_TAG main)
  FetchContent_MakeAvailable(jagged)
endif()
if(TARGET jagged_warnings)
  message(FATAL_ERROR "jagged's development targets leaked into a user's build")
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE jagged::jagged)

if(DENSE)
  target_compile_definitions(consumer PRIVATE DENSE)
  target_link_libraries(consumer PRIVATE jagged::eigen)
endif()
