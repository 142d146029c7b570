# Everything here builds without a device, and what needs one reports "skipped".
add_library(cuda_suite OBJECT)
target_compile_definitions(cuda_suite PUBLIC JAGGED_TEST_CUDA)
target_link_libraries(cuda_suite PUBLIC jagged::cuda test_main)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
set(JAGGED_TEST_CUDA_UNITS ${cores} CACHE STRING "The translation units of the CUDA suite")
add_operation_tests(cuda_suite cu ${JAGGED_TEST_CUDA_UNITS} feeding.cpp graphs.cpp streams.cpp)

jagged_catch_test(cuda_tests cuda_devices.cu)
target_link_libraries(cuda_tests PRIVATE cuda_suite)

foreach(program first runtime_rules)
  jagged_test(cuda_${program} ${program}.cu)
  target_link_libraries(cuda_${program} PRIVATE jagged::cuda)
endforeach()

jagged_test(api_cuda ../api/cuda.cu)
target_link_libraries(api_cuda PRIVATE jagged::cuda)
jagged_test(api_cuda_calls ../api/cuda_calls.cu)
target_link_libraries(api_cuda_calls PRIVATE jagged::cuda)

jagged_test(torch_flags torch_flags.cu)
target_link_libraries(torch_flags PRIVATE jagged::cuda)
target_compile_definitions(torch_flags PRIVATE __CUDA_NO_HALF_OPERATORS__ __CUDA_NO_HALF_CONVERSIONS__
                                               __CUDA_NO_BFLOAT16_CONVERSIONS__ __CUDA_NO_HALF2_OPERATORS__)

jagged_test(serving_cuda ${PROJECT_SOURCE_DIR}/docs/examples/jobs/serving.cu)
target_link_libraries(serving_cuda PRIVATE jagged::cuda)

foreach(language cpp cu)
  add_library(link_${language} OBJECT link_order.${language})
  target_link_libraries(link_${language} PRIVATE jagged::cuda jagged_warnings)
endforeach()
jagged_test(link_cpp_first $<TARGET_OBJECTS:link_cpp> $<TARGET_OBJECTS:link_cu>)
jagged_test(link_cu_first $<TARGET_OBJECTS:link_cu> $<TARGET_OBJECTS:link_cpp>)
set_target_properties(link_cpp_first link_cu_first PROPERTIES LINKER_LANGUAGE CUDA)

add_custom_target(cuda_programs DEPENDS cuda_tests cuda_first cuda_runtime_rules api_cuda api_cuda_calls torch_flags
                                        serving_cuda link_cpp_first link_cu_first)
