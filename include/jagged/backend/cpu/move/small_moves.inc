// The kernel of `copy_small`, compiled once for each instruction set. It fills all cells, and then writes the tokens.
//
//   Parts [[a], [b c]] and [[d], []], padded to 3: [. . . . . .] becomes [a d . b c .].

inline void copy_small(const small_copy& c) {
  if (c.cell_bytes > 0) write_segment(c.cells, fill_source(c.pattern), c.cell_bytes, 4 * vector_bytes);
  const index_t bytes = c.row_bytes;
  const origins to = c.to;  // in locals, which no store can change
  address_t ends[tuning::small_sequences];
  for (index_t k = 0; k < c.part_count; ++k) {
    const small_side from = c.parts[k];
    for (index_t b = 0, count = c.count; b < count; ++b) {
      const address_t at = k == 0 ? to(b) : ends[b];
      const bool single = from.offsets == nullptr;
      const index_t size = single ? bytes : (from.offsets[b + 1] - from.offsets[b]) * bytes;
      write_segment(at, forward_source(from.origin(b), 0), size, single ? vector_bytes : 2 * vector_bytes);
      ends[b] = at + size;
    }
  }
}

/// Whether the running lengths of `count` sequences are the sums of the parts'.
inline bool lengths_add_up(const index_t* offsets, index_t count, const small_side* parts, index_t part_count) {
  using entries = vector<std::uint64_t>;
  constexpr index_t lanes = lane_count<index_t>;
  entries differences{};
  index_t b = 0;
  for (; b + lanes <= count; b += lanes) {
    auto left = load_vector<entries>(address_of(offsets + b));
    for (index_t k = 0; k < part_count; ++k) {
      left -= parts[k].offsets != nullptr ? load_vector<entries>(address_of(parts[k].offsets + b))
                                          : lane_numbers<std::uint64_t>() + static_cast<std::uint64_t>(b);
    }
    differences |= left;
  }
  for (; b <= count; ++b) {
    index_t left = offsets[b];
    for (index_t k = 0; k < part_count && left >= 0; ++k) left -= parts[k].rows_before(b);
    if (left != 0) return false;
  }
  return word_bits(bits_as<words>(differences) != 0) == 0;
}

/// Sequences [begin, end) in blocks that stay in the cache, so that each part has a loop of its own.
inline void concat_blocks(const small_side& to, index_t begin, index_t end, index_t bytes, const small_side* parts,
                          index_t part_count) {
  const origins origin = to.origin;
  address_t next[tuning::tile_sequences];
  const index_t mean = (to.offsets[end] - to.offsets[begin]) * bytes / max(end - begin, 1);
  const index_t block = clamp(tuning::filled_bytes / (mean + 1), 1, tuning::tile_sequences);
  for (index_t stop = 0; begin < end; begin = stop) {
    stop = min(begin + block, end);
    for (index_t b = begin; b < stop; ++b) next[b - begin] = origin(b);
    for (index_t k = 0; k < part_count; ++k) {
      const small_side part = parts[k];
      if (part.offsets == nullptr) {
        append_rows(part.origin, begin, stop, bytes, next);
        continue;
      }
      const index_t all = (part.offsets[stop] - part.offsets[begin]) * bytes;
      const index_t usual = usual_bytes(all, stop - begin, all);
      for (index_t b = begin; b < stop; ++b) {
        const index_t size = (part.offsets[b + 1] - part.offsets[b]) * bytes;
        write_segment(next[b - begin], forward_source(part.origin(b), 0), size, usual);
        next[b - begin] += size;
      }
    }
  }
}
