// What takes a recurrence's state past some tokens, compiled once for each instruction set.
//
// A chunk's `memory` has four planes, each with a whole group's lanes for each group: the state, and the chunk's
// product, offset and peak, as `leap` takes them.

template <class W, int N>
struct summary {
  using value = pack<W, N>;

  value product;
  value offset;
  value peak;

  JAGGED_DETAIL_INLINE static value size_of_gate(value gate) { return higher(gate, -gate); }
  JAGGED_DETAIL_INLINE void take(value gate, value x) {
    product = product * gate;
    offset = mul_add(gate, offset, x);
  }
  JAGGED_DETAIL_INLINE void see(value gate) { peak = higher(size_of_gate(gate), peak); }
  JAGGED_DETAIL_INLINE void flush() { product = size_of_gate(product) < least_product<W> ? value{} : product; }

  JAGGED_DETAIL_INLINE void load(address_t state, byte_stride plane) {
    *this = {load_vector<value>(state + plane), load_vector<value>(state + 2 * plane),
             load_vector<value>(state + 3 * plane)};
  }
  JAGGED_DETAIL_INLINE void store(address_t state, byte_stride plane) const {
    store_vector(state + plane, product);
    store_vector(state + 2 * plane, offset);
    store_vector(state + 3 * plane, peak);
  }
};
