# Builds and runs the user's project in each of the three ways. Needs SOURCE, WORK and COMPILER.
function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(consume how)
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B ${WORK}/${how} -DCMAKE_CXX_COMPILER=${COMPILER} -DHOW=${how} ${ARGN})
  run(${CMAKE_COMMAND} --build ${WORK}/${how})
  run(${WORK}/${how}/consumer)
endfunction()

# The copy has no tests, examples or benchmarks, so a user's build cannot depend on them.
file(REMOVE_RECURSE ${WORK})
file(COPY ${SOURCE}/CMakeLists.txt ${SOURCE}/LICENSE ${SOURCE}/include DESTINATION ${WORK}/source)

run(${CMAKE_COMMAND} -S ${WORK}/source -B ${WORK}/build -DCMAKE_CXX_COMPILER=${COMPILER})
run(${CMAKE_COMMAND} --install ${WORK}/build --prefix ${WORK}/installed)
file(RENAME ${WORK}/installed ${WORK}/moved)
consume(package -DCMAKE_PREFIX_PATH=${WORK}/moved)

consume(subdirectory -DFROM=${WORK}/source)

set(git git -C ${WORK}/source -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false)
run(${git} init --quiet --initial-branch=main)
run(${git} add .)
run(${git} commit --quiet --message=snapshot)
consume(fetch -DFROM=${WORK}/source)
