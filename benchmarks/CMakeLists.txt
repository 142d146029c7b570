# The GPU benchmarks need no library, since machines with a GPU are often offline.
if(JAGGED_BUILD_CUDA)
  add_executable(jagged_gpu_benchmarks gpu/main.cu)
  target_link_libraries(jagged_gpu_benchmarks PRIVATE jagged::cuda)
else()
  jagged_dependency(benchmark https://github.com/google/benchmark.git v1.8.3)
  jagged_need_eigen()
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(jagged_benchmarks ${sources})
  target_link_libraries(jagged_benchmarks PRIVATE ${jagged_library} jagged::eigen jagged_warnings benchmark::benchmark)

  add_executable(jagged_scaling scaling/main.cpp)
  target_link_libraries(jagged_scaling PRIVATE ${jagged_library} jagged_warnings)

  add_library(jagged_for_peers MODULE EXCLUDE_FROM_ALL peers/ours.cpp)
  target_link_libraries(jagged_for_peers PRIVATE jagged::jagged jagged_warnings)
  set_target_properties(jagged_for_peers PROPERTIES VISIBILITY_INLINES_HIDDEN ON)
endif()
