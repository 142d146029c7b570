// The operands of attention and the products, without their types. Kernels widen a block of them to floats at a time.
#pragma once

#include <jagged/ops/detail/column_jobs.hpp>
#include <jagged/ops/detail/misuse.hpp>

namespace jagged::detail {

template <class Device>
constexpr bool is_cpu_for_tiles() {
  static_assert(Device::space == memory::host,
                "jagged: attention and its products run only on the CPU; docs/attention.md shows how to feed "
                "FlashAttention");
  return Device::space == memory::host;
}

enum class real_format { single, half, brain };

template <class T>
real_format real_format_of(const char* argument) {
  static_assert(std::is_same_v<T, float> || may_be_float16<T>, "jagged: the elements must be float, fp16 or bf16");
  if (std::is_same_v<T, float>) return real_format::single;
  if (agrees_with<fp16, T>()) return real_format::half;
  if (!agrees_with<bf16, T>()) fail(argument, "has 16-bit elements that are neither fp16 nor bf16");
  return real_format::brain;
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
  head_rows(const cpu& dev, const operand& batch, real_format format)
      : offsets(batch.layout.arrays.offsets),
        heads(batch.row_ndim() == 2 ? batch.row_extent(0) : 1),
        size(batch.row_extent(batch.row_ndim() - 1)),
        format_(format),
        last_axis_(batch.row_ndim() - 1),
        rows_(batch.addresses()) {
    if (!batch.traits().in_pages) return;
    const raw_view& v = batch.values;
    pages_.emplace(batch.layout.sizes, batch.layout.arrays);
    extents_ = address_extents(dev, batch.layout, v.address, v.strides[0], v.strides[1], extent_starts_);
  }

  index_t length(index_t b) const { return offsets[b + 1] - offsets[b]; }
  row_form form(index_t b) const { return {format_, size, rows_.inner_strides_of(b)[last_axis_]}; }
  index_t head_stride(index_t b) const { return last_axis_ > 0 ? rows_.inner_strides_of(b)[0] : 0; }

  /// The addresses of tokens [t, t + count) of sequence b.
  void list(index_t b, index_t t, index_t count, index_t* out) const {
    if (!pages_) return list_groups(b, 1, t, count, out);
    for (index_t e = count > 0 ? pages_->extent_of(b, t) : 0, i = offsets[b] + t; count > 0; ++e) {
      const index_t here = min(extents_.offsets[e + 1] - i, count);
      index_t row = extents_.origin(e) + (i - extents_.offsets[e]) * extents_.token_stride;
      for (const index_t* const end = out + here; out < end; row += extents_.token_stride) *out++ = row;
      i += here;
      count -= here;
    }
  }

  /// Entries [first, first + count) of the list of each token's first `group` heads. Not for pages.
  void list_groups(index_t b, index_t group, index_t first, index_t count, index_t* out) const {
    const index_t stride = rows_.token_stride_of(b);
    const index_t apart = head_stride(b);
    index_t row = rows_.origin(b) + (group == 1 ? first : first / group) * stride;
    for (index_t r = 0, head = group == 1 ? 0 : first % group; r < count; ++r) {
      out[r] = row + head * apart;
      if (++head == group) head = 0, row += stride;
    }
  }

  const index_t* offsets;
  index_t heads;
  index_t size;

 private:
  real_format format_;
  int last_axis_;
  addressing rows_;
  std::optional<page_rows> pages_;
  addressing extents_;
  scratch<> extent_starts_;
};

/// Whether tiles can be made of a batch whose rows should have `Axes` axes. If not, one message says why.
template <int Axes, class Batch>
constexpr bool fits_tiles() {
  if constexpr (!is_batch<Batch>) {
    refuse_as_batch<Batch>();
    return false;
  } else {
    using T = typename Batch::fill_type;
    constexpr bool has_rank = Batch::rank == Axes + 1;
    constexpr bool is_spaced = !batch_traits<Batch>.by_step && !batch_traits<Batch>.picks_rows;
    constexpr bool is_real = std::is_same_v<T, float> || may_be_float16<T>;
    static_assert(has_rank, "jagged: rows are [heads, size] for attention, and [size] for the products");
    static_assert(is_spaced, "jagged: this call does not take a packed batch or a grouping; use to_catted");
    static_assert(is_real, "jagged: the elements must be float, fp16 or bf16");
    return has_rank && is_spaced && is_real;
  }
}

/// The same for the device and all the inputs of a call. It stops at the first that does not fit.
template <int Axes, class Device, class... Batches>
struct takes_tiles : std::bool_constant<is_cpu_for_tiles<Device>()> {};
template <int Axes, class Device, class First, class... Rest>
struct takes_tiles<Axes, Device, First, Rest...>
    : std::conditional_t<fits_tiles<Axes, First>(), takes_tiles<Axes, Device, Rest...>, std::false_type> {};

inline void require_input_apart(const cpu& dev, const operand& from, const operand& to, const char* argument) {
  if (!from.traits().in_pages) return require_batches_apart(dev, from, to, argument);
  if (may_overlap(to, from.values)) fail_on_overlap(argument);
}

/// Runs `work(b, unit, floats of scratch)` for each of the `units(b)` like parts of each sequence. Threads get equal
/// shares of the sequences' `cost(b)`, in multiplications.
template <class Units, class Cost, class Work>
void share_units(const cpu& dev, index_t count, index_t floats, const Units& units, const Cost& cost,
                 const Work& work) {
  const bool shared = settings_of(dev).threads != nullptr;
  const quick_scratch<double> sums(dev, shared ? count + 1 : 1);
  double* const before = sums.data();
  before[0] = 0;
  for (index_t b = 0; shared && b < count; ++b) before[b + 1] = before[b] + cost(b) + 1;
  const double total = before[shared ? count : 0];
  const index_t parts = task_count(dev, static_cast<index_t>(std::min(total / tuning::products_a_byte, 0x1p60)));
  const index_t workers = parts == 1 ? 1 : min(parts, settings_of(dev).threads->concurrency());
  const scratch<float> memory(dev, saturating_product(workers, floats));
  const auto start_of = [&](index_t part) -> boundary {
    if (part == 0 || part == parts) return {part == 0 ? 0 : count, 0};
    const double at = total * static_cast<double>(part) / static_cast<double>(parts);
    const index_t b = partition_point(1, count, [&](index_t s) { return before[s] <= at; }) - 1;
    const double share = (at - before[b]) / (before[b + 1] - before[b]);
    return {b, min(static_cast<index_t>(share * static_cast<double>(units(b))), units(b))};
  };
  std::atomic<index_t> next{0};
  const auto run = [&](index_t worker) {
    for (index_t part = next++; part < parts; part = next++) {
      const boundary end = start_of(part + 1);
      for (boundary at = start_of(part); at.place <= end.place && at.place < count; at = {at.place + 1, 0}) {
        for (const index_t stop = at.place == end.place ? end.slot : units(at.place); at.slot < stop; ++at.slot)
          work(at.place, at.slot, memory.data() + worker * floats);
      }
    }
  };
  workers == 1 ? run(0) : run_shared(*settings_of(dev).threads, workers, run);
}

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
};

}  // namespace jagged::detail

#define JAGGED_DETAIL_KERNELS "jagged/attention/detail/tiles.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
#define JAGGED_DETAIL_KERNELS "jagged/attention/detail/long_sums.inc"
#include <jagged/backend/cpu/simd/each_target.inc>
