// How kernels step through an operand's rows: one by one, page by page, or in blocks whose addresses are listed first.
#pragma once

#include <jagged/backend/cpu/simd/memory.hpp>
#include <jagged/backend/cpu/tuning.hpp>
#include <jagged/core/allocator.hpp>
#include <jagged/layout/jobs.hpp>

namespace jagged::detail {

/// One operand of a task: its places, and how far a kernel may look beyond them.
struct task_rows : token_places {
  index_t table_rows = 0;
  bool low_halves = false;          // the index's entries can be read as 32 bits
  address_t last_entry = no_slack;  // prefetching may read the index up to here
  byte_stride ahead = 0;            // how far to prefetch along the rows,
  byte_stride entries_ahead = 0;    // or along the index
  address_t limit = no_slack;  // see `no_slack`. If it is that and the rows are `adjacent`, the sequence's end serves
  bool adjacent = false;       // each row follows the one before it
  bool abutting = false;       // each sequence's rows or entries follow the last one's

  task_rows() {}  // NOLINT(modernize-use-equals-default): as for `token_rows`

  /// Where an `indexed` operand has the entry of sequence b's token 0.
  JAGGED_DETAIL_INLINE address_t entries_of(index_t b) const { return index + first(b) * entry_bytes; }
  /// The limit for a sequence's first n rows.
  JAGGED_DETAIL_INLINE address_t limit_of(address_t first_row, index_t n) const {
    return adjacent && limit == no_slack ? first_row + n * token_stride : limit;
  }
};

/// The rows that a paged sequence has in each of its pages in turn, from token t.
class page_walk {
 public:
  struct rows {
    address_t first;
    index_t count;
    byte_stride ahead;  // from each of them to a row that is worth prefetching
  };

  JAGGED_DETAIL_INLINE page_walk(const task_rows& side, index_t b, index_t t)
      : side_(side), place_(side.firsts[b] + t) {
    const index_t k = whole_pages(place_, side.page_size);
    entry_ = side.index + k * size_of<index_t>;
    place_ -= k * side.page_size;
  }

  /// Whether the next rows begin their page.
  JAGGED_DETAIL_INLINE bool at_page() const { return place_ == 0; }

  /// All of the next page, for a walk that is `at_page`.
  JAGGED_DETAIL_INLINE rows next() {
    const address_t page = side_.base + load<index_t>(entry_) * side_.page_stride;
    const address_t later =
        side_.base + load<index_t>(min(entry_ + side_.entries_ahead, side_.last_entry)) * side_.page_stride;
    entry_ += size_of<index_t>;
    return {page, side_.page_size, side_.ahead + later - page};
  }

  /// At most `left` > 0 rows.
  JAGGED_DETAIL_INLINE rows next(index_t left) {
    const rows page = next();
    const index_t place = std::exchange(place_, 0);
    return {page.first + place * side_.token_stride, min(page.count - place, left), page.ahead};
  }

 private:
  const task_rows& side_;
  index_t place_;
  address_t entry_;
};

struct no_index {};
struct any_index {};

/// The rows of one sequence in turn, from row t. `Index` is the type of their index's entries, if that is known.
template <class Index>
class row_walk {
 public:
  JAGGED_DETAIL_INLINE row_walk(const task_rows& side, index_t b, index_t t)
      : side_(side),
        origin_(side.origin(b)),
        stride_(side.token_stride),
        kind_(side.kind),
        narrow_(side.entry_bytes == 4) {
    if (is_strided()) {
      step_ = stride_;
      at_ = origin_ + t * step_;
    } else if (is_paged()) {
      step_ = 1;
      at_ = side.firsts[b] + t;
    } else {
      step_ = side.entry_bytes;
      at_ = side.entries_of(b) + t * step_;
    }
  }

  JAGGED_DETAIL_INLINE address_t next() {
    const index_t at = std::exchange(at_, at_ + step_);
    if (is_strided()) return at;
    if (is_paged())
      return row_cursor{row_kind::pages, 8, origin_, stride_, side_.index, at, side_.page_size, side_.page_stride}(0);
    const bool narrow = is_any ? narrow_ : sizeof(Index) == 4;
    return origin_ + stride_ * (narrow ? index_t{load<std::uint32_t>(at)} : load<index_t>(at));
  }

 private:
  static constexpr bool is_any = std::is_same_v<Index, any_index>;

  JAGGED_DETAIL_INLINE bool is_strided() const {
    return is_any ? kind_ == row_kind::strided : !std::is_integral_v<Index>;
  }
  JAGGED_DETAIL_INLINE bool is_paged() const { return is_any && __builtin_expect(kind_ == row_kind::pages, 0); }

  const task_rows& side_;
  address_t origin_;
  byte_stride stride_;
  row_kind kind_;
  bool narrow_;
  index_t step_;
  index_t at_;
};

/// A few consecutive rows of one operand: row r is at `first + table[r]`.
struct block_rows {
  index_t first = 0;
  address_t limit = no_slack;
  index_t ahead = 0;
  address_t origin = 0;
  byte_stride table[tuning::tall_block_rows];

  /// Evenly spaced rows have one table for all their blocks.
  JAGGED_DETAIL_INLINE void prepare(const task_rows& side, index_t most) {
    ahead = side.ahead;
    for (index_t r = 0; side.strided() && r < most; ++r) table[r] = r * side.token_stride;
  }

  /// For the first n rows of sequence b.
  JAGGED_DETAIL_INLINE void start(const task_rows& side, index_t b, index_t n) {
    origin = side.origin(b);
    limit = side.limit_of(origin, n);
  }

  /// Rows [t, t + count) of sequence b. If they have an index, the first `bytes` of later ones are prefetched now.
  JAGGED_DETAIL_INLINE void open(const task_rows& side, index_t b, index_t t, index_t count, index_t bytes) {
    first = origin;
    if (__builtin_expect(side.strided(), 1)) {
      first += t * side.token_stride;
    } else {
      list(side, b, t, count, min(bytes, tuning::streamed_row_bytes));
    }
  }

 private:
  JAGGED_DETAIL_INLINE static void prefetch_row(address_t row, index_t bytes) {
    for (index_t at = 0; at < bytes; at += cache_line) prefetch(row + at);
    prefetch(row + bytes - 1);
  }

  JAGGED_DETAIL_NOINLINE void list(const task_rows& side, index_t b, index_t t, index_t count, index_t bytes) {
    const byte_stride stride = side.token_stride;
    const address_t from = origin;
    if (side.paged()) {
      page_walk pages(side, b, t);
      for (index_t r = 0; r < count;) {
        page_walk::rows part = pages.next(count - r);
        for (; part.count > 0; --part.count, part.first += stride) {
          table[r++] = part.first - from;
          prefetch_row(part.first + part.ahead, bytes);
        }
      }
      return;
    }
    const index_t step = side.entry_bytes;
    const auto row_at = [=](address_t at) {
      return stride * (step == 4 ? load<std::uint32_t>(at) : load<index_t>(at));
    };
    const byte_stride later = side.entries_ahead;
    const address_t last = side.last_entry;
    address_t entry = side.entries_of(b) + t * step;
    for (index_t r = 0; r < count; ++r, entry += step) {
      table[r] = row_at(entry);
      if (entry + later <= last) prefetch_row(from + row_at(entry + later), bytes);
    }
  }
};

}  // namespace jagged::detail
