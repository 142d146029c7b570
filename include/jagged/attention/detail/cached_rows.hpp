// Keys or values without their types. They carry the kernels that read their elements, so that a call compiles only
// those of its own types.
#pragma once

#include <jagged/attention/detail/head_rows.hpp>
#include <jagged/ops/arguments/quantized.hpp>

namespace jagged::detail {

/// Some heads of a block of rows. Each has its own queries, which follow one another.
struct cache_block {
  const address_t* rows;  // `decoded_keys` of them, of which the last stands in for those past `count`
  index_t offset;         // of the first head
  index_t heads;
  byte_stride head_stride;
  index_t count;
  index_t size;     // a whole number of vectors
  index_t stretch;  // values are added this many at a time
  read_ahead* ahead;
};

struct cached_rows;

/// Stands for codes where an element type is expected.
template <code_format Format>
struct codes_of {};

/// For one element type and one instruction set. Entry i of the arrays serves i + 1 rows of queries.
struct element_kernels {
  static constexpr int most_rows = 4;

  void (*widen)(const cached_rows& side, index_t b, index_t head, index_t key, index_t count, float* to);
  void (*dots[most_rows])(const cache_block& from, const float* queries, index_t pitch, float* scores);
  void (*add[most_rows])(const cache_block& from, const float* weights, float* sums, index_t pitch);
};

/// The scales and biases of codes, as rows of `[heads, blocks]`.
struct code_factors {
  head_rows scales;
  head_rows biases;
};

struct cached_rows : head_rows {
  cached_rows(const operand& batch, real_format format, const element_kernels& its_kernels)
      : head_rows(batch, format), kernels(its_kernels), element(batch.values.element), bytes(size * element) {}

  /// Whether a head's elements or codes follow one another.
  bool adjacent(index_t b) const { return form(b).stride == element || bytes == element; }
  /// What to prefetch for `count` heads.
  row_pieces pieces(index_t b, index_t head, index_t count) const {
    return {head * head_stride(b), adjacent(b) ? bytes : 0, count, head_stride(b)};
  }

  const element_kernels& kernels;
  index_t element;
  index_t bytes;  // of one head
  std::optional<code_factors> factors;
};

template <class T>
inline constexpr bool is_quantized_batch = is_quantized<T> && !is_quantized_table<T>;

/// Keys or values, which may be quantised.
template <class Batch>
struct as_cache {};

template <int Axes, class Batch>
struct tiles_from<Axes, as_cache<Batch>> {
  static constexpr bool fit() {
    if constexpr (is_quantized<Batch>) {
      constexpr bool fits = is_quantized_batch<Batch> && Batch::rank == Axes + 1;
      static_assert(fits, "jagged: quantised keys and values are made from a batch of codes, with rows [heads, size]");
      return fits;
    } else {
      return fits_tiles<Axes, Batch>();
    }
  }
};

/// The elements, or the codes. Freed pages are left for the caller to check.
template <class Batch>
operand cache_input(const cpu& dev, const Batch& batch) {
  if constexpr (is_quantized_batch<Batch>) {
    return {layout_input(dev, batch.layout()), access::values(batch).codes};
  } else {
    return {layout_input(dev, batch.layout()), raw(access::values(batch))};
  }
}

/// The elements of one head.
template <class Batch>
index_t head_size(const Batch& batch) {
  if constexpr (is_quantized_batch<Batch>) {
    const raw_view& codes = access::values(batch).codes;
    return codes.shape[codes.ndim - 1] * codes_in_byte(code_format_of<Batch>);
  } else {
    return access::values(batch).shape().back();
  }
}

}  // namespace jagged::detail

#define JAGGED_DETAIL_KERNELS "jagged/attention/detail/cache_kernels.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

template <class Batch>
cached_rows cached(const cpu& dev, const char* argument, const Batch& batch) {
  const isa set = settings_of(dev).vectors;
  const operand side = cache_input(dev, batch);
  if constexpr (is_quantized_batch<Batch>) {
    const coded_values& values = access::values(batch);
    using stored = codes_of<code_format_of<Batch>>;
    cached_rows rows(side, real_format::absent, JAGGED_DETAIL_DISPATCH(set, kernels_of<stored>()));
    rows.size = head_size(batch);
    rows.factors = {{{side.layout, values.scales}, values.scale_format},
                    {{side.layout, values.biases}, values.bias_format}};
    return rows;
  } else {
    using T = typename Batch::fill_type;
    const real_format format = real_format_of<T>(argument);
    return {side, format,
            format == real_format::half ? JAGGED_DETAIL_DISPATCH(set, kernels_of<as_float16<T, fp16>>())
                                        : JAGGED_DETAIL_DISPATCH(set, kernels_of<as_float16<T, bf16>>())};
  }
}

}  // namespace jagged::detail
