file(GLOB examples CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS examples)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${jagged_library} jagged_warnings)
  jagged_use_precompiled(${name})
  jagged_add_test(example_${name} ${name})
endforeach()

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

# It needs a model, so it is only built here. Its own script runs it.
option(JAGGED_TEST_EMBEDDINGS "Also build the embeddings example, which fetches Eigen if that is missing" ${JAGGED_BUILD_TESTS})
if(JAGGED_TEST_EMBEDDINGS)
  jagged_need_eigen()
  add_executable(embeddings_program embeddings/main.cpp)
  target_link_libraries(embeddings_program PRIVATE ${jagged_library} jagged::eigen jagged_warnings)
endif()
