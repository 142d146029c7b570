// The kernel of `copy_small`, compiled once for each instruction set. It fills all cells, and then writes the tokens.
//
//   Parts [[a], [b c]] and [[d], []], padded to 3: [. . . . . .] becomes [a d . b c .].

inline void copy_small(const small_copy& c) {
  if (c.cell_bytes > 0) write_segment(c.cells, fill_source(c.pattern), c.cell_bytes, 4 * vector_bytes);
  const index_t bytes = c.row_bytes;
  if (c.part_count == 1) {  // in locals, which no store can change
    const origins to = c.to;
    const small_side from = c.parts[0];
    for (index_t b = 0, count = c.count; b < count; ++b)
      write_segment(to(b), forward_source(from.origin(b), 0), (from.offsets[b + 1] - from.offsets[b]) * bytes,
                    2 * vector_bytes);
    return;
  }
  for (index_t b = 0, count = c.count; b < count; ++b) {
    address_t to = c.to(b);
    for (const small_side* part = c.parts; part != c.parts + c.part_count; ++part) {
      const index_t size = (part->offsets[b + 1] - part->offsets[b]) * bytes;
      write_segment(to, forward_source(part->origin(b), 0), size, 2 * vector_bytes);
      to += size;
    }
  }
}
