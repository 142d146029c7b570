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
