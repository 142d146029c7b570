#include <jagged/interop/dlpack.hpp>

#include "../support/harness.hpp"

TEST_CASE("a DLTensor is checked for type, device, offset and strides") {
  const device dev;
  std::vector<float> values = cast<float>(model::iota(8));
  i64 shape[] = {2, 3}, strides[] = {1, 2};
  const DLTensor plain{values.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, nullptr, 8};
  REQUIRE(fetch(dev, jagged::from_dlpack(plain).as<float, 2>()) == model::iota(6, 2));
  const auto changed = [&](const std::function<void(DLTensor&)>& change) {
    DLTensor t = plain;
    change(t);
    return jagged::from_dlpack(t);
  };
  REQUIRE(fetch(dev, changed([&](DLTensor& t) { t.strides = strides; }).as<float, 2>()) == ints{2, 4, 6, 3, 5, 7});
  REQUIRE(changed([](DLTensor& t) { t.ndim = 0, t.shape = nullptr; }).as<float, 0>()() == 2);
  REQUIRE(changed([](DLTensor& t) { t.dtype = {kDLBfloat, 16, 1}; }).type().name == "bfloat16");
  const auto on_gpu = changed([](DLTensor& t) { t.device = {kDLCUDA, 3}; });
  REQUIRE(on_gpu.device() == 3);
  require_error(dev, "on a device, not", [&] { on_gpu.as<float, 2>(); });
  require_error(dev, "float32 of rank 2 on the host, not int32", [&] { jagged::from_dlpack(plain).as<int, 2>(); });
  require_error(dev, "4 lanes", [&] { changed([](DLTensor& t) { t.dtype.lanes = 4; }); });
  require_error(dev, "device type 4", [&] { changed([](DLTensor& t) { t.device.device_type = kDLOpenCL; }); });
  require_error(dev, "aligned", [&] { changed([](DLTensor& t) { t.byte_offset = 2; }).as<float, 2>(); });
  require_error(dev, "data is null", [&] { changed([](DLTensor& t) { t.data = nullptr; }); });
  require_error(dev, "ndim is 9", [&] { changed([](DLTensor& t) { t.ndim = 9; }); });
}

TEST_CASE("the deleter runs exactly once, even if the tensor is refused") {
  const device dev;
  int deleted = 0;
  float value = 1;
  DLManagedTensor managed{{&value, {kDLCPU, 0}, 0, {kDLFloat, 32, 1}, nullptr, nullptr, 0},
                          &deleted,
                          [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  {
    auto first = jagged::adopt_dlpack(&managed);
    const auto second = std::move(first);
    REQUIRE(second.view().data() == &value);
    REQUIRE(deleted == 0);
  }
  REQUIRE(deleted == 1);
  managed.dl_tensor.dtype.bits = 24;
  require_error(dev, "24 bits", [&] { jagged::adopt_dlpack(&managed); });
  REQUIRE(deleted == 2);
}

TEST_CASE("an export owns what is moved in, and says if it is read-only") {
  struct tracked : ints {
    std::shared_ptr<int> alive = std::make_shared<int>();
  };
  const device dev;
  tracked values;
  values.assign({4, 5, 6});
  const std::weak_ptr<int> alive = values.alive;
  const auto fixed = jagged::flip(jagged::view(std::as_const(values).data(), 3), 0);
  require_error(dev, "read-only", [&] { (void)jagged::to_dlpack(fixed); });
  auto versioned = jagged::adopt_dlpack(jagged::to_dlpack<DLManagedTensorVersioned>(fixed));
  REQUIRE(fetch(dev, versioned.view().as<const i64>()) == ints{6, 5, 4});
  REQUIRE(!versioned.view().is_writable());
  auto* const future = jagged::to_dlpack<DLManagedTensorVersioned>(fixed);
  future->version.major = 2;
  require_error(dev, "major version is 2", [&] { jagged::adopt_dlpack(future); });

  DLManagedTensor* const owner = jagged::to_dlpack(std::move(values));
  REQUIRE(owner->dl_tensor.data == &fixed[2]);
  REQUIRE(!alive.expired());
  owner->deleter(owner);
  REQUIRE(alive.expired());
}

TEST_CASE("an empty tensor is exported with null data") {
  float value = 0;
  DLManagedTensor* const empty = jagged::to_dlpack(jagged::view(&value, 3, 0));
  REQUIRE(empty->dl_tensor.data == nullptr);
  const auto back = jagged::adopt_dlpack(empty);
  REQUIRE(back.view().extent(0) == 3);
}
