// Read-only views of quantised numbers, whose elements are `scale * code + bias`, worked out in float.
#pragma once

#include <jagged/ops/arguments/detail/quantized.hpp>

namespace jagged {

/// A table `[rows, ...]` for `gather`, `gather_reduce` and `weighted_gather_reduce`, from `quantized` or
/// `quantized_from_rowwise`. It refers to its codes, scales and biases as a view does.
template <int Bits = 8, class Code = std::uint8_t, int Rank = 2, memory Space = memory::host>
class quantized_table {
 public:
  /// The type in which elements are worked out.
  using value_type = float;
  /// The number of axes.
  static constexpr int rank = Rank;
  /// The memory that its data is in.
  static constexpr memory space = Space;

  /// A table of no rows.
  quantized_table() : values_(detail::no_codes(Rank)) {}
  explicit quantized_table(const detail::coded_values& values) : values_(values) {}

  /// In elements, of which a byte has two if `Bits` is 4.
  index_t extent(int axis) const { return values_.codes.shape[axis] * (axis == Rank - 1 ? 8 / Bits : 1); }
  /// The extent of each axis, in elements.
  dims<Rank> shape() const {
    dims<Rank> extents{};
    for (int axis = 0; axis < Rank; ++axis) extents[detail::to_size(axis)] = extent(axis);
    return extents;
  }

 private:
  friend detail::access;

  detail::coded_values values_;
};

/// Keys or values for `attention`, from `quantized`. `Rank` is that of one sequence, `[length, heads, size]`.
template <class Layout, class Code = std::int8_t, int Bits = 8, int Rank = 3>
class quantized_batch {
 public:
  /// The type of its layout.
  using layout_type = Layout;
  /// The axes of one sequence.
  static constexpr int rank = Rank;
  /// The memory that its data is in.
  static constexpr memory space = Layout::space;

  /// No sequences.
  quantized_batch() : values_(detail::no_codes(Rank + detail::traits<Layout>.token_axis())) {}
  quantized_batch(Layout layout, const detail::coded_values& values) : layout_(std::move(layout)), values_(values) {}

  /// Its layout.
  const Layout& layout() const& { return layout_; }
  Layout layout() const&& { return layout_; }
  /// The number of sequences.
  index_t size() const { return layout_.count(); }

 private:
  friend detail::access;

  Layout layout_;
  detail::coded_values values_;
};

namespace detail {

template <int Bits, class Code, int Rank, memory Space>
inline constexpr bool is_quantized<quantized_table<Bits, Code, Rank, Space>> = true;
template <class Layout, class Code, int Bits, int Rank>
inline constexpr bool is_quantized<quantized_batch<Layout, Code, Bits, Rank>> = true;

template <int Bits, class Code, int Rank, memory Space>
inline constexpr code_format code_format_of<quantized_table<Bits, Code, Rank, Space>> = format_for<Bits, Code>;
template <class Layout, class Code, int Bits, int Rank>
inline constexpr code_format code_format_of<quantized_batch<Layout, Code, Bits, Rank>> = format_for<Bits, Code>;

template <class T>
inline constexpr bool is_quantized_table = false;
template <int Bits, class Code, int Rank, memory Space>
inline constexpr bool is_quantized_table<quantized_table<Bits, Code, Rank, Space>> = true;

}  // namespace detail

/// The elements `scale * code + bias`. `codes` are int8 or uint8. It returns a `quantized_table` for an array of them,
/// and a `quantized_batch` for a batch. With `quantized<4>`, each uint8 has two codes, the low half first.
///
/// `scales` and the optional `biases` are float, fp16 or bf16, with any strides. They are shaped like the codes less
/// the last axis, or have a last axis of their own for equal blocks of it.
///
///     codes [[10, 20], [200, 0]], scales [0.5, 2], biases [-1, 3]  ->  [[4, 9], [403, 3]]
template <int Bits = 8, class Codes, class Scales, class... Biases>
[[nodiscard]] auto quantized(Codes&& codes, Scales&& scales, Biases&&... biases) {
  using namespace detail;
  static_assert(sizeof...(Biases) <= 1, "jagged: quantized takes codes, scales and optionally biases");
  const auto describe = [&](const auto& bytes) {
    return describe_codes<Bits>(bytes, lasting_view(std::forward<Scales>(scales)),
                                lasting_view(std::forward<Biases>(biases))...);
  };
  if constexpr (is_batch<bare<Codes>>) {
    using Batch = bare<Codes>;
    using result = quantized_batch<typename Batch::layout_type, typename Batch::fill_type, Bits, Batch::rank>;
    return result(codes.layout(), describe(std::forward<Codes>(codes).values()));
  } else {
    const auto array = lasting_view(std::forward<Codes>(codes));
    using View = decltype(array);  // nvcc 12.4 garbles view_of<Codes> here
    using result = quantized_table<Bits, typename View::value_type, View::rank, View::space>;
    return result(describe(array));
  }
}

/// The table in `bytes`, uint8 `[rows, bytes of a row]`, as PyTorch's `embedding_bag_byte_prepack` (8 bits) or
/// `embedding_bag_4bit_prepack` (4) wrote it: each row's codes, and then its scale and bias, as floats or as fp16.
/// Returns a `quantized_table`.
template <int Bits, class Bytes>
[[nodiscard]] auto quantized_from_rowwise(Bytes&& bytes) {
  const auto rows = detail::lasting_view(std::forward<Bytes>(bytes));
  using View = decltype(rows);
  static_assert(Bits == 8 || Bits == 4, "jagged: codes have 8 or 4 bits");
  static_assert(View::rank == 2 && std::is_same_v<typename View::value_type, std::uint8_t>,
                "jagged: a prepacked table is uint8, [rows, bytes of a row]");
  return quantized_table<Bits, std::uint8_t, 2, View::space>(detail::describe_rowwise(detail::raw(rows), Bits));
}

}  // namespace jagged
