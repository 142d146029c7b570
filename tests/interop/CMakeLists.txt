# Each adapter is tested against the real library, so all of them are required here. See `.ci/run interop`.
find_package(OpenMP REQUIRED)
find_package(TBB REQUIRED)
find_package(dlpack REQUIRED)
find_package(mdspan REQUIRED)
find_package(Arrow REQUIRED)
find_package(Torch REQUIRED)

jagged_catch_test(interop_light eigen.cpp executors.cpp dlpack.cpp mdspan.cpp ../support/cpu_devices.cpp)
target_link_libraries(interop_light PRIVATE OpenMP::OpenMP_CXX TBB::tbb dlpack::dlpack std::mdspan)

jagged_catch_test(interop_arrow arrow.cpp ../support/cpu_devices.cpp)
target_link_libraries(interop_arrow PRIVATE Arrow::arrow_shared)
target_compile_features(interop_arrow PRIVATE cxx_std_20) # for Arrow's own headers
target_link_directories(interop_arrow PRIVATE ${Arrow_DIR}/../..) # for the C++ library that it was built with

# This takes the system's DLPack: beside the newer one are glog headers that do not match libtorch.
jagged_catch_test(interop_torch torch.cpp ../support/cpu_devices.cpp)
target_link_libraries(interop_torch PRIVATE torch)

jagged_test(interop_api_light ../api/adapters/light.cpp)
target_link_libraries(interop_api_light PRIVATE jagged::eigen OpenMP::OpenMP_CXX TBB::tbb dlpack::dlpack std::mdspan)
jagged_test(interop_api_arrow ../api/adapters/arrow_calls.cpp)
target_include_directories(interop_api_arrow SYSTEM PRIVATE ${Arrow_DIR}/../../../include) # only for its C header
jagged_test(interop_api_torch ../api/adapters/torch.cpp)
target_link_libraries(interop_api_torch PRIVATE torch)

add_custom_target(interop_tests DEPENDS interop_light interop_arrow interop_torch interop_api_light interop_api_arrow
                                        interop_api_torch)
