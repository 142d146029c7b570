jagged_dependency(benchmark https://github.com/google/benchmark.git v1.8.3)

add_executable(jagged_benchmarks main.cpp indices.cpp copies.cpp)
target_link_libraries(jagged_benchmarks PRIVATE jagged::jagged jagged_warnings benchmark::benchmark)
