// What a layout holds: its sizes, and its arrays in one block that copies of the layout share.
#pragma once

#include <atomic>
#include <chrono>

#include <jagged/core/overlap.hpp>
#include <jagged/core/reference_count.hpp>
#include <jagged/layout/jobs.hpp>
#include <jagged/layout/traits.hpp>

namespace jagged {

/// Which end of a padded row the tokens touch.
enum class align {
  front,  ///< the padding follows the tokens
  back,   ///< the padding comes first
};

/// Which end of a sequence loses the tokens that do not fit.
enum class truncation {
  never,  ///< tokens that do not fit are an error
  front,  ///< the first tokens are lost
  back,   ///< the last tokens are lost
};

/// The order of results that there is one of for each sequence.
enum class order {
  caller,  ///< as the sequences were given
  sorted,  ///< by falling length
};

namespace detail {

/// Equal non-zero stamps prove equal lengths. The counter's address tells apart its copies in shared libraries.
/// It starts at the clock's nanoseconds, which it cannot outrun, so a library that is loaded again repeats no stamp.
struct stamp {
  const void* counter = nullptr;
  std::uint64_t serial = 0;

  static stamp fresh() {
    static std::atomic<std::uint64_t> next{static_cast<std::uint64_t>(
        std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count())};
    // An atomic addition for each stamp would be a quarter of a small layout's time.
    constexpr std::uint64_t reserved = 64;
    static thread_local std::uint64_t own = 0, left = 0;
    if (left == 0) own = next.fetch_add(left = reserved, std::memory_order_relaxed);
    return {&next, own + --left};
  }
  bool proves_equal(const stamp& other) const {
    return counter != nullptr && counter == other.counter && serial == other.serial;
  }
};

struct layout_sizes {
  layout_kind kind = layout_kind::catted;
  index_t count = 0;
  index_t total = 0;
  index_t max_length = 0;
  bool exact_total = true;  // else `total` is a capacity
  index_t first_row = 0;    // no token lies below this row,
  index_t rows = 0;         // or at or above this one
  index_t width = 0;        // or the size of a page
  align alignment = align::front;
  truncation cut = truncation::never;
  bool has_starts = false;  // else the running lengths serve
  bool disjoint = true;     // else spans or listed views may overlap
  bool has_keys = false;
  bool has_freed = false;  // some pages may be `none`
  int own_ndim = 0;        // strides kept for each view of a list
  index_t own_bits = 0;
  index_t entries = 0;  // in the index of steps, picks or pages, or a bound on that
  index_t bins = 0;
  stamp lengths{};

  layout_sizes() {}  // NOLINT(modernize-use-equals-default): as for `token_rows`
  constexpr layout_sizes(layout_kind given) : kind(given) {}

  const layout_traits& traits() const { return traits_of(kind); }
  bool has_padding() const { return traits().has_padding; }
  index_t slots() const { return has_padding() ? rows : total; }
};

/// Pointers into a layout's block. They are null where the kind has no such array.
struct layout_arrays {
  index_t* offsets = nullptr;
  index_t* starts = nullptr;  // each sequence's first row. Packed: that is its rank; list: its address
  index_t* index = nullptr;   // see rows.hpp
  index_t* firsts = nullptr;
  index_t* sorted = nullptr;  // packed: the sequences by rank; list: the views by rising address
  index_t* sorted_offsets = nullptr;
  index_t* batch_sizes = nullptr;
  index_t* own_strides = nullptr;
  index_t* lowest = nullptr;       // list, by rising address: each view's lowest byte,
  index_t* highest = nullptr;      // and the highest end of it and those before it
  index_t* keys = nullptr;         // grouped on the host: each row's group
  index_t* gap_offsets = nullptr;  // the running lengths of a binned layout's padding,
  index_t* gap_starts = nullptr;   // and the row at which each bin's starts
  fault* build_fault = nullptr;    // built on a GPU: the fault, if any, that left the arrays unwritten

  JAGGED_HOST_DEVICE layout_arrays() {}  // NOLINT(modernize-use-equals-default): as for `token_rows`
  /// Those of an empty batch.
  constexpr explicit layout_arrays(index_t* zero)
      : offsets(zero),
        starts(zero),
        index(zero),
        firsts(zero),
        sorted(zero),
        sorted_offsets(zero),
        batch_sizes(zero),
        gap_offsets(zero),
        gap_starts(zero) {}
};

/// Places the arrays that only some kinds have, from `bytes` past `address`. Returns where they end.
JAGGED_DETAIL_INLINE index_t arrange_rest(const layout_sizes& sizes, address_t address, index_t bytes,
                                          layout_arrays& arrays) {
  const auto take = [&](index_t words) {
    return pointer_to<index_t>(address + std::exchange(bytes, bytes + words * size_of<index_t>));
  };
  const layout_traits& traits = sizes.traits();
  if (traits.ranked) {
    arrays.index = take(sizes.max_length + 1);
    arrays.sorted = take(sizes.count);
    arrays.sorted_offsets = take(sizes.count + 1);
    arrays.batch_sizes = take(sizes.max_length);
  } else if (!traits.strided()) {
    arrays.index = take(sizes.entries);
    arrays.firsts = traits.rows == row_kind::picks ? arrays.offsets : take(sizes.count + 1);
    if (sizes.has_keys) arrays.keys = take(sizes.rows);
  } else if (traits.own_views) {
    arrays.sorted = take(sizes.count);
    arrays.lowest = take(sizes.count);
    arrays.highest = take(sizes.count);
    if (sizes.own_ndim > 0) arrays.own_strides = take(sizes.count * sizes.own_ndim);
  } else {
    arrays.gap_offsets = take(sizes.bins + 1);
    arrays.gap_starts = take(sizes.bins);
  }
  return bytes;
}

/// Lays the arrays out from `address`, and returns their size in bytes. Those that the kind has not must be null.
JAGGED_DETAIL_INLINE index_t arrange(const layout_sizes& sizes, address_t address, layout_arrays& arrays) {
  const index_t each = (sizes.count + 1) * size_of<index_t>;
  const index_t bytes = sizes.has_starts ? 2 * each : each;
  arrays.offsets = pointer_to<index_t>(address);
  arrays.starts = pointer_to<index_t>(address + bytes - each);
  const layout_traits& traits = sizes.traits();
  const bool plain = traits.strided() && !traits.own_views && traits.has_padding == traits.cells;
  return plain ? bytes : arrange_rest(sizes, address, bytes, arrays);
}

struct layout_state {
  layout_sizes sizes;
  layout_arrays arrays;   // in the layout's own memory space
  layout_arrays on_host;  // null if the layout was built from device data

  bool known_on_host() const { return on_host.offsets != nullptr; }
};

/// Shared ownership of a layout's state. A default one is the empty batch, and owns nothing.
class layout_handle {
 public:
  struct block : layout_state {
    reference_count references;
    allocation self;
    allocation host_memory;
    allocation device_memory;
  };

  layout_handle() = default;
  explicit layout_handle(allocator* source) {
    allocation self = allocate_host(size_of<block>, source);
    block_ = new (self.data()) block;
    block_->self = std::move(self);
  }
  layout_handle(const layout_handle& other) noexcept : block_(other.block_) {
    if (block_ != nullptr) block_->references.add();
  }
  layout_handle(layout_handle&& other) noexcept
      : block_(std::exchange(other.block_, nullptr)), spare_(std::exchange(other.spare_, nullptr)) {}
  layout_handle& operator=(layout_handle other) noexcept {
    std::swap(block_, other.block_);
    std::swap(spare_, other.spare_);
    return *this;
  }
  JAGGED_DETAIL_INLINE ~layout_handle() {
    release(block_);
    release(spare_);
  }

  /// A layout that is rebuilt from itself alternates between two blocks. This gives up the one that is not in use.
  layout_handle take_spare() {
    layout_handle taken;
    taken.block_ = std::exchange(spare_, nullptr);
    return taken;
  }
  /// Becomes `next`, and keeps the present block as the spare.
  void alternate(layout_handle next) {
    next.spare_ = std::exchange(block_, nullptr);
    *this = std::move(next);
  }

  const layout_state& state(layout_kind kind) const { return block_ != nullptr ? *block_ : empty(kind); }

  static const layout_state& empty(layout_kind kind) {
    static index_t zero = 0;
    static constexpr layout_arrays a(&zero);
    static constexpr layout_state states[] = {
        {{layout_kind::catted}, a, a},       {{layout_kind::packed}, a, a}, {{layout_kind::padded}, a, a},
        {{layout_kind::spans}, a, a},        {{layout_kind::list}, a, a},   {{layout_kind::grouped}, a, a},
        {{layout_kind::packed_spans}, a, a}, {{layout_kind::binned}, a, a}, {{layout_kind::paged}, a, a}};
    return states[static_cast<int>(kind)];
  }

  /// The block, if nobody else can see it being rewritten.
  block* exclusive() const { return block_ != nullptr && block_->references.is_one() ? block_ : nullptr; }

  bool holds(const void* pointer) const {
    const auto in = [pointer](const allocation& memory) {
      return !outside(address_of(pointer) - address_of(memory.data()), memory.bytes());
    };
    return block_ != nullptr && (in(block_->host_memory) || in(block_->device_memory));
  }

 private:
  JAGGED_DETAIL_INLINE static void release(block* held) noexcept {
    if (held != nullptr && held->references.drop()) destroy(held);
  }
  JAGGED_DETAIL_NOINLINE static void destroy(block* dead) noexcept {
    const allocation self = std::move(dead->self);
    dead->~block();
  }

  block* block_ = nullptr;
  block* spare_ = nullptr;  // copies do not share it
};

[[noreturn]] JAGGED_DETAIL_COLD inline void fail_on_device_lengths(const char* purpose) {
  fail("layout", (std::string("was built from device data, but ") + purpose +
                  " needs its lengths on the host; build it with read_back")
                     .c_str());
}

/// The arrays on the host, for `purpose`, which completes the sentence "... is needed".
inline const layout_arrays& host_arrays(const layout_state& state, const char* purpose) {
  if (!state.known_on_host()) fail_on_device_lengths(purpose);
  return state.on_host;
}

/// The rows from `base` that lie `row_stride` apart. A padded layout's sequences, or pages, lie `outer_stride` apart.
inline token_rows address_rows(const layout_sizes& sizes, const layout_arrays& arrays, address_t base,
                               byte_stride row_stride, byte_stride outer_stride) {
  const layout_traits& traits = sizes.traits();
  token_rows a = abutting_rows(sizes.count, arrays.offsets, traits.cells ? sizes.rows : sizes.total, base, row_stride);
  a.starts = arrays.starts;
  a.max_length = sizes.max_length;
  a.abutting = traits.abutting;
  if (!traits.strided()) {
    a.kind = traits.rows;
    a.index = address_of(arrays.index);
    a.entries_abut = traits.rows == row_kind::picks;
    a.table_rows = sizes.rows;
    if (traits.rows != row_kind::steps) a.start_stride = 0;
    if (traits.ranked) {
      a.sorted = arrays.sorted;
      a.sorted_offsets = arrays.sorted_offsets;
    } else {
      a.firsts = arrays.firsts;
    }
    if (traits.in_pages()) {
      a.page_size = sizes.width;
      a.own_bits = a.page_stride = outer_stride;
    }
  } else if (traits.cells) {
    a.width = sizes.width;
    a.pads_front = sizes.alignment == align::back;
    a.sequence_stride = outer_stride;
    a.start_stride = a.pads_front ? row_stride : 0;
  } else if (traits.own_views) {
    a.base = 0;
    a.start_stride = 1;
    a.own_strides = arrays.own_strides;
    a.own_ndim = sizes.own_ndim;
    a.own_bits = sizes.own_bits;
  }
  return a;
}

/// The layout's tokens as if it were catted from `base`.
inline token_rows in_catted_order(const layout_state& state, address_t base, byte_stride stride) {
  token_rows a = abutting_rows(state.sizes.count, state.arrays.offsets, state.sizes.total, base, stride);
  a.max_length = state.sizes.max_length;
  return a;
}

/// The same in `values`, `[total, ...]`.
inline token_rows in_catted_order(const layout_state& state, const raw_view& values) {
  return in_catted_order(state, values.address, values.strides[0]).with_row_of(values);
}

/// The rows in `values`, which its first axis numbers, or its first two if the layout is padded or paged.
inline token_rows address_values(const layout_sizes& sizes, const layout_arrays& arrays, const raw_view& values) {
  const int token_axis = sizes.traits().token_axis();
  token_rows a = address_rows(sizes, arrays, values.address, values.strides[token_axis], values.strides[0]);
  a.with_row_of(values, token_axis);
  if ((a.kind == row_kind::picks || a.paged()) && is_contiguous(values)) a.table_end = hull(values).end;
  return a;
}

}  // namespace detail
}  // namespace jagged
