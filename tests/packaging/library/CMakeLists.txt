# A user's library that links jagged::compiled and installs itself as a package. HOW says where jagged comes from.
cmake_minimum_required(VERSION 3.21)
project(library CXX)

if(HOW STREQUAL "package")
  find_package(jagged REQUIRED COMPONENTS compiled)
else()
  set(JAGGED_INSTALL ON)
  add_subdirectory(${FROM} jagged)
endif()

add_library(library STATIC library.cpp)
target_link_libraries(library PRIVATE jagged::compiled)
set_target_properties(library PROPERTIES OPTIMIZE_DEPENDENCIES ON) # only its user builds the kernels

file(CONFIGURE OUTPUT libraryConfig.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(jagged)
include("${CMAKE_CURRENT_LIST_DIR}/libraryTargets.cmake")
]])
install(TARGETS library EXPORT library)
install(EXPORT library FILE libraryTargets.cmake DESTINATION lib/cmake/library)
install(FILES ${PROJECT_BINARY_DIR}/libraryConfig.cmake DESTINATION lib/cmake/library)
