# A program that knows only the installed library.
cmake_minimum_required(VERSION 3.21)
project(user CXX)
find_package(library REQUIRED)
file(CONFIGURE OUTPUT main.cpp CONTENT "bool library_works();\nint main() { return library_works() ? 0 : 1; }\n")
add_executable(user ${PROJECT_BINARY_DIR}/main.cpp)
target_link_libraries(user PRIVATE library)
