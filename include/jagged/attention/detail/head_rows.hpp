// The operands of attention and the products, without their types. Kernels widen a block of them to floats at a time.
#pragma once

#include <jagged/attention/detail/read_ahead.hpp>
#include <jagged/ops/detail/builds/results.hpp>
#include <jagged/ops/detail/checks/misuse.hpp>
#include <jagged/ops/detail/jobs/columns.hpp>

namespace jagged::detail {

template <class Device>
constexpr bool is_cpu_for_tiles() {
  static_assert(Device::space == memory::host,
                "jagged: attention and its products run only on the CPU; docs/attention.md shows how to feed "
                "FlashAttention");
  return Device::space == memory::host;
}

/// Floats from one widened row to the next, so that each has whole vectors.
constexpr index_t pitch_of(index_t size) { return (size + 15) & -16; }

/// Whether a run of floats ends once `done` of `all` tokens are added.
constexpr bool ends_run(index_t done, index_t all) { return done == all || done % tuning::float_run == 0; }

/// The elements of one head of a row.
struct row_form {
  real_format format;
  index_t size;
  index_t stride;

  index_t element() const { return format == real_format::single ? 4 : 2; }
  bool adjacent() const { return stride == element() || size == 1; }
};

/// A batch of rows that are `[heads, size]` or, as one head, `[size]`.
class head_rows {
 public:
  head_rows(const operand& batch, real_format format)
      : offsets(batch.layout.arrays.offsets),
        heads(batch.row_ndim() == 2 ? batch.row_extent(0) : 1),
        size(batch.row_extent(batch.row_ndim() - 1)),
        format_(format),
        last_axis_(batch.row_ndim() - 1),
        rows_(batch.rows()) {}

  index_t length(index_t b) const { return offsets[b + 1] - offsets[b]; }
  row_form form(index_t b) const { return {format_, size, rows_.inner_strides_of(b)[last_axis_]}; }
  index_t head_stride(index_t b) const { return last_axis_ > 0 ? rows_.inner_strides_of(b)[0] : 0; }

  /// The addresses of tokens [t, t + count) of sequence b.
  void list(index_t b, index_t t, index_t count, index_t* out) const { rows_.cursor(b).list(t, count, out); }

  /// Entries [first, first + count) of the list of each token's first `group` heads.
  void list_groups(index_t b, index_t group, index_t first, index_t count, index_t* out) const {
    if (group == 1) return list(b, first, count, out);
    const row_cursor row = rows_.cursor(b);
    const byte_stride apart = head_stride(b);
    for (index_t r = 0, t = first / group, head = first % group; r < count; ++r) {
      out[r] = row(t) + head * apart;
      if (++head == group) head = 0, ++t;
    }
  }

  const index_t* offsets;
  index_t heads;
  index_t size;

 private:
  real_format format_;
  int last_axis_;
  token_rows rows_;
};

/// Whether tiles can be made of a batch whose rows should have `Axes` axes. If not, one message says why.
template <int Axes, class Batch>
constexpr bool fits_tiles() {
  if constexpr (!is_batch<Batch>) {
    refuse<need::batch, Batch>();
    return false;
  } else {
    using T = typename Batch::fill_type;
    constexpr bool has_rank = Batch::rank == Axes + 1;
    constexpr bool is_real = std::is_same_v<T, float> || may_be_float16<T>;
    static_assert(has_rank, "jagged: rows are [heads, size] for attention, and [size] for the products");
    static_assert(is_real, "jagged: the elements must be float, fp16 or bf16");
    return has_rank && is_real;
  }
}

/// An input that takes more than `fits_tiles` does specialises this.
template <int Axes, class Batch>
struct tiles_from {
  static constexpr bool fit() { return fits_tiles<Axes, Batch>(); }
};

/// The same for the device and all the inputs of a call. It stops at the first that does not fit.
template <int Axes, class Device, class... Batches>
struct takes_tiles : std::bool_constant<is_cpu_for_tiles<Device>()> {};
template <int Axes, class Device, class First, class... Rest>
struct takes_tiles<Axes, Device, First, Rest...>
    : std::conditional_t<tiles_from<Axes, First>::fit(), takes_tiles<Axes, Device, Rest...>, std::false_type> {};

/// `c = a b`, or with `factors`, `c = factors[row] * c + a b`. Strides count floats, and `columns` is rounded up to
/// whole vectors.
struct tile_product {
  float* c;
  index_t c_pitch;
  const float* a;
  index_t a_row;
  index_t a_step;
  const float* b;
  index_t b_pitch;
  index_t rows;
  index_t columns;
  index_t depth;
  const float* factors;
  read_ahead* ahead = nullptr;  // `aheads` of them, for each of which the work is `rows * columns`
  int aheads = 0;
};

}  // namespace jagged::detail

#define JAGGED_DETAIL_KERNELS "jagged/attention/detail/tiles.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/attention/detail/long_sums.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
