jagged_dependency(benchmark https://github.com/google/benchmark.git v1.8.3)

add_executable(jagged_benchmarks main.cpp indices.cpp copies.cpp)
target_link_libraries(jagged_benchmarks PRIVATE jagged::jagged jagged_warnings benchmark::benchmark)

set(JAGGED_WORKLOADS "" CACHE PATH "A folder of workload files; if empty, seeded look-alikes are used")
add_custom_target(run_benchmarks COMMAND jagged_benchmarks ${JAGGED_WORKLOADS} USES_TERMINAL)
