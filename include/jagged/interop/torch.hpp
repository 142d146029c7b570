// libtorch's tensors and packed sequences. Values are never copied, and take no part in autograd.
#pragma once

#include <torch/nn/utils/rnn.h>
#include <torch/version.h>

#include <complex>

#include <jagged/interop/exported.hpp>

#include <jagged/core/begin_header.inc>

namespace jagged {
namespace detail {

inline const auto& torch_types() {
  static const type_code<at::ScalarType> table[] = {
    {dtype_of<bool>(), at::kBool},
    {dtype_of<std::uint8_t>(), at::kByte},
    {dtype_of<std::int8_t>(), at::kChar},
    {dtype_of<std::int16_t>(), at::kShort},
    {dtype_of<std::int32_t>(), at::kInt},
    {dtype_of<std::int64_t>(), at::kLong},
    {float16, at::kHalf},
    {bfloat16, at::kBFloat16},
    {dtype_of<float>(), at::kFloat},
    {dtype_of<double>(), at::kDouble},
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 203
    {dtype_of<std::uint16_t>(), at::kUInt16},
    {dtype_of<std::uint32_t>(), at::kUInt32},
    {dtype_of<std::uint64_t>(), at::kUInt64},
#endif
    {dtype_of<std::complex<float>>(), at::kComplexFloat},
    {dtype_of<std::complex<double>>(), at::kComplexDouble}
  };
  return table;
}

}  // namespace detail

/// The view of a strided CPU or CUDA tensor, valid while that keeps its storage: `from_torch(x).as<float, 2>()`.
inline any_view from_torch(const at::Tensor& tensor) {
  using detail::fail;
  if (!tensor.defined()) fail("tensor", "is undefined");
  if (tensor.layout() != at::kStrided || tensor.is_nested()) fail("tensor", "is not a plain strided tensor");
  if (!tensor.is_cpu() && !tensor.is_cuda())
    fail("tensor", ("is on " + tensor.device().str() + ", not the CPU or CUDA").c_str());
  if (tensor.is_neg()) fail("tensor", "is a lazy negation; call resolve_neg first");
  if (tensor.is_conj()) fail("tensor", "is a lazy conjugate; call resolve_conj first");
  for (const auto& entry : detail::torch_types()) {
    if (entry.code != tensor.scalar_type()) continue;
    return {tensor.data_ptr(),
            entry.type,
            tensor.sizes().vec(),
            tensor.strides().vec(),
            tensor.is_cuda() ? memory::device : memory::host,
            tensor.is_cuda() ? tensor.device().index() : 0};
  }
  fail("tensor", ("has the unsupported type " + std::string(c10::toString(tensor.scalar_type()))).c_str());
}

/// A temporary may be all that holds the storage; name it first.
void from_torch(const at::Tensor&&) = delete;

/// A tensor that takes over a buffer or vector that is moved in, and otherwise refers to the array. `device` numbers
/// the GPU of a typed one. PyTorch has no read-only tensors, so do not write to one made of const elements.
template <class Array, detail::when<detail::is_array<Array> || std::is_convertible_v<Array, any_view> ||
                                    std::is_same_v<detail::bare<Array>, any_buffer>> = 0>
at::Tensor to_torch(Array&& array, int device = 0) {
  using namespace detail;
  const any_view given = erased(array);  // refused before anything is moved
  const at::ScalarType type = code_for(torch_types(), given.type(), "PyTorch");
  for (int axis = 0; axis < given.rank(); ++axis) {
    if (given.stride(axis) < 0) fail("strides", {fault_kind::below, axis, given.stride(axis), 0});
  }
  const exported x(std::forward<Array>(array), device);
  const at::Device place = given.space() == memory::host
                               ? at::Device(at::kCPU)
                               : at::Device(at::kCUDA, static_cast<at::DeviceIndex>(x.view.device()));
  // `from_blob` asks CUDA which device a pointer is on, which it cannot say of null.
  if (x.data() == nullptr) return at::empty_strided(x.shape, x.strides, at::dtype(type).device(place));
  return at::from_blob(
      x.data(), x.shape, x.strides, [owner = x.owner](void*) {}, at::dtype(type).device(place));
}

/// The batch over a packed sequence's data, with PyTorch's order of equal lengths.
template <class T, int Rank = 2, class Device>
batch<packed<Device::space>, T, Rank> packed_from_torch(const Device& dev,
                                                        const torch::nn::utils::rnn::PackedSequence& sequence) {
  const auto values = from_torch(sequence.data()).as<T, Rank, Device::space>();
  const auto batch_sizes = from_torch(sequence.batch_sizes()).as<const index_t>();
  if (sequence.sorted_indices().defined()) {
    const at::Tensor order = sequence.sorted_indices().cpu();
    return packed_from_batch_sizes(dev, batch_sizes, from_torch(order).as<const index_t>()).over(values);
  }
  if (!sequence.unsorted_indices().defined()) return packed_from_batch_sizes(dev, batch_sizes).over(values);
  const at::Tensor ranks = sequence.unsorted_indices().cpu();
  const auto order = invert_permutation(cpu{}, from_torch(ranks).as<const index_t>());
  return packed_from_batch_sizes(dev, batch_sizes, order).over(values);
}

/// A temporary may be all that holds the storage; name it first.
template <class T, int Rank = 2, class Device>
void packed_from_torch(const Device&, const torch::nn::utils::rnn::PackedSequence&&) = delete;

/// A `PackedSequence` that refers to a packed batch's values, and has copies of its layout's arrays. PyTorch cannot
/// hold an empty sequence, so that is an error. On a GPU this waits.
template <class Device, class T, int Rank>
torch::nn::utils::rnn::PackedSequence to_torch(const Device& dev,
                                               const batch<packed<Device::space>, T, Rank>& sequences, int device = 0) {
  const auto& layout = sequences.layout();
  auto sizes = to_host(dev, layout.batch_sizes());
  index_t steps = 0;
  index_t total = 0;
  for (; steps < sizes.extent(0) && sizes[steps] > 0; ++steps) total += sizes[steps];
  if (steps == 0 || sizes[0] < layout.count())
    detail::fail("batch", "is empty or has an empty sequence, which PyTorch cannot pack");
  const at::Tensor data = to_torch(slice(sequences.values(), 0, 0, total), device);
  return torch::nn::utils::rnn::PackedSequence(data, to_torch(std::move(sizes)).narrow(0, 0, steps),
                                               to_torch(to_host(dev, layout.sorted_indices())).to(data.device()),
                                               to_torch(to_host(dev, layout.unsorted_indices())).to(data.device()));
}

}  // namespace jagged

#include <jagged/core/end_header.inc>
