# A project that adds an Eigen of its own after jagged.
cmake_minimum_required(VERSION 3.21)
project(own_eigen CXX)
include(GNUInstallDirs)

if(HOW STREQUAL "package")
  find_package(jagged REQUIRED)
else()
  set(JAGGED_INSTALL ON)
  add_subdirectory(${FROM} jagged)
endif()
add_library(eigen INTERFACE)
add_library(Eigen3::Eigen ALIAS eigen)
target_compile_definitions(eigen INTERFACE OWN_EIGEN=0)

file(CONFIGURE OUTPUT main.cpp CONTENT "int main() { return OWN_EIGEN; }\n")
add_executable(own_eigen ${PROJECT_BINARY_DIR}/main.cpp)
target_link_libraries(own_eigen PRIVATE jagged::eigen)
