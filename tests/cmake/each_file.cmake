# A program for each file of Catch2 tests, such as ops_copy for ops/copy.cpp. They share one precompiled header.
target_precompile_headers(cpu_devices PRIVATE support/harness.hpp)

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ops/*.cpp host/*.cpp attention/*.cpp dense/*.cpp)
list(FILTER sources EXCLUDE REGEX "_exceptions[.]cpp$") # these two make one program, without Catch2
foreach(source IN LISTS sources)
  string(REGEX REPLACE "(.*)/(.*)[.]cpp" "\\1_\\2" name ${source})
  cpu_test(${name} ${source})
  target_precompile_headers(${name} REUSE_FROM cpu_devices)
endforeach()
