# The GPU benchmarks need no library, since machines with a GPU are often offline.
if(JAGGED_BUILD_CUDA)
  add_executable(jagged_gpu_benchmarks gpu/main.cu)
  target_link_libraries(jagged_gpu_benchmarks PRIVATE jagged::cuda)
  if(TARGET cuda_programs)
    add_dependencies(cuda_programs jagged_gpu_benchmarks)
  endif()
else()
  jagged_dependency(benchmark https://github.com/google/benchmark.git v1.8.3)
  jagged_need_eigen()
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(jagged_benchmarks ${sources})
  target_link_libraries(jagged_benchmarks PRIVATE ${jagged_library} jagged::eigen jagged_warnings benchmark::benchmark)

  add_executable(jagged_scaling scaling/main.cpp)
  target_link_libraries(jagged_scaling PRIVATE ${jagged_library} jagged_warnings)

  # The cells race loops that are built as well as this machine allows.
  add_executable(jagged_computations computations/main.cpp)
  target_link_libraries(jagged_computations PRIVATE jagged::eigen jagged_warnings)
  function(add_part program part source)
    add_library(${program}_${part} OBJECT ${source})
    target_link_libraries(${program}_${part} PRIVATE ${jagged_library} jagged::eigen jagged_warnings)
    target_compile_options(${program}_${part} PRIVATE ${ARGN})
    target_link_libraries(${program} PRIVATE ${program}_${part} ${jagged_library})
  endfunction()
  add_part(jagged_computations native computations/loops.cpp -DLOOPS=native -O3 -march=native)
  add_part(jagged_computations generic computations/loops.cpp -DLOOPS=generic -O3)
  foreach(element float double Eigen::half Eigen::bfloat16 std::int8_t std::int16_t std::int32_t std::int64_t)
    string(MAKE_C_IDENTIFIER ${element} name)
    add_part(jagged_computations ${name} computations/ours.cpp -DELEMENT=${element})
  endforeach()

  add_executable(jagged_moves moves/main.cpp)
  target_link_libraries(jagged_moves PRIVATE jagged_warnings)
  add_part(jagged_moves native moves/loops.cpp -O3 -march=native)

  add_executable(jagged_everyday everyday/main.cpp)
  target_link_libraries(jagged_everyday PRIVATE jagged_warnings)
  add_part(jagged_everyday native everyday/loops.cpp -O3 -march=native)

  add_executable(jagged_small_batches small_batches/main.cpp)
  target_link_libraries(jagged_small_batches PRIVATE jagged::jagged jagged_warnings)

  add_executable(jagged_attention attention/main.cpp)
  target_link_libraries(jagged_attention PRIVATE jagged::eigen jagged_warnings)
  add_part(jagged_attention native attention/loops.cpp -O3 -march=native)
  add_executable(jagged_attention_limits attention/limits.cpp)
  target_link_libraries(jagged_attention_limits PRIVATE jagged_attention_native jagged::eigen jagged_warnings)

  add_executable(jagged_top_p top_p/main.cpp)
  target_link_libraries(jagged_top_p PRIVATE ${jagged_library} jagged_warnings)

  add_executable(jagged_recurrences recurrences/main.cpp)
  target_link_libraries(jagged_recurrences PRIVATE jagged_warnings)
  add_part(jagged_recurrences native recurrences/loops.cpp -O3 -march=native)

  add_executable(jagged_paged paged/main.cpp)
  target_link_libraries(jagged_paged PRIVATE ${jagged_library} jagged_warnings)

  add_library(jagged_for_peers MODULE EXCLUDE_FROM_ALL peers/ours.cpp bags/ours.cpp)
  target_link_libraries(jagged_for_peers PRIVATE ${jagged_library} jagged::eigen jagged_warnings)
  set_target_properties(jagged_for_peers PROPERTIES VISIBILITY_INLINES_HIDDEN ON)
endif()
