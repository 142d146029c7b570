// The one answer to "where is token t of sequence b?". Kernels and GPU threads see nothing else of a layout.
//
// A sequence has an origin, and its tokens lie from there in one of four ways. With p = first(b) + t:
//
//   strided  t * token_stride                     catted, padded, spans, binned, list
//   steps    index[p] * token_stride              packed: the index has each step's first row, the origin the rank's
//   picks    index[p] * token_stride              a grouping or a bag: the index has each token's row
//   pages    index[p / page_size] * page_stride + p % page_size * token_stride
//
//   Pages of 4, index [3 0], first 1: tokens 0 to 4 are the places 1 2 3 of page 3, and 0 1 of page 0.
//
// With a base of 0 and a stride of 1, the same formulas give row numbers rather than addresses.
#pragma once

#include <cstring>

#include <jagged/core/raw_view.hpp>

namespace jagged::detail {

enum class row_kind { strided, steps, picks, pages };

/// What the types of a call's operands allow, as bits, so that it compiles only the kernels that it can reach.
/// With none, each token is one element and they are strided.
using reach_set = unsigned;
inline constexpr reach_set reach_columns = 1;
inline constexpr reach_set any_reach = 15;
constexpr reach_set reach_of(row_kind kind) { return kind == row_kind::strided ? 0 : 1U << static_cast<int>(kind); }
constexpr bool reaches(reach_set allowed, row_kind kind) { return (allowed & reach_of(kind)) != 0; }

/// `rows / page_size`, for no negative number. A 64-bit division takes some processors 90 cycles, and most can be
/// spared.
JAGGED_HOST_DEVICE inline index_t whole_pages(index_t rows, index_t page_size) {
  if ((page_size & (page_size - 1)) == 0) return rows >> lowest_bit(static_cast<std::uint64_t>(page_size));
  if (outside(rows | page_size, INT32_MAX)) return rows / page_size;
  return static_cast<std::uint32_t>(rows) / static_cast<std::uint32_t>(page_size);
}

/// The pages that `rows` rows take.
JAGGED_HOST_DEVICE inline index_t pages_for(index_t rows, index_t page_size) {
  return whole_pages(rows + page_size - 1, page_size);
}

/// Where each sequence begins. A loop that stores copies this part alone, so that it stays in registers.
struct origins {
  const index_t* starts = nullptr;
  address_t base = 0;
  byte_stride sequence_stride = 0;
  byte_stride start_stride = 0;

  JAGGED_HOST_DEVICE origins() {}  // NOLINT(modernize-use-equals-default): as for `token_rows`
  /// The same address for every sequence that has an entry in `any`.
  origins(const index_t* any, address_t address) : starts(any), base(address) {}

  JAGGED_HOST_DEVICE address_t operator()(index_t b) const {
    return base + b * sequence_stride + starts[b] * start_stride;
  }
};

/// The formulas for one sequence.
struct row_cursor {
  row_kind kind = row_kind::strided;
  int entry_bytes = 8;
  address_t origin = 0;
  byte_stride stride = 0;
  address_t index = 0;
  index_t first = 0;
  index_t page_size = 0;
  byte_stride page_stride = 0;

  JAGGED_HOST_DEVICE JAGGED_DETAIL_INLINE address_t operator()(index_t t) const {
    if (__builtin_expect(kind == row_kind::strided, 1)) return origin + t * stride;
    const index_t p = first + t;
    if (__builtin_expect(kind == row_kind::pages, 0)) {
      const index_t k = whole_pages(p, page_size);
      return origin + pointer_to<const index_t>(index)[k] * page_stride + (p - k * page_size) * stride;
    }
    const index_t row =
        entry_bytes == 4 ? pointer_to<const std::uint32_t>(index)[p] : pointer_to<const index_t>(index)[p];
    return origin + row * stride;
  }

  /// The addresses of tokens [t, t + count), with one division for all the pages.
  void list(index_t t, index_t count, address_t* out) const {
    const address_t* const end = out + count;
    if (kind != row_kind::pages) {
      for (const row_cursor local = *this; out < end;) *out++ = local(t++);
      return;
    }
    index_t k = whole_pages(first + t, page_size);
    for (index_t place = first + t - k * page_size; out < end; place = 0) {
      address_t row = origin + pointer_to<const index_t>(index)[k++] * page_stride + place * stride;
      for (const address_t* const stop = out + min(page_size - place, end - out); out < stop; row += stride)
        *out++ = row;
    }
  }
};

/// The formulas for all sequences.
struct token_places : origins {
  row_kind kind = row_kind::strided;
  int entry_bytes = 8;  // of the index. Only a bag's ids may have 4
  byte_stride token_stride = 0;
  address_t index = 0;
  const index_t* firsts = nullptr;   // null for zeros
  index_t entries_per_sequence = 0;  // of a bag whose ids are padded
  index_t page_size = 0;
  byte_stride page_stride = 0;

  JAGGED_HOST_DEVICE token_places() {}  // NOLINT(modernize-use-equals-default): as for `token_rows`

  /// Whether each token has an entry in the index.
  JAGGED_HOST_DEVICE bool indexed() const { return kind == row_kind::steps || kind == row_kind::picks; }
  JAGGED_HOST_DEVICE bool paged() const { return kind == row_kind::pages; }
  JAGGED_HOST_DEVICE bool strided() const { return kind == row_kind::strided; }
  /// Whether a sequence may begin after the index's first entry.
  JAGGED_HOST_DEVICE bool starts_late() const { return firsts != nullptr; }
  /// The index of a layout that is `indexed`, and else null.
  JAGGED_HOST_DEVICE const index_t* steps() const { return indexed() ? pointer_to<const index_t>(index) : nullptr; }

  JAGGED_HOST_DEVICE address_t origin(index_t b) const { return (*this)(b); }
  JAGGED_HOST_DEVICE index_t first(index_t b) const {
    return b * entries_per_sequence + (starts_late() ? firsts[b] : 0);
  }
  JAGGED_HOST_DEVICE JAGGED_DETAIL_INLINE row_cursor cursor(index_t b) const {
    return {kind, entry_bytes, origin(b), token_stride, index, strided() ? 0 : first(b), page_size, page_stride};
  }
  void start_at(const origins& others) { static_cast<origins&>(*this) = others; }
};

/// One operand: its places, its lengths, and what a kernel can make use of.
struct token_rows : token_places {
  index_t count = 0;
  const index_t* offsets = nullptr;  // count + 1 running lengths, from 0
  index_t slots = 0;                 // at least the number of tokens; for a padded layout, its cells
  index_t max_length = 0;            // at least the longest length
  bool abutting = false;             // catted: each sequence's rows follow the last one's
  bool entries_abut = false;         // picks: each sequence's entries follow the last one's
  bool pads_front = false;           // padded
  int own_ndim = 0;                  // list: how many `own_strides` a sequence has
  index_t table_rows = size_limit;   // picks: how many rows they may name
  address_t table_end = INT64_MIN;   // picks and pages, if the values are contiguous: their end

  index_t width = none;  // padded: cells in a sequence

  const index_t* sorted = nullptr;          // packed: the sequence of each rank; null for a part of a packed layout
  const index_t* sorted_offsets = nullptr;  // packed: running lengths by rank

  byte_stride inner[max_ndim] = {};          // the strides within a row
  const byte_stride* own_strides = nullptr;  // list: token and inner strides of each sequence, where they differ
  index_t own_bits = 0;  // the addresses and strides of a list's views or of pages, or-ed to show their alignment

  // Not defaulted: g++ would clear the whole with a string instruction that costs as much as a small copy.
  JAGGED_HOST_DEVICE token_rows() {}  // NOLINT(modernize-use-equals-default)

  JAGGED_HOST_DEVICE bool padded() const { return width != none; }
  /// Whether it is a whole packed layout, whose sequences can be visited by falling length.
  JAGGED_HOST_DEVICE bool ranked() const { return sorted != nullptr; }
  /// Whether it is a list whose views have different strides.
  JAGGED_HOST_DEVICE bool strides_vary() const { return own_strides != nullptr; }
  /// Whether each sequence is one array of rows of `bytes` bytes.
  bool is_dense(index_t bytes) const { return strided() && !strides_vary() && token_stride == bytes; }

  JAGGED_HOST_DEVICE index_t length(index_t b) const { return offsets[b + 1] - offsets[b]; }
  /// The cells before token 0 of a sequence of n tokens.
  JAGGED_HOST_DEVICE index_t lead(index_t n) const { return pads_front ? width - n : 0; }
  JAGGED_HOST_DEVICE byte_stride token_stride_of(index_t b) const {
    return strides_vary() ? own_strides[b * own_ndim] : token_stride;
  }
  JAGGED_HOST_DEVICE const byte_stride* inner_strides_of(index_t b) const {
    return strides_vary() ? own_strides + b * own_ndim + 1 : inner;
  }
  /// For what lies `offset` bytes into each row of sequence b.
  JAGGED_HOST_DEVICE JAGGED_DETAIL_INLINE row_cursor cursor(index_t b, index_t offset = 0) const {
    row_cursor rows = token_places::cursor(b);
    rows.origin += offset;
    rows.stride = token_stride_of(b);
    return rows;
  }
  JAGGED_HOST_DEVICE address_t address(index_t b, index_t t) const { return cursor(b)(t); }

  /// Takes the strides within a row from the axes of `values` that follow `token_axis`.
  token_rows& with_row_of(const raw_view& values, int token_axis = 0) {
    for (int axis = token_axis + 1; axis < values.ndim; ++axis) inner[axis - token_axis - 1] = values.strides[axis];
    return *this;
  }
};

static_assert(sizeof(token_rows) <= 256, "g++ copies a larger struct by a string instruction, which is slow to start");

/// Whether both are whole packed layouts that order their sequences alike. Only for the host's.
inline bool same_ranks(const token_rows& a, const token_rows& b) {
  return a.ranked() && b.ranked() &&
         (a.sorted == b.sorted || std::memcmp(a.sorted, b.sorted, to_size(a.count) * sizeof(index_t)) == 0);
}

/// `count` sequences, with at most `most_rows` tokens, that follow one another from `base`.
inline token_rows abutting_rows(index_t count, const index_t* offsets, index_t most_rows, address_t base,
                                byte_stride stride) {
  token_rows a;
  a.count = count;
  a.starts = a.offsets = offsets;
  a.base = base;
  a.start_stride = a.token_stride = stride;
  a.slots = a.max_length = most_rows;
  a.abutting = true;
  return a;
}

/// The rows of `table` that `ids` name. Those are strided, and each sequence's are adjacent.
inline token_rows picked_rows(const token_rows& ids, const raw_view& table) {
  token_rows a = abutting_rows(ids.count, ids.offsets, ids.slots, table.address, table.strides[0]).with_row_of(table);
  a.kind = row_kind::picks;
  a.max_length = ids.max_length;
  a.start_stride = 0;
  a.abutting = false;
  a.entries_abut = ids.abutting;
  a.table_rows = table.shape[0];
  a.entry_bytes = static_cast<int>(ids.token_stride);
  a.index = ids.base;
  a.firsts = ids.start_stride != 0 ? ids.starts : nullptr;
  a.entries_per_sequence = ids.sequence_stride / ids.token_stride;
  if (is_contiguous(table)) a.table_end = table.address + table.size() * table.element;
  return a;
}

}  // namespace jagged::detail
