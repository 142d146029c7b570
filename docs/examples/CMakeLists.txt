file(GLOB examples CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS examples)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${jagged_library} jagged_warnings)
  jagged_use_precompiled(${name})
  jagged_add_test(example_${name} ${name})
endforeach()

function(jagged_test_page name page)
  jagged_add_test(example_${name}_page ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${name}> -DPAGE=${PROJECT_SOURCE_DIR}/${page}
                  "-DEMULATOR=$<JOIN:$<TARGET_PROPERTY:${name},CROSSCOMPILING_EMULATOR>, >" -P ${CMAKE_CURRENT_SOURCE_DIR}/shows.cmake)
endfunction()
jagged_test_page(first README.md)
jagged_test_page(tutorial docs/tutorial.md)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  add_executable(exchange mpi/exchange.cpp)
  target_link_libraries(exchange PRIVATE ${jagged_library} jagged_warnings MPI::MPI_CXX)
  jagged_add_test(example_exchange ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:exchange>)
  # Open MPI: stay on this machine, whatever its cores and whoever runs the test.
  set(open_mpi OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_oob_tcp_if_include=lo
               OMPI_MCA_plm=isolated OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_ALLOW_RUN_AS_ROOT=1
               OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
  set_tests_properties(example_exchange PROPERTIES ENVIRONMENT "${open_mpi}")
else()
  jagged_add_test(example_exchange ${CMAKE_COMMAND} -E echo "skipped: MPI is not installed")
  set_tests_properties(example_exchange PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()

if(JAGGED_BUILD_TESTS)
  jagged_need_eigen()
  add_executable(generate_check generate/check.cpp)
  target_link_libraries(generate_check PRIVATE ${jagged_library} jagged::eigen jagged_warnings)
  jagged_add_test(example_generate generate_check)
endif()

# They need models, so they are only built here. Their own scripts run them.
option(JAGGED_TEST_MODELS "Also build the examples of real models, which fetch Eigen if that is missing" ${JAGGED_BUILD_TESTS})
if(JAGGED_TEST_MODELS)
  jagged_need_eigen()
  foreach(name embeddings generate mamba)
    add_executable(${name}_program ${name}/main.cpp)
    target_link_libraries(${name}_program PRIVATE ${jagged_library} jagged::eigen jagged_warnings)
  endforeach()
  jagged_add_test(example_mamba mamba_program)
endif()
