# Defines jagged::compiled from the sources beside this file. They are built only if something links it.
if(NOT TARGET jagged_compiled)
  file(GLOB jagged_compiled_sources ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
  add_library(jagged_compiled STATIC EXCLUDE_FROM_ALL ${jagged_compiled_sources})
  target_link_libraries(jagged_compiled PUBLIC jagged::jagged)
  target_compile_definitions(jagged_compiled PUBLIC JAGGED_COMPILED)
  set_target_properties(jagged_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(jagged_compiled PRIVATE -fno-semantic-interposition)
  # Not an alias: install(EXPORT) of a user's library keeps an imported name, which find_package(jagged) defines again.
  add_library(jagged::compiled INTERFACE IMPORTED GLOBAL)
  target_link_libraries(jagged::compiled INTERFACE jagged_compiled)
endif()
