# The library inside programs with unusual flags, macros and ways of linking.
add_library(guest_plugin MODULE plugin.cpp)
target_link_libraries(guest_plugin PRIVATE jagged::jagged jagged_warnings)
set_target_properties(guest_plugin PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_compile_options(guest_plugin PRIVATE -O0 $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>) # or it is never unloaded

jagged_header_only_test(guest_program program.cpp)
target_link_libraries(guest_program PRIVATE jagged::eigen ${CMAKE_DL_LIBS})
target_compile_definitions(guest_program PRIVATE PLUGIN="$<TARGET_FILE:guest_plugin>")
target_compile_options(guest_program PRIVATE -O0)
set_target_properties(guest_program PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(guest_program guest_plugin)

jagged_header_only_test(guest_fast_math fast_math.cpp)
target_compile_options(guest_fast_math PRIVATE -O2 -ffast-math)

jagged_test(guest_instruction_sets instruction_sets.cpp)
target_compile_options(guest_instruction_sets PRIVATE -O0)

add_custom_target(guests DEPENDS guest_program guest_fast_math guest_instruction_sets)
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  jagged_header_only_test(guest_address_space address_space.cpp)
  add_dependencies(guests guest_address_space)
endif()

# One file takes the kernels from jagged::compiled, and one compiles its own.
if(JAGGED_TEST_COMPILED)
  add_library(guest_own_kernels OBJECT mixed.cpp)
  target_link_libraries(guest_own_kernels PRIVATE jagged::jagged jagged_warnings)
  jagged_test(guest_mixed mixed.cpp $<TARGET_OBJECTS:guest_own_kernels>)
  add_dependencies(guests guest_mixed)
endif()
