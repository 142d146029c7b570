// Cuts a task of `bag_rows` into walks, each over the same few vectors of some bags' rows.
//
// No vector is masked: the last overlaps the one before. A row of more vectors than there are registers takes several
// equal walks, of which the last overlaps in turn, and each block of a quantised row takes its own.
//
//   100 columns in 8 lanes and 8 registers: 13 vectors, so walks of 7 over the columns 0 to 55 and 44 to 99.
#pragma once

#include <jagged/backend/cpu/fold/task.hpp>
#include <jagged/math/codes.hpp>

namespace jagged::detail {

/// Evenly spaced things: ids, weights, results, or one part of each of a table's rows.
struct spaced {
  address_t first = 0;
  byte_stride stride = 0;

  JAGGED_DETAIL_INLINE address_t operator()(index_t i) const { return first + i * stride; }
};

/// Bags whose ids and weights follow one another. Bag b has those from `offsets[b]` to `offsets[b + 1]`.
struct bag_walk {
  const index_t* offsets;
  index_t count;
  spaced ids;
  spaced weights;
  spaced out;
  bool low_halves;  // the ids can be read as 32 bits
  bool concludes;   // else `out` takes the states

  index_t vectors;
  index_t columns;  // at least a vector's, and at most all of theirs
  index_t odd;      // 1 if the elements begin in the upper half of a byte
  spaced elements;
  spaced scales;
  spaced biases;

  byte_stride ahead;    // how far along the ids to prefetch, or 0
  address_t last_id;    // prefetching may read the ids up to here
  index_t lines_bytes;  // it takes the lines that begin within so many bytes of the elements,
  byte_stride tail;     // and the one that is this far from them
};

struct bag_kernel {
  void (*walk)(const bag_walk& bags, const void* op);
  index_t vectors;
  index_t columns;
  index_t element_bits;
  index_t out_bytes;  // of a result or, if the task does not conclude, of a state
  bool rowwise;       // it relies on `is_rowwise`
};

/// The vectors in each walk over a block of `width` columns.
inline index_t vectors_in_walk(index_t width, index_t lanes, index_t most) {
  const index_t vectors = pages_for(width, lanes);
  return vectors <= most ? vectors : divide_up(vectors, divide_up(vectors, most));
}

/// Whether each row is as PyTorch packs it: its codes, then a scale and a bias of the given format.
inline bool is_rowwise(const coded_table& table, const row_shape& row, index_t bits, real_format format) {
  const address_t scale = table.codes.address + table.block_columns * bits / 8;
  const auto is_at = [&](const coded_part& part, address_t address) {
    return part.format == format && part.address == address && part.row_stride == table.codes.row_stride;
  };
  return row.pieces == 1 && table.blocks == 1 && is_at(table.scales, scale) && is_at(table.biases, scale + bits / 2);
}

class bag_walker {
 public:
  /// The table is `coded` or, if that is null, is the task's x.
  bag_walker(const column_task& task, const void* op, const bag_kernel& kernel, const coded_table* coded, bool weighted)
      : task_(task), op_(op), kernel_(kernel), coded_(coded), weighted_(weighted) {
    const index_t row_bytes = magnitude(coded != nullptr ? coded->codes.row_stride : task.x.token_stride);
    if (saturating_product(task.x.table_rows, row_bytes) > tuning::cached_table_bytes) {
      const index_t rows = tuning::picked_bytes >> highest_bit(static_cast<std::uint64_t>(row_bytes));
      walk_.ahead = clamp(rows, tuning::least_picks, tuning::most_picks) * task.x.entry_bytes;
    }
    walk_.low_halves = task.x.low_halves;
    walk_.concludes = task.concludes;
    walk_.vectors = kernel.vectors;
    walk_.columns = kernel.columns;
  }

  JAGGED_DETAIL_NOINLINE void run() {
    const index_t blocks = coded_ != nullptr ? coded_->blocks : 1;
    const index_t width = coded_ != nullptr ? coded_->block_columns : task_.columns;
    const bool one_walk = blocks == 1 && walk_.columns == width;
    const index_t bags = one_walk ? task_.end : divide_up(tuning::walked_ids, max(task_.usual_length, 1));
    for (index_t begin = task_.begin; begin < task_.end; begin += bags) {
      for (index_t block = 0; block < blocks; ++block) {
        for (index_t next = 0; next < width; next += walk_.columns) {
          const index_t column = min(next, width - walk_.columns);
          aim_at(block, column, column + walk_.columns == width);
          walk(begin, min(begin + bags, task_.end), (block * width + column) * kernel_.out_bytes);
        }
      }
    }
  }

 private:
  void aim_at(index_t block, index_t column, bool ends_block) {
    const auto part_of = [&](const coded_part& part) {
      return spaced{part.origin(*task_.row, task_.piece, block), part.row_stride};
    };
    walk_.elements = coded_ != nullptr ? part_of(coded_->codes) : spaced{task_.x.base, task_.x.token_stride};
    walk_.elements.first += column * kernel_.element_bits >> 3;
    walk_.odd = column * kernel_.element_bits % 8 != 0 ? 1 : 0;
    walk_.lines_bytes = walk_.tail = (walk_.columns * kernel_.element_bits >> 3) - 1;
    if (coded_ == nullptr) return;
    walk_.scales = part_of(coded_->scales);
    walk_.biases = part_of(coded_->biases);
    if (!kernel_.rowwise) return;
    walk_.tail = walk_.biases.first + kernel_.element_bits / 2 - 1 - walk_.elements.first;
    walk_.lines_bytes = ends_block ? walk_.tail : walk_.lines_bytes + cache_line;
  }

  /// The places [begin, end) of the task: in one go if their tokens abut, and else bag by bag.
  void walk(index_t begin, index_t end, byte_stride out_offset) {
    const task_rows& x = task_.x;
    const task_rows& y = task_.y;
    const bool abut = x.abutting && (!weighted_ || y.abutting);
    const bool together = abut && task_.order == nullptr && task_.high == size_limit;
    for (index_t place = begin; place < end; place += walk_.count) {
      const index_t b = task_.order != nullptr ? task_.order[place] : place;
      const index_t first = task_.offsets[b];
      const index_t tokens[] = {first + task_.low, first + min(task_.high, task_.offsets[b + 1] - first)};
      walk_.offsets = together ? task_.offsets + b : tokens;
      walk_.count = together ? end - begin : 1;
      walk_.ids = {x.entries_of(b) - first * x.entry_bytes, x.entry_bytes};
      walk_.last_id = max(x.last_entry, walk_.ids(tokens[1] - 1));
      if (weighted_) walk_.weights = {y.origin(b) - first * y.token_stride, y.token_stride};
      walk_.out = {(task_.concludes ? task_.out.origin(b) : task_.states) + out_offset, task_.out.sequence_stride};
      kernel_.walk(walk_, op_);
    }
  }

  const column_task& task_;
  const void* op_;
  const bag_kernel& kernel_;
  const coded_table* coded_;
  bool weighted_;
  bag_walk walk_{};
};

}  // namespace jagged::detail
