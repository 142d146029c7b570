// The order of the fold engine's work, and how threads share it.
#pragma once

#include <jagged/backend/cpu/fold/task.hpp>
#include <jagged/backend/cpu/index/loops.hpp>
#include <jagged/backend/cpu/move/streaming.hpp>

namespace jagged::detail {

/// What a task does with one chunk. See `column_task`.
struct stages {
  bool folds;
  bool concludes;
  bool writes;
  address_t states;
  address_t before = 0;
};

/// A strip is some columns that are folded along their tokens: a sequence, or a tile of a packed layout's ranks.
/// One of up to `cut.size` tokens is done in one go. A longer one is cut into chunks, whose states are merged in a
/// fixed order, so the result does not depend on who did what.
class strips {
 public:
  strips(const strips&) = delete;
  strips& operator=(const strips&) = delete;

  JAGGED_DETAIL_NOINLINE void run(const cpu& given) {
    const index_t tokens = cut.offsets[cut.count];
    const cpu dev = threads_for(given, saturating_product(tokens + cut.count, token_bytes));
    const scratch<char> memory(dev, any_long ? saturating_product(2 * divide_up(tokens, cut.size), row_bytes) : 0);
    states_ = address_of(memory.data());
    // Only a strip that is worth sharing takes a round of the threads for each stage.
    const index_t unshared = is_serial(dev) ? index_max : max(settings_of(dev).task_bytes / token_bytes / cut.size, 1);
    std::atomic<bool> any_shared{false};
    for (int round = 0; round == 0 || (round == 1 && op.kind != pass::reduce && any_shared); ++round) {
      share_chunks(
          dev, cut, any_long, token_bytes,
          [&](index_t begin, index_t end) {
            if (round == 0) whole(begin, end);
          },
          [&](index_t b, index_t k) {
            if (cut.chunks(b) <= unshared) return round == 0 && k == 0 ? run_alone(b) : void();
            any_shared.store(true, std::memory_order_relaxed);
            round == 0 ? chunk(b, k, {true, false, false, row(b, k)}) : write(b, k);
          });
      if (round > 0 || !any_shared) continue;
      for_each_index(
          dev, divide_up(tokens, cut.size),
          [&](index_t window) {
            const index_t b = cut.in_slot(2 * window + 1).sequence;
            if (b != none && cut.chunks(b) > unshared) merge(b);
          },
          4 * row_bytes);
    }
  }

 protected:
  strips(const erased_op& given, const fold_kernels& chosen) : op(given), kernels(chosen) {}
  ~strips() = default;

  /// Does everything for strips [begin, end), none of them longer than a chunk.
  virtual void whole(index_t begin, index_t end) const = 0;
  virtual void chunk(index_t b, index_t k, const stages& what) const = 0;
  /// From the states of a whole strip, writes a reduction's results or prepares the states for normalising.
  virtual void conclude(index_t b, address_t states) const = 0;
  /// The columns that have a token in chunk k.
  virtual index_t columns(index_t b, index_t k) const = 0;

  const erased_op& op;
  const fold_kernels& kernels;
  chunking cut{};
  bool any_long = false;
  index_t token_bytes = 1;  // the work for each token, as memory traffic
  index_t row_bytes = 0;    // of a long strip's states

 private:
  index_t row(index_t b, index_t k) const { return states_ + cut.slot(b, k) * row_bytes; }
  index_t row_before(index_t b, index_t k) const { return k > 0 ? row(b, k - 1) : 0; }
  void carry(index_t b, index_t k) const {
    kernels.merge(op.op, row(b, k), row_before(b, k), row(b, k), columns(b, k));
  }

  /// A scan leaves in each chunk's row the states up to its end. Others merge into the first, pairwise, which keeps
  /// the rounding error logarithmic.
  JAGGED_DETAIL_NOINLINE void merge(index_t b) const {
    const index_t chunks = cut.chunks(b);
    if (op.kind == pass::scan) {
      for (index_t k = 0; k + 1 < chunks; ++k) carry(b, k);
      return;
    }
    for (index_t step = 1; step < chunks; step *= 2) {
      for (index_t k = 0; k + step < chunks; k += 2 * step) {
        kernels.merge(op.op, row(b, k), row(b, k), row(b, k + step), columns(b, k + step));
      }
    }
    conclude(b, row(b, 0));
  }

  JAGGED_DETAIL_NOINLINE void write(index_t b, index_t k) const {
    chunk(b, k,
          op.kind == pass::scan ? stages{false, false, true, 0, row_before(b, k)}
                                : stages{false, false, true, row(b, 0)});
  }

  /// On one thread, a scan needs only one pass.
  JAGGED_DETAIL_NOINLINE void run_alone(index_t b) const {
    const bool scans = op.kind == pass::scan;
    const index_t chunks = cut.chunks(b);
    for (index_t k = 0; k < chunks; ++k) {
      chunk(b, k, {true, false, scans, row(b, k), scans ? row_before(b, k) : 0});
      if (scans && k + 1 < chunks) carry(b, k);
    }
    if (!scans) merge(b);
    for (index_t k = 0; op.kind == pass::normalize && k < chunks; ++k) write(b, k);
  }

  address_t states_ = 0;
};

/// Writes `count` copies of an element.
JAGGED_DETAIL_NOINLINE inline void fill_elements(address_t to, index_t count, const void* element, index_t bytes) {
  constexpr index_t block_bytes = 4096;
  if (count > 0) std::memcpy(pointer_to(to), element, to_size(bytes));
  for (index_t done = bytes, size = bytes, all = count * bytes; done < all;
       done += size, size = size < block_bytes ? done : size) {
    std::memcpy(pointer_to(to + done), pointer_to(to), to_size(min(size, all - done)));
  }
}

/// Columns [first, first + columns) of one piece of each row.
struct column_slab {
  index_t piece;
  index_t first;
  index_t columns;
};

/// Whether the entries of an index fit 32 bits. They are valid, so in a table that is not huge they do.
inline bool has_low_halves(const token_rows& rows) {
  return rows.entry_bytes == 4 || (rows.table_rows <= UINT32_MAX && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
}

/// Sets how far `side`, whose rows have `bytes` bytes, prefetches.
inline void choose_prefetching(task_rows& side, const token_rows& rows, index_t bytes) {
  const auto row = static_cast<std::uint32_t>(clamp(bytes, 2 * cache_line, tuning::prefetch_bytes));
  const index_t rows_ahead = max((std::uint32_t{tuning::prefetch_bytes} + row - 1) / row, tuning::block_rows);
  if (side.indexed()) {
    side.entries_ahead = rows_ahead * side.entry_bytes;
    const index_t entries = rows.ranked() ? rows.max_length : rows.offsets[rows.count];
    if (rows.ranked() || rows.entries_abut) side.last_entry = side.entries_of(0) + (entries - 1) * side.entry_bytes;
    return;
  }
  if (side.paged()) {
    side.last_entry = side.index + (whole_pages(rows.firsts[rows.count], rows.page_size) - 1) * size_of<index_t>;
    const index_t page_bytes = saturating_product(rows.page_size, max(bytes, 1));
    if (page_bytes <= tuning::prefetched_page_bytes) {
      side.entries_ahead = divide_up(tuning::prefetch_bytes, max(page_bytes, 2 * cache_line)) * size_of<index_t>;
      return;
    }
  }
  if (const byte_stride distance = padded_distance(rows, bytes); distance != 0) {
    side.ahead = distance;
  } else if (bytes >= tuning::prefetch_bytes / 2) {
    side.ahead = tuning::prefetch_bytes / 4;  // along the row, as another block of them would not fit the cache
  } else {
    const bool streams = side.token_stride == bytes && bytes <= tuning::prefetch_bytes / 4;
    side.ahead = streams ? tuning::prefetch_bytes : rows_ahead * side.token_stride;
  }
}

/// `columns` elements of `bytes` bytes, `offset` bytes into each row. The strides of a list are those of sequence b.
JAGGED_DETAIL_NOINLINE inline task_rows task_rows_of(const token_rows& rows, byte_stride offset, index_t columns,
                                                     index_t bytes, index_t b = 0) {
  task_rows side;
  static_cast<token_places&>(side) = rows;
  side.base += offset;
  side.token_stride = rows.token_stride_of(b);
  side.adjacent = side.strided() && side.token_stride == columns * bytes;
  side.abutting = rows.abutting || rows.entries_abut;
  side.limit = rows.table_end;
  side.table_rows = rows.table_rows;
  side.low_halves = has_low_halves(rows);
  choose_prefetching(side, rows, columns * bytes);
  return side;
}

/// A slab of one of a job's operands, which has `axes` of the row's axes.
inline task_rows task_rows_of(const column_job& job, const token_rows& rows, const column_slab& slab, index_t bytes,
                              index_t b = 0, int axes = max_ndim) {
  return task_rows_of(rows, job.row.offset(rows, b, slab.piece, axes) + slab.first * bytes, slab.columns, bytes, b);
}

}  // namespace jagged::detail
