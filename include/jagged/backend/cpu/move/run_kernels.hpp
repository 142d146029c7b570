// Carries out a queue of runs with the kernel that suits their rows and strides.
#pragma once

#include <jagged/backend/cpu/move/bytes.hpp>
#include <jagged/backend/cpu/simd/targets.hpp>

#define JAGGED_DETAIL_KERNELS "jagged/backend/cpu/move/dense_runs.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// From this size, a row is worth a prefetch and a call of its own.
inline constexpr index_t wide_row_bytes = 64;

/// Moves one row of `Bytes` bytes, or of any size if that is 0. Its strides are those of adjacent rows.
template <int Bytes>
struct copy_row {
  index_t bytes;

  index_t to_stride() const { return Bytes == 0 ? bytes : Bytes; }
  index_t from_stride() const { return to_stride(); }
  JAGGED_DETAIL_INLINE void operator()(index_t to, index_t from) const {
    if constexpr (Bytes == 0) {
      write_bytes(to, memory_source{from}, bytes);
    } else {
      std::memcpy(pointer_to(to), pointer_to(from), Bytes);
    }
  }
};

template <class T>
struct write_number {
  static index_t to_stride() { return size_of<T>; }
  static index_t from_stride() { return 1; }
  JAGGED_DETAIL_INLINE void operator()(index_t to, index_t from) const { store(to, static_cast<T>(from)); }
};

/// Calls `use(move)` with the fastest `move(to, from)` for one row of `bytes` bytes.
template <payload What, class Use>
void with_row_mover(index_t bytes, const Use& use) {
  if constexpr (What == payload::numbers) {
    switch (bytes) {
      case 1: return use(write_number<std::uint8_t>{});
      case 2: return use(write_number<std::uint16_t>{});
      case 4: return use(write_number<std::uint32_t>{});
      default: return use(write_number<std::uint64_t>{});
    }
  } else {
    switch (bytes) {
      case 1: return use(copy_row<1>{});
      case 2: return use(copy_row<2>{});
      case 4: return use(copy_row<4>{});
      case 8: return use(copy_row<8>{});
      case 16: return use(copy_row<16>{});
      default: return use(copy_row<0>{bytes});
    }
  }
}

JAGGED_DETAIL_NOINLINE inline void fill_run(const run_format& f, const run& r) {
  if (f.to_steps == nullptr && f.to_stride == f.bytes) return fill_bytes(f, f.to_address(r), r.count * f.bytes);
  for (index_t i = 0; i < r.count; ++i) fill_bytes(f, f.to_address(r, i), f.bytes);
}

/// Narrow rows, one at a time.
template <bool ToSteps, bool FromSteps, class Move>
JAGGED_DETAIL_NOINLINE void move_narrow(const run_format& f, const run* runs, index_t count, Move move) {
  const index_t to_stride = f.to_stride;
  const index_t from_stride = f.from_stride;
  const index_t step = f.step;
  const index_t* const to_steps = f.to_steps;
  const index_t* const from_steps = f.from_steps;
  for (const run* next = runs; next != runs + count; ++next) {
    const run r = *next;
    if (r.from_token == none) {
      fill_run(f, *next);
      continue;
    }
    const auto move_token = [&](index_t t, index_t source) {
      move(r.to + (ToSteps ? to_steps[t] : t) * to_stride,
           r.from + (FromSteps ? from_steps[source] : source) * from_stride);
    };
    const index_t end = r.to_token + r.count;
    index_t t = r.to_token;
    index_t source = r.from_token;
    for (; t + 2 <= end; t += 2, source += 2 * step) {
      move_token(t, source);
      move_token(t + 1, source + step);
    }
    if (t < end) move_token(t, source);
  }
}

/// Wide rows in no useful order: their addresses are listed first, so that each copy can prefetch a later row.
class listed_rows {
 public:
  explicit listed_rows(const run_format& format) : f_(format) {}

  JAGGED_DETAIL_INLINE void add(index_t to, index_t from) {
    to_[count_] = to;
    from_[count_] = from;
    if (++count_ == capacity) flush();
  }

  JAGGED_DETAIL_NOINLINE void flush() {
    const index_t count = std::exchange(count_, 0);
    const index_t bytes = f_.bytes;
    const streaming stream = f_.stream;
    const index_t lookahead = divide_up(tuning::prefetch_bytes, bytes);
    if (stream == streaming::off || (stream == streaming::lines && bytes < least_streamed_bytes)) {
      return JAGGED_DETAIL_DISPATCH(f_.vectors, copy_listed(to_, from_, count, bytes, f_.large ? lookahead : count));
    }
    for (index_t i = 0; i < min(lookahead, count); ++i) prefetch(from_[i]);
    for (index_t i = 0; i < count; ++i) {
      const index_t ahead = from_[min(i + lookahead, count - 1)];
      prefetch(ahead + bytes - 1);
      copy_bytes(stream, to_[i], from_[i], bytes, ahead);
    }
  }

 private:
  static constexpr index_t capacity = 256;

  const run_format& f_;
  index_t count_ = 0;
  index_t to_[capacity];
  index_t from_[capacity];
};

inline void move_wide(const run_format& shared, const run* runs, index_t count) {
  const run_format f = shared;
  listed_rows rows(shared);
  for (const run* next = runs; next != runs + count; ++next) {
    const run r = *next;
    if (r.from_token == none) {
      fill_run(shared, r);
    } else {
      for (index_t i = 0; i < r.count; ++i) rows.add(f.to_address(r, i), f.from_address(r, i));
    }
  }
  rows.flush();
}

/// Runs that are one stretch of bytes on both sides.
inline void move_stretches(const run_format& f, const run* runs, index_t count) {
  for (const run* r = runs; r != runs + count; ++r) {
    if (r->from_token == none) {
      fill_run(f, *r);
    } else {
      const index_t from = f.from_address(*r);
      copy_bytes(f.stream, f.to_address(*r), from, r->count * f.bytes, from + tuning::prefetch_bytes);
    }
  }
}

/// Runs of one number of 1 or 2 bytes, as in a mask.
inline void repeat_numbers(const run_format& f, const run* runs, index_t count) {
  for (const run* r = runs; r != runs + count; ++r) {
    const auto word =
        static_cast<std::uint32_t>(f.bytes == 1 ? (r->from & 0xFF) * 0x01010101 : (r->from & 0xFFFF) * 0x10001);
    write_bytes(f.to_address(*r), pattern_source{r->from_token == none ? f.pattern : bytes16{} + word},
                r->count * f.bytes);
  }
}

/// Rows of one piece.
template <payload What>
void move_whole_rows(const run_format& f, const run* runs, index_t count) {
  constexpr bool numbers = What == payload::numbers;
  const bool dense = f.to_steps == nullptr && f.from_steps == nullptr && f.to_stride == f.bytes;
  const bool fed = f.suits_feeds(What);
  if (!numbers && dense && f.from_stride * f.step == f.bytes && (!fed || f.stream != streaming::off || count == 1)) {
    return move_stretches(f, runs, count);
  }
  if (fed) return JAGGED_DETAIL_DISPATCH(f.vectors, write_dense_runs<What>(f, runs, count));
  if (numbers && dense && f.from_stride == 0) return repeat_numbers(f, runs, count);
  if (!numbers && f.bytes >= wide_row_bytes) return move_wide(f, runs, count);
  with_row_mover<What>(f.bytes, [&](auto move) {
    if (f.to_steps != nullptr) {
      (f.from_steps != nullptr ? move_narrow<true, true, decltype(move)>
                               : move_narrow<true, false, decltype(move)>)(f, runs, count, move);
    } else {
      (f.from_steps != nullptr ? move_narrow<false, true, decltype(move)>
                               : move_narrow<false, false, decltype(move)>)(f, runs, count, move);
    }
  });
}

/// Rows in several pieces, such as channel-first ones: a piece at a time, over few enough tokens to stay in cache.
template <payload What>
JAGGED_DETAIL_NOINLINE void move_pieces(const run_format& f, const run* runs, index_t count) {
  constexpr index_t block_tokens = 128;
  const move_job& job = *f.job;
  run block[block_tokens];
  index_t listed = 0;
  index_t tokens = 0;
  const auto flush = [&] {
    run moved[block_tokens];
    for (index_t piece = 0; piece < job.row.pieces && listed > 0; ++piece) {
      const index_t to = job.row.offset(job.to, f.sequence, piece);
      const index_t from = job.row.offset(job.from, f.sequence, piece);
      for (index_t i = 0; i < listed; ++i) {
        moved[i] = {block[i].to + to, block[i].from + from, block[i].to_token, block[i].from_token, block[i].count};
      }
      move_whole_rows<What>(f, moved, listed);
    }
    listed = tokens = 0;
  };
  for (const run* r = runs; r != runs + count; ++r) {
    const bool fills = r->from_token == none;
    for (index_t done = 0; done < r->count;) {
      const index_t part = min(r->count - done, block_tokens);
      block[listed++] = {r->to, r->from, r->to_token + done, fills ? none : r->from_token + done * f.step, part};
      done += part;
      tokens += part;
      if (tokens >= block_tokens) flush();
    }
  }
  flush();
}

/// Collects runs and carries them out when it is full. A loop that adds many borrows the `cursor` into a local.
template <payload What>
class run_queue {
 public:
  explicit run_queue(const run_format& first) : format(first) {}
  run_queue(const run_queue&) = delete;
  run_queue& operator=(const run_queue&) = delete;
  ~run_queue() {
    if (format.stream != streaming::off) finish_streaming();
  }

  /// Drops an empty run without a branch.
  JAGGED_DETAIL_INLINE void add(run*& at, const run& r) {
    *at = r;
    at += r.count > 0;
    if (at == runs_ + capacity) at = carry_out(at);
  }

  void flush() { cursor = carry_out(cursor); }

  run_format format;
  run* cursor = runs_;

 private:
  static constexpr index_t capacity = 256;

  JAGGED_DETAIL_NOINLINE run* carry_out(const run* end) {
    const index_t count = end - runs_;
    if (count == 0) return runs_;
    if constexpr (What == payload::rows) {
      if (format.job->row.pieces > 1) return move_pieces<What>(format, runs_, count), runs_;
    }
    move_whole_rows<What>(format, runs_, count);
    return runs_;
  }

  run runs_[capacity];
};

}  // namespace jagged::detail
