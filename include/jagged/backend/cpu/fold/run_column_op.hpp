// The primitives that compute on sequences on the CPU.
#pragma once

#include <jagged/backend/cpu/fold/program_kernels.hpp>
#include <jagged/backend/cpu/index/sorts.hpp>
#include <jagged/backend/cpu/partition.hpp>

namespace jagged::detail {

/// Merges the rows of states `row(k)` of a sequence's chunks: for a scan, each into what precedes it; else all into
/// the first, pairwise, which keeps rounding errors logarithmic.
template <class ColumnOp, class Row>
void merge_chunks(const ColumnOp& program, index_t chunks, index_t elements, const Row& row) {
  if constexpr (ColumnOp::kind == pass::scan) {
    for (index_t c = 0; c < elements; ++c) {
      auto before = program.identity();
      for (index_t k = 0; k < chunks; ++k) before = program.merge(before, std::exchange(row(k)[c], before));
    }
  } else {
    for (index_t step = 1; step < chunks; step *= 2) {
      for (index_t k = 0; k + step < chunks; k += 2 * step) {
        auto* const left = row(k);
        const auto* const right = row(k + step);
        for (index_t c = 0; c < elements; ++c) left[c] = program.merge(left[c], right[c]);
      }
    }
  }
}

/// Reduces groups of single elements in the order of their rows. That reads no list of rows and has no branch to
/// mispredict, which outweighs a few threads, and it merges in the same order, so it gives the same bits.
template <class ColumnOp>
void scatter_elements(const column_job& job, const ColumnOp& program) {
  using T = typename ColumnOp::x;
  const T* const x = pointer_to<const T>(job.x.table);
  T* const out = pointer_to<T>(job.out.at.base);
  const index_t* const owners = job.x.owners;
  const index_t count = job.count();
  const index_t total = job.total;
  const auto add = [&](index_t i) { out[owners[i]] = program.merge(out[owners[i]], x[i]); };
  for_each_column(count, [&](index_t b) { out[b] = program.identity(); });
  index_t i = 0;
  for (; i + 4 <= total; i += 4) {
    add(i);
    add(i + 1);
    add(i + 2);
    add(i + 3);
  }
  for (; i < total; ++i) add(i);
  if (!vector_fold<ColumnOp>::divides && program.if_empty == program.identity() &&
      std::signbit(program.if_empty) == std::signbit(program.identity()))
    return;
  for (index_t b = 0; b < count; ++b) out[b] = program.finish(out[b], job.length(b));
}

/// Runs a program of math/programs.hpp. Which thread does a chunk has no effect on the result.
template <class ColumnOp>
void run_column_op(const cpu& dev, const column_job& job, const ColumnOp& program) {
  using state = typename ColumnOp::state;
  constexpr pass kind = ColumnOp::kind;
  const index_t elements = job.row_elements();
  if (job.count() == 0 || elements == 0) return;
  const chunking cut{job.x.at.offsets, job.count(), elements < 8 ? 2048 : 256};
  const bool any_long = ColumnOp::tokens == token_scope::all && job.x.at.max_length > cut.size;
  if constexpr (!std::is_void_v<typename vector_fold<ColumnOp>::op> && !ColumnOp::has_y) {
    const executor* const threads = settings_of(dev).threads;
    if (job.x.owners != nullptr && elements == 1 && !any_long && (threads == nullptr || threads->concurrency() < 8) &&
        job.x.table_stride == size_of<state> && job.out.at.sequence_stride == size_of<state>) {
      return scatter_elements(job, program);
    }
  }
  const index_t slots = any_long && kind != pass::map ? 2 * divide_up(job.total, cut.size) : 0;
  const scratch<state> states(dev, saturating_product(slots, elements));
  const program_kernels<ColumnOp> kernels(dev, job, program);
  const index_t token_bytes =
      elements * size_of<typename ColumnOp::x> * (kind == pass::reduce ? 1 : 4) + 2 * size_of<index_t>;
  const auto row = [&](index_t b, index_t k) { return states.data() + cut.slot(b, k) * elements; };
  const auto end_of = [&](index_t b, index_t k) { return min((k + 1) * cut.size, job.length(b)); };

  share_chunks(
      dev, cut, any_long, token_bytes, [&](index_t begin, index_t end) { kernels.whole(begin, end); },
      [&](index_t b, index_t k) {
        if constexpr (kind == pass::map) {
          kernels.apply(b, k * cut.size, end_of(b, k), nullptr);
        } else {
          kernels.fold(b, k * cut.size, end_of(b, k), row(b, k));
        }
      });
  if constexpr (kind != pass::map) {
    if (!any_long) return;
    for_each_index(
        dev, slots / 2,
        [&](index_t window) {
          const index_t b = cut.in_slot(2 * window + 1).sequence;
          if (b == none) return;
          merge_chunks(program, cut.chunks(b), elements, [&](index_t k) { return row(b, k); });
          if constexpr (kind != pass::scan) kernels.conclude(b, row(b, 0));
        },
        4 * elements * size_of<state>);
    if constexpr (kind != pass::reduce) {
      share_chunks(
          dev, cut, true, token_bytes, [](index_t, index_t) {},
          [&](index_t b, index_t k) {
            kernels.apply(b, k * cut.size, end_of(b, k), row(b, kind == pass::scan ? k : 0));
          });
    }
  }
}

}  // namespace jagged::detail
