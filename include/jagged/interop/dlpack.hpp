// DLPack 0.6 or later, with versioned tensors from 1.0. Nothing is copied, and no stream is waited for.
#pragma once

#include <dlpack/dlpack.h>

#include <complex>

#include <jagged/interop/exported.hpp>

#include <jagged/core/begin_header.inc>

namespace jagged {
namespace detail {

inline const auto& dlpack_types() {
  constexpr std::uint8_t boolean = 6;  // kDLBool, from DLPack 0.8
  static const type_code<std::uint8_t> table[] = {{dtype_of<std::int8_t>(), kDLInt},
                                                  {dtype_of<std::int16_t>(), kDLInt},
                                                  {dtype_of<std::int32_t>(), kDLInt},
                                                  {dtype_of<std::int64_t>(), kDLInt},
                                                  {dtype_of<std::uint8_t>(), kDLUInt},
                                                  {dtype_of<std::uint16_t>(), kDLUInt},
                                                  {dtype_of<std::uint32_t>(), kDLUInt},
                                                  {dtype_of<std::uint64_t>(), kDLUInt},
                                                  {float16, kDLFloat},
                                                  {dtype_of<float>(), kDLFloat},
                                                  {dtype_of<double>(), kDLFloat},
                                                  {bfloat16, kDLBfloat},
                                                  {dtype_of<std::complex<float>>(), kDLComplex},
                                                  {dtype_of<std::complex<double>>(), kDLComplex},
                                                  {dtype_of<bool>(), boolean}};
  return table;
}

inline dtype type_of(const DLDataType& given) {
  for (const auto& entry : dlpack_types()) {
    if (entry.code == given.code && 8 * entry.type.size == given.bits && given.lanes == 1) return entry.type;
  }
  fail("tensor", ("has an unsupported type: code " + std::to_string(given.code) + ", " + std::to_string(given.bits) +
                  " bits, " + std::to_string(given.lanes) + " lanes")
                     .c_str());
}

inline memory space_of(const DLDevice& given) {
  if (given.device_type == kDLCPU || given.device_type == kDLCUDAHost) return memory::host;
  if (given.device_type == kDLCUDA || given.device_type == kDLCUDAManaged) return memory::device;
  fail("tensor", ("is on device type " + std::to_string(given.device_type) + ", not the CPU or CUDA").c_str());
}

template <class Managed, class = void>
inline constexpr bool is_versioned = false;
template <class Managed>
inline constexpr bool is_versioned<Managed, std::void_t<decltype(Managed::version)>> = true;

inline constexpr std::uint64_t dlpack_read_only = 1;

}  // namespace detail

/// The view of a tensor that the caller keeps alive: `from_dlpack(tensor).as<float, 2>()`.
inline any_view from_dlpack(const DLTensor& tensor) {
  using namespace detail;
  require_within("ndim", tensor.ndim, 0, max_ndim);
  if (tensor.ndim > 0 && tensor.shape == nullptr) fail("shape", "is null");
  require_within("byte_offset", static_cast<index_t>(tensor.byte_offset), 0);
  const memory space = space_of(tensor.device);
  char* const data = tensor.data == nullptr ? nullptr : static_cast<char*>(tensor.data) + tensor.byte_offset;
  return {data,
          type_of(tensor.dtype),
          {tensor.shape, tensor.shape + tensor.ndim},
          {tensor.strides, tensor.strides == nullptr ? nullptr : tensor.strides + tensor.ndim},
          space,
          space == memory::host ? 0 : tensor.device.device_id};
}

/// Takes over a `DLManagedTensor` or `DLManagedTensorVersioned`. Its deleter is called once: when the
/// result goes, or at once if the tensor is refused.
template <class Managed>
any_buffer adopt_dlpack(Managed* tensor) {
  using namespace detail;
  if (tensor == nullptr) fail("tensor", "is null");
  const auto release = [](const allocation::record& r) noexcept {
    auto* const held = static_cast<Managed*>(r.owner);
    if (held->deleter != nullptr) held->deleter(held);
  };
  allocation owner({nullptr, 0, release, tensor});
  bool writable = true;
  if constexpr (is_versioned<Managed>) {
    require_within("DLPack's major version", tensor->version.major, 1, 1);
    writable = (tensor->flags & dlpack_read_only) == 0;
  }
  const any_view v = from_dlpack(tensor->dl_tensor);
  return {std::move(owner), {raw_of(v), v.type(), v.space(), v.device(), writable}};
}

/// A tensor whose deleter the receiver must call. It takes over a buffer or vector that is moved in, and otherwise
/// refers to the array. `device` numbers the GPU of a typed one. Only a versioned tensor can be read-only.
template <class Managed = DLManagedTensor, class Array>
[[nodiscard]] Managed* to_dlpack(Array&& array, int device = 0) {
  using namespace detail;
  struct context {
    exported array;
    Managed managed;
  };
  const any_view given = erased(array);  // refused before anything is moved
  const std::uint8_t code = code_for(dlpack_types(), given.type(), "DLPack");
  if (!is_versioned<Managed> && !given.is_writable()) {
    fail("array", "is read-only, which only a DLManagedTensorVersioned can say");
  }
  auto* const held = new context{{std::forward<Array>(array), device}, {}};
  exported& x = held->array;
  Managed& m = held->managed;
  m.dl_tensor = {
      given.size() == 0 ? nullptr : x.data(),  // as DLPack asks
      {given.space() == memory::host ? kDLCPU : kDLCUDA, given.space() == memory::host ? 0 : x.view.device()},
      given.rank(),
      {code, static_cast<std::uint8_t>(8 * given.type().size), 1},
      x.shape.data(),
      x.strides.data(),
      0};
  m.manager_ctx = held;
  m.deleter = [](Managed* self) { delete static_cast<context*>(self->manager_ctx); };
  if constexpr (is_versioned<Managed>) {
    m.version = {1, 0};
    m.flags = given.is_writable() ? 0 : dlpack_read_only;
  }
  return &m;
}

}  // namespace jagged

#include <jagged/core/end_header.inc>
