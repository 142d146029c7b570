# Builds and runs the user's project in each of the three ways. Needs SOURCE, COMPILER and, if it is installed,
# EIGEN: the folder of its package.
function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Sets `ways` to the arguments or, unless JAGGED_TEST_WHOLE is in the environment, to the first of them.
macro(sample first)
  set(ways ${first})
  if(DEFINED ENV{JAGGED_TEST_WHOLE})
    list(APPEND ways ${ARGN})
  else()
    message("skipped without JAGGED_TEST_WHOLE: ${ARGN}")
  endif()
endmacro()

function(consume how)
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B ${WORK}/${how} -DCMAKE_CXX_COMPILER=${COMPILER} -DHOW=${how} ${ARGN})
  run(${CMAKE_COMMAND} --build ${WORK}/${how})
  run(${WORK}/${how}/consumer)
endfunction()

function(refuse component reason)
  execute_process(COMMAND ${CMAKE_COMMAND} ${WORK}/package -DCOMPONENTS=${component} ${ARGN} ERROR_VARIABLE said OUTPUT_QUIET)
  if(NOT said MATCHES "component ${component} ${reason}")
    message(FATAL_ERROR "the component ${component} was not refused clearly: ${said}")
  endif()
endfunction()

set(no_eigen -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON)
if(EIGEN)
  set(eigen -DDENSE=ON -DCOMPONENTS=eigen -DEigen3_DIR=${EIGEN})
else()
  message("skipped: jagged::eigen, since Eigen is not installed")
endif()

# The copy has no tests, examples or benchmarks, so a user's build cannot depend on them. It is outside the checkout.
execute_process(COMMAND mktemp -d OUTPUT_VARIABLE WORK OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(COPY ${SOURCE}/CMakeLists.txt ${SOURCE}/LICENSE ${SOURCE}/include DESTINATION ${WORK}/source)

# Several projects here build jagged::compiled, so it keeps only the source that they call. Other tests link them all.
file(GLOB unused ${WORK}/source/include/jagged/compiled/*.cpp)
list(FILTER unused EXCLUDE REGEX "/indices[.]cpp$")
file(REMOVE ${unused})

run(${CMAKE_COMMAND} -S ${WORK}/source -B ${WORK}/build -DCMAKE_CXX_COMPILER=${COMPILER} ${no_eigen})
run(${CMAKE_COMMAND} --build ${WORK}/build --target package)
file(GLOB archive ${WORK}/build/jagged-*.tar.gz)
file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${WORK}/unpacked)
file(GLOB unpacked ${WORK}/unpacked/*)
file(RENAME ${unpacked} ${WORK}/moved)
consume(package -DCMAKE_PREFIX_PATH=${WORK}/moved -DCOMPILED=ON ${eigen})
refuse(cuda "needs nvcc")
refuse(other "does not exist")
refuse(eigen "needs Eigen" ${no_eigen})

find_program(pkg_config pkg-config)
if(pkg_config)
  set(ENV{PKG_CONFIG_PATH} ${WORK}/moved/share/pkgconfig)
  execute_process(COMMAND ${pkg_config} --cflags "jagged >= 0.1" OUTPUT_VARIABLE flags COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(flags UNIX_COMMAND "${flags}")
  run(${COMPILER} -std=c++17 -fsyntax-only ${flags} ${CMAKE_CURRENT_LIST_DIR}/main.cpp)
else()
  message("skipped: pkg-config is not installed")
endif()

consume(subdirectory -DFROM=${WORK}/source ${eigen})

# vcpkg moves a package's files up by one folder, and corrects the prefix that the exported targets work out.
file(COPY ${WORK}/moved/ DESTINATION ${WORK}/for_package)
file(RENAME ${WORK}/for_package/share/cmake/jagged ${WORK}/for_package/share/jagged)
file(READ ${WORK}/for_package/share/jagged/jaggedTargets.cmake targets)
set(step_up "get_filename_component(_IMPORT_PREFIX \"\${_IMPORT_PREFIX}\" PATH)\n")
string(REPLACE "${step_up}${step_up}${step_up}" "${step_up}${step_up}" targets "${targets}")
file(WRITE ${WORK}/for_package/share/jagged/jaggedTargets.cmake "${targets}")

# A library that links jagged::compiled installs itself in `prefix`, where a program finds it, and jagged too.
function(export_library how prefix)
  set(options -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_PREFIX_PATH=${prefix} ${no_eigen} --no-warn-unused-cli)
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/library -B ${WORK}/library ${options} -DHOW=${how} -DFROM=${WORK}/source)
  run(${CMAKE_COMMAND} --build ${WORK}/library --target library)
  run(${CMAKE_COMMAND} --install ${WORK}/library --prefix ${prefix})
  file(REMOVE_RECURSE ${WORK}/library)
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/library/user -B ${WORK}/user_${how} ${options})
  run(${CMAKE_COMMAND} --build ${WORK}/user_${how})
  run(${WORK}/user_${how}/user)
endfunction()
sample(package subdirectory)
foreach(how IN LISTS ways)
  export_library(${how} ${WORK}/for_${how})
endforeach()

# A project's own Eigen is the one that it gets, even if it comes after jagged.
foreach(how package subdirectory)
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/own_eigen -B ${WORK}/own_${how} -DCMAKE_CXX_COMPILER=${COMPILER}
      -DHOW=${how} -DFROM=${WORK}/source -DCMAKE_PREFIX_PATH=${WORK}/moved)
  run(${CMAKE_COMMAND} --build ${WORK}/own_${how})
endforeach()
run(${CMAKE_COMMAND} --install ${WORK}/own_subdirectory --prefix ${WORK}/parent)
if(NOT EXISTS ${WORK}/parent/share/doc/jagged/LICENSE OR EXISTS ${WORK}/parent/share/doc/own_eigen/LICENSE)
  message(FATAL_ERROR "as a subproject, jagged must install its licence in a folder of its own")
endif()

find_program(nvcc nvcc)
if(nvcc)
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/cuda_only -B ${WORK}/cuda_only -DCMAKE_PREFIX_PATH=${WORK}/moved
      -DCMAKE_CUDA_ARCHITECTURES=80)
else()
  message("skipped: a project with only CUDA, since nvcc is not installed")
endif()

if(EIGEN)
  sample("COMPONENTS=" "COMPONENTS=eigen" "OPTIONAL=eigen" "SOURCE=${WORK}/source")
  foreach(how IN LISTS ways)
    file(REMOVE_RECURSE ${WORK}/names)
    run(${CMAKE_COMMAND} -S ${SOURCE}/tests/api/cmake -B ${WORK}/names -DCMAKE_CXX_COMPILER=${COMPILER}
        -DCMAKE_PREFIX_PATH=${WORK}/moved -DEigen3_DIR=${EIGEN} -D${how})
    run(${CMAKE_COMMAND} --build ${WORK}/names)
    run(${WORK}/names/names)
  endforeach()
endif()

sample("SOURCE=${WORK}/source" "COMPONENTS=compiled" "OPTIONAL=compiled" "COMPONENTS=")
foreach(how IN LISTS ways)
  file(REMOVE_RECURSE ${WORK}/names)
  run(${CMAKE_COMMAND} -S ${SOURCE}/tests/api/cmake_compiled -B ${WORK}/names -DCMAKE_CXX_COMPILER=${COMPILER}
      -DCMAKE_PREFIX_PATH=${WORK}/moved ${no_eigen} --no-warn-unused-cli -D${how})
  if(how MATCHES "^SOURCE|^COMPONENTS=compiled")
    run(${CMAKE_COMMAND} --build ${WORK}/names)
  endif()
endforeach()

set(git git -C ${WORK}/source -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false)
run(${git} init --quiet --initial-branch=main)
run(${git} add .)
run(${git} commit --quiet --message=snapshot)
consume(fetch -DFROM=${WORK}/source ${no_eigen})
file(REMOVE_RECURSE ${WORK})
