// The general way to move rows: the walk over a batch queues segments, and the kernel that suits their rows and strides
// carries them out. The walk is compiled once for each map, and the kernels only once.
//
//   Lengths [2, 3] padded to 3 queue three segments: 2 tokens, 1 fill and 3 tokens.
#pragma once

#include <jagged/backend/cpu/move/strategy.hpp>
#include <jagged/backend/cpu/move/strided.hpp>

namespace jagged::detail {

JAGGED_DETAIL_NOINLINE inline void fill_segment(const move_format& f, const segment& s) {
  if (f.to_steps == nullptr && f.to_stride == f.bytes) return f.fill(f.stream, f.to_address(s), s.count * f.bytes);
  for (index_t i = 0; i < s.count; ++i) f.fill(f.stream, f.to_address(s, i), f.bytes);
}

/// Narrow rows, one at a time.
template <bool ToSteps, bool FromSteps, class Copy>
JAGGED_DETAIL_NOINLINE void move_narrow(const move_format& f, const segment* segments, index_t count, Copy copy) {
  const byte_stride to_stride = f.to_stride;
  const byte_stride from_stride = f.from_stride;
  const index_t direction = f.direction;
  const index_t* const to_steps = f.to_steps;
  const index_t* const from_steps = f.from_steps;
  for (const segment* next = segments; next != segments + count; ++next) {
    const segment s = *next;
    if (s.from_token == none) {
      fill_segment(f, *next);
      continue;
    }
    const auto move = [&](index_t t, index_t source) {
      copy(s.to + (ToSteps ? to_steps[t] : t) * to_stride,
           s.from + (FromSteps ? from_steps[source] : source) * from_stride);
    };
    const index_t last = s.to_token + s.count - 1;
    for (index_t t = s.to_token, source = s.from_token; t < last; t += 2, source += 2 * direction) {
      move(t, source);
      move(t + 1, source + direction);
    }
    move(last, s.from_token + (s.count - 1) * direction);
  }
}

inline void move_wide(const move_format& shared, const segment* segments, index_t count) {
  const move_format f = shared;
  listed_rows rows(shared);
  for (const segment* next = segments; next != segments + count; ++next) {
    const segment s = *next;
    if (s.from_token == none) {
      fill_segment(shared, s);
    } else {
      for (index_t i = 0; i < s.count; ++i) rows.add(f.to_address(s, i), f.from_address(s, i));
    }
  }
  rows.flush();
}

/// Segments that are one block of bytes on both sides.
inline void move_blocks(const move_format& f, const segment* segments, index_t count) {
  for (const segment* s = segments; s != segments + count; ++s) {
    s->from_token == none ? fill_segment(f, *s)
                          : copy_bytes(f.stream, f.to_address(*s), f.from_address(*s), s->count * f.bytes);
  }
}

/// Adjacent rows from an index, such as all of a grouping's.
inline void gather_segment(const move_format& f, const segment& s) {
  if (s.from_token == none) return fill_segment(f, s);
  gather_listed<index_t>(f.to_address(s), s.from, f.from_stride, address_of(f.from_steps + s.from_token),
                         size_of<index_t>, f.bytes, s.count);
}

/// Segments of one number of 1 or 2 bytes, as in a mask.
inline void repeat_numbers(const move_format& f, const segment* segments, index_t count) {
  for (const segment* s = segments; s != segments + count; ++s) {
    const auto word =
        static_cast<std::uint32_t>(f.bytes == 1 ? (s->from & 0xFF) * 0x01010101 : (s->from & 0xFFFF) * 0x10001);
    write_bytes(f.to_address(*s), pattern_source{s->from_token == none ? f.fill.pattern : bytes16{} + word},
                s->count * f.bytes);
  }
}

/// Rows of one piece.
template <payload What, move_set Set>
JAGGED_DETAIL_NOINLINE void move_segments(const move_format& f, const segment* segments, index_t count) {
  const segment_kernel kernel = choose_segment_kernel(f, What == payload::rows, count);
  if constexpr (What == payload::rows) {
    if (kernel == segment_kernel::blocks) return move_blocks(f, segments, count);
    if constexpr (Set != move_set::elements) {
      if (kernel == segment_kernel::wide_rows) return move_wide(f, segments, count);
    }
    if constexpr (Set == move_set::general) {
      if (kernel == segment_kernel::one_gather) return gather_segment(f, *segments);
    }
  } else if (kernel == segment_kernel::repeated_number) {
    return repeat_numbers(f, segments, count);
  }
  if (kernel == segment_kernel::vectors)
    return JAGGED_DETAIL_DISPATCH(f.vectors, write_dense_segments<What>(f, segments, count));
  with_narrow_copier<What, Set>(f.bytes, [&](auto copy) {
    if constexpr (Set == move_set::general) {
      if (f.to_steps != nullptr && f.from_steps != nullptr) return move_narrow<true, true>(f, segments, count, copy);
      if (f.to_steps != nullptr) return move_narrow<true, false>(f, segments, count, copy);
      if (f.from_steps != nullptr) return move_narrow<false, true>(f, segments, count, copy);
    }
    move_narrow<false, false>(f, segments, count, copy);
  });
}

/// Rows whose pieces lie near one another, such as flipped columns: each segment is a plane of tokens and pieces.
inline void move_planes(const move_format& f, const segment* segments, index_t count) {
  const move_job& job = *f.job;
  const int axis = job.row.axes - 1;
  const index_t columns = job.row.extents[axis];
  const byte_stride to_column = job.to.inner_strides_of(f.sequence)[axis];
  const byte_stride from_column = job.from.inner_strides_of(f.sequence)[axis];
  const bool by_step = f.to_steps != nullptr || f.from_steps != nullptr;
  for (index_t piece = 0; piece < job.row.pieces; piece += columns) {
    const byte_stride to = job.row.offset(job.to, f.sequence, piece);
    const byte_stride from = job.row.offset(job.from, f.sequence, piece);
    for (const segment* s = segments; s != segments + count; ++s) {
      const index_t rows = by_step ? 1 : s->count;
      for (index_t i = 0; i < s->count; i += rows) {
        plane p{to + f.to_address(*s, i), address_of(&f.fill.pattern), rows, f.to_stride, 0, columns, to_column, 0};
        if (s->from_token != none) {
          p.from = from + f.from_address(*s, i);
          p.from_row = f.from_stride * f.direction;
          p.from_column = from_column;
        }
        copy_plane(p, f.bytes, f.vectors);
      }
    }
  }
}

/// Rows whose pieces lie far apart, such as channel-first ones: a piece at a time, over few enough tokens to stay in
/// cache.
template <move_set Set>
void move_pieces(const move_format& f, const segment* segments, index_t count) {
  const move_job& job = *f.job;
  segment block[tuning::piece_tokens];
  index_t listed = 0;
  index_t tokens = 0;
  const auto flush = [&] {
    segment moved[tuning::piece_tokens];
    for (index_t piece = 0; piece < job.row.pieces && listed > 0; ++piece) {
      const byte_stride to = job.row.offset(job.to, f.sequence, piece);
      const byte_stride from = job.row.offset(job.from, f.sequence, piece);
      for (index_t i = 0; i < listed; ++i) {
        moved[i] = {block[i].to + to, block[i].from + from, block[i].to_token, block[i].from_token, block[i].count};
      }
      move_segments<payload::rows, Set>(f, moved, listed);
    }
    listed = tokens = 0;
  };
  for (const segment* s = segments; s != segments + count; ++s) {
    const bool fills = s->from_token == none;
    for (index_t done = 0; done < s->count;) {
      const index_t part = min(s->count - done, tuning::piece_tokens);
      block[listed++] = {s->to, s->from, s->to_token + done, fills ? none : s->from_token + done * f.direction, part};
      done += part;
      tokens += part;
      if (tokens >= tuning::piece_tokens) flush();
    }
  }
  flush();
}

/// Collects segments and carries them out when it is full. A loop that adds many borrows the `cursor` into a local.
template <payload What, move_set Set = move_set::general>
class segment_queue {
 public:
  explicit segment_queue(const move_format& first) : format(first) {}
  segment_queue(const segment_queue&) = delete;
  segment_queue& operator=(const segment_queue&) = delete;
  ~segment_queue() { finish_streaming(format.stream); }

  /// Drops an empty segment without a branch.
  JAGGED_DETAIL_INLINE void add(segment*& at, const segment& s) {
    *at = s;
    at += s.count > 0;
    if (at == segments_ + capacity) at = carry_out(at);
  }

  void flush() { cursor = carry_out(cursor); }

  move_format format;
  segment* cursor = segments_;

 private:
  static constexpr index_t capacity = tuning::queued_segments;

  JAGGED_DETAIL_NOINLINE segment* carry_out(const segment* end) {
    if constexpr (Set == move_set::general) {
      if (format.job->to.paged() || format.job->from.paged()) return cut_at_pages(end), segments_;
    }
    move(segments_, end - segments_);
    return segments_;
  }

  /// A paged side's tokens count rows as if its pages were adjacent. This gives each page a segment of its own.
  JAGGED_DETAIL_NOINLINE void cut_at_pages(const segment* end) {
    const token_places to = format.job->to;
    const token_places from = format.job->from;
    const int direction = format.direction;
    const auto enter = [](const token_places& side, address_t& origin, index_t& token) {
      const index_t k = whole_pages(token, side.page_size);
      origin += pointer_to<const index_t>(side.index)[k] * side.page_stride;
      token -= k * side.page_size;
    };
    segment parts[capacity];
    index_t count = 0;
    for (const segment* next = segments_; next != end; ++next) {
      for (segment s = *next; s.count > 0;) {
        segment part = s;
        if (to.paged()) {
          enter(to, part.to, part.to_token);
          part.count = min(part.count, to.page_size - part.to_token);
        }
        if (from.paged() && s.from_token != none) {
          enter(from, part.from, part.from_token);
          part.count = min(part.count, direction > 0 ? from.page_size - part.from_token : part.from_token + 1);
        }
        s.to_token += part.count;
        if (s.from_token != none) s.from_token += part.count * direction;
        s.count -= part.count;
        parts[count++] = part;
        if (count == capacity) move(parts, std::exchange(count, 0));
      }
    }
    move(parts, count);
  }

  JAGGED_DETAIL_NOINLINE void move(const segment* segments, index_t count) const {
    if (count == 0) return;
    if constexpr (What == payload::rows && Set != move_set::elements) {
      if (format.job->row.pieces > 1)
        return suits_planes(format) ? move_planes(format, segments, count) : move_pieces<Set>(format, segments, count);
    }
    move_segments<What, Set>(format, segments, count);
  }

  segment segments_[capacity];
};

}  // namespace jagged::detail
