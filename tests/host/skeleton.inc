// A kernel to copy. Begin with its idea and a small case:
//
// Doubles each sequence of adjacent floats. Its last vector is partial, and may run on into the next sequence.
//
//   4 lanes, lengths [5, 2]: vectors at the elements 0, 4 and 5. The second spills into 5 to 7, which the third
//   rewrites.
//
// simd/each_target.inc compiles this file once for each instruction set, inside that set's namespace. So it has no
// includes and no namespace, `lane_count` and `vector` follow the set, and no vector passes through a lambda.

/// Sequences [begin, end). See `no_slack` for the limits.
inline void double_sequences(const token_rows& x, const token_rows& out, index_t begin, index_t end, address_t x_limit,
                             address_t out_limit) {
  constexpr int lanes = lane_count<float>;
  // Copy what the loop needs into locals, or each store makes the compiler load it again.
  const origins from(x);
  const origins to(out);
  const index_t* const offsets = x.offsets;
  for (index_t b = begin; b < end; ++b) {
    const index_t n = offsets[b + 1] - offsets[b];
    for (index_t i = 0; i < n; i += lanes) {
      // With a count and a limit, these mask where the set can, and else overrun as far as they may.
      const index_t count = min(n - i, lanes);
      const vector<float> v = load_elements<float, float, lanes>(from(b) + i * size_of<float>, count, x_limit);
      store_elements<float, float, lanes>(to(b) + i * size_of<float>, v + v, count, out_limit);
    }
  }
}
