# The CMake names of version 0.2. With SOURCE, jagged is a subdirectory; otherwise it is a package.
cmake_minimum_required(VERSION 3.21)
project(compiled_names CXX)

if(SOURCE)
  add_subdirectory(${SOURCE} jagged)
else()
  find_package(jagged 0.2 REQUIRED COMPONENTS ${COMPONENTS} OPTIONAL_COMPONENTS ${OPTIONAL})
  if(NOT jagged_compiled_FOUND OR jagged_VERSION VERSION_LESS 0.2)
    message(FATAL_ERROR "the package's variables are wrong")
  endif()
endif()

# Users give the library flags of its own by this name, and pay for it only if they link it.
target_compile_options(jagged_compiled PRIVATE -O0)
get_target_property(type jagged_compiled TYPE)
get_target_property(on_demand jagged_compiled EXCLUDE_FROM_ALL)
get_target_property(relocatable jagged_compiled POSITION_INDEPENDENT_CODE)
if(NOT type STREQUAL STATIC_LIBRARY OR NOT on_demand OR NOT relocatable)
  message(FATAL_ERROR "jagged_compiled must be a static library for any binary, built on demand")
endif()

# Projects with another build system compile these.
get_target_property(sources jagged_compiled SOURCES)
list(FILTER sources EXCLUDE REGEX "include/jagged/compiled/[^/]+[.]cpp$")
if(sources)
  message(FATAL_ERROR "these are not among include/jagged/compiled/*.cpp: ${sources}")
endif()

# Only compiled, to save time: the programs of the folder above link the library.
add_library(names OBJECT names.cpp)
target_link_libraries(names PRIVATE jagged::compiled)
set_target_properties(names PROPERTIES OPTIMIZE_DEPENDENCIES ON)
