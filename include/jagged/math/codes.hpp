// Quantised rows as the back ends see them. An element is `scale * code + bias`, worked out in float.
#pragma once

#include <jagged/layout/jobs.hpp>
#include <jagged/math/column_ops.hpp>

namespace jagged::detail {

/// How a number is stored, where that is known only at run time. An `absent` one is 0.
enum class real_format { single, half, brain, absent };

/// `uint4` has two codes in a byte, the low half first.
enum class code_format { int8, uint8, uint4 };

JAGGED_HOST_DEVICE constexpr index_t codes_in_byte(code_format format) { return format == code_format::uint4 ? 2 : 1; }

/// The number at any alignment, for one thread. The CPU's vectors have their own conversions.
JAGGED_HOST_DEVICE inline float load_real(real_format format, address_t address) {
  if (format == real_format::absent) return 0;
  if (format == real_format::single && address % 4 == 0) return *pointer_to<const float>(address);
  const auto* const bytes = pointer_to<const unsigned char>(address);
  const auto two_bytes = [bytes](int i) { return std::uint32_t{bytes[i]} | std::uint32_t{bytes[i + 1]} << 8; };
  std::uint32_t bits = format == real_format::single ? two_bytes(0) | two_bytes(2) << 16 : two_bytes(0) << 16;
  if (format == real_format::half) {
    const std::uint32_t size = bits >> 16 & 0x7FFF;
    if (size < 0x400) return static_cast<float>(size) * (bits >> 31 != 0 ? -0x1p-24F : 0x1p-24F);
    bits = (bits & 0x80000000) | ((size << 13) + ((size >= 0x7C00 ? 224U : 112U) << 23));
  }
  float value = 0;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

/// Code i from `address`.
template <code_format Format>
JAGGED_HOST_DEVICE int load_code(address_t address, index_t i) {
  if constexpr (Format == code_format::uint4) {
    return pointer_to<const std::uint8_t>(address)[i >> 1] >> (i & 1) * 4 & 15;
  } else {
    return pointer_to<const std::conditional_t<Format == code_format::int8, std::int8_t, std::uint8_t>>(address)[i];
  }
}

/// The codes, scales or biases of a table.
struct coded_part {
  address_t address;
  byte_stride row_stride;
  byte_stride block_stride;
  byte_stride inner[max_ndim];  // along the axes of the row's pieces
  real_format format;

  /// Where a block of one piece of row 0 has it.
  JAGGED_HOST_DEVICE address_t origin(const row_shape& row, index_t piece, index_t block = 0) const {
    return address + row.offset(inner, piece) + block * block_stride;
  }
};

/// Each piece of a row has `blocks` blocks of `block_columns` adjacent codes, which share a scale and a bias.
///
///   ggml's q8_0, [rows, 4, 32]: one piece of 4 blocks, whose codes and scales both have a block stride of 34.
struct coded_table {
  coded_part codes;
  coded_part scales;
  coded_part biases;
  index_t blocks;
  index_t block_columns;
};

/// A reduction of floats that come from a table of codes. Its job's x gives row numbers, not addresses.
template <class ColumnOp, code_format Format>
struct decoding : ColumnOp {
  static constexpr code_format format = Format;

  coded_table table;
};

template <class ColumnOp>
inline constexpr bool decodes = false;
template <class ColumnOp, code_format Format>
inline constexpr bool decodes<decoding<ColumnOp, Format>> = true;

/// How much of a table an element of x takes.
template <class ColumnOp>
inline constexpr index_t element_bits = 8 * size_of<typename ColumnOp::x>;
template <class ColumnOp, code_format Format>
inline constexpr index_t element_bits<decoding<ColumnOp, Format>> = 8 / codes_in_byte(Format);

/// The load of one thread, which reads adjacent columns of one block in row after row.
template <code_format Format>
class column_decoder {
 public:
  JAGGED_HOST_DEVICE column_decoder(const coded_table& table, const row_shape& row, index_t piece, index_t column)
      : table_(table) {
    const index_t block = table.blocks == 1 ? 0 : whole_pages(column, table.block_columns);
    first_ = column - block * table.block_columns;
    codes_ = table.codes.origin(row, piece, block);
    scales_ = table.scales.origin(row, piece, block);
    biases_ = table.biases.origin(row, piece, block);
  }

  template <int Width>
  JAGGED_HOST_DEVICE void load(index_t row, float* out) const {
    const float scale = load_real(table_.scales.format, scales_ + row * table_.scales.row_stride);
    const float bias = load_real(table_.biases.format, biases_ + row * table_.biases.row_stride);
    const address_t codes = codes_ + row * table_.codes.row_stride;
    if constexpr (Width == 4) {
      const std::uint32_t word = four_codes(codes + (first_ >> (codes_in_byte(Format) - 1)));
      for (int v = 0; v < Width; ++v) out[v] = scale * static_cast<float>(code_in(word, v)) + bias;
    } else {
      for (int v = 0; v < Width; ++v) out[v] = scale * static_cast<float>(load_code<Format>(codes, first_ + v)) + bias;
    }
  }

 private:
  /// By one access where they are aligned, so that a warp asks for each sector of a row once.
  JAGGED_HOST_DEVICE static std::uint32_t four_codes(address_t address) {
    using word = std::conditional_t<Format == code_format::uint4, std::uint16_t, std::uint32_t>;
    if (address % size_of<word> == 0) return *pointer_to<const word>(address);
    std::uint32_t bits = 0;
    for (int i = 0; i < size_of<word>; ++i) bits |= std::uint32_t{pointer_to<const std::uint8_t>(address)[i]} << 8 * i;
    return bits;
  }
  JAGGED_HOST_DEVICE static int code_in(std::uint32_t word, int i) {
    if (Format == code_format::uint4) return static_cast<int>(word >> 4 * i & 15);
    const int byte = static_cast<int>(word >> 8 * i & 255);
    return Format == code_format::int8 ? (byte ^ 128) - 128 : byte;
  }

  const coded_table& table_;
  index_t first_;
  address_t codes_;
  address_t scales_;
  address_t biases_;
};

}  // namespace jagged::detail
