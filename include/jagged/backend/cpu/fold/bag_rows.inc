// Sums and extremes of picked rows, plain or quantised, compiled once for each instruction set. The count of vectors is
// chosen once for a call, and a bag is walked with all of them in registers. See bag_walks.hpp.
//
//   20 columns in 16 lanes: the vectors at 4 and 0. Both store the same sums to the columns 4 to 15.

template <class ColumnOp, class W, int N>
class bag_rows : lane_op<ColumnOp, W, N> {
  using base = lane_op<ColumnOp, W, N>;
  using typename base::fold_type;
  using typename base::Op;
  using typename base::Out;
  using typename base::value;
  using typename base::X;
  using typename base::Y;
  using factor = pack<std::conditional_t<decodes<ColumnOp>, float, W>, N>;

  static constexpr int most = N == 1 ? 4 : N < lane_count<W> ? 2 : vector_registers == 16 ? 12 : 16;
  static constexpr index_t bits = element_bits<ColumnOp>;
  static constexpr real_format rowwise_format = bits == 4 ? real_format::half : real_format::single;

 public:
  static fold_kernels kernels() { return {run, merge_rows, N, size_of<value>, false, finish, true}; }

 private:
  /// `fold_kernels::run`, for blocks of at least N columns.
  static void run(const column_task& task, const void* op) {
    const coded_table* coded = nullptr;
    if constexpr (decodes<ColumnOp>) coded = &static_cast<const ColumnOp*>(op)->table;
    const index_t width = coded != nullptr ? coded->block_columns : task.columns;
    const index_t vectors = vectors_in_walk(width, N, most);
    bag_kernel kernel{with_room_for<1>(vectors),
                      vectors,
                      min(vectors * N, width),
                      bits,
                      task.concludes ? size_of<Out> : size_of<W>,
                      false};
    if constexpr (decodes<ColumnOp>) {
      kernel.rowwise = is_rowwise(*coded, *task.row, bits, rowwise_format);
      if (!kernel.rowwise) kernel.walk = walk<most, false>;
    }
    bag_walker(task, op, kernel, coded, ColumnOp::has_y).run();
  }

  /// A kernel for `Room` vectors also takes fewer, by branches that always go the same way.
  template <int Room>
  static decltype(bag_kernel::walk) with_room_for([[maybe_unused]] index_t vectors) {
    if constexpr (Room < most) {
      if (vectors > Room) return with_room_for<std::min(2 * Room, most)>(vectors);
    }
    return walk<Room, true>;
  }

  /// A `Usual` table is plain or rowwise, and fills more than half of the room.
  template <int Room, bool Usual>
  static void walk(const bag_walk& bags, const void* op) {
    each_bag<Usual>(bags, *static_cast<const ColumnOp*>(op), std::make_integer_sequence<int, Room>{});
  }

  template <bool Usual, int... K>
  JAGGED_DETAIL_INLINE static void each_bag(const bag_walk& bags, const ColumnOp& op,
                                            std::integer_sequence<int, K...> /*vectors*/) {
    constexpr int room = sizeof...(K);
    constexpr int lines = (room * N * bits / 8 + (decodes<ColumnOp> ? bits : 0) + cache_line - 1) / cache_line;
    const fold_type f(op.op);
    const held<room, Usual> in{bags.vectors, room == 1 ? 0 : bags.columns - N};
    const index_t odd = N == 1 ? bags.odd : 0;
    const spaced elements = bags.elements;
    const byte_stride to_scale = bags.scales.first - elements.first;
    const index_t* offset = bags.offsets;
    address_t entry = bags.ids(*offset);
    [[maybe_unused]] address_t weight_at = ColumnOp::has_y ? bags.weights(*offset) : 0;
    address_t to = bags.out.first;
    for (const index_t* const stop = offset + bags.count; offset < stop; ++offset, to += bags.out.stride) {
      const address_t end = bags.ids(offset[1]);
      if (__builtin_expect(entry == end, 0)) {
        for (index_t column = 0; column < bags.columns; ++column) pointer_to<Out>(to)[column] = op.if_empty;
        continue;
      }
      value s[] = {(static_cast<void>(K), f.identity())...};
      do {
        if (bags.ahead != 0)
          prefetch_row<Usual>(bags, min(entry + bags.ahead, bags.last_id), std::make_integer_sequence<int, lines>{});
        const index_t id = N > 1 || bags.low_halves ? load<std::uint32_t>(entry) : load<index_t>(entry);
        const address_t row = elements(id);
        factor scale{};
        factor bias{};
        if constexpr (decodes<ColumnOp>) {
          bias = Usual ? splat_real<N>(rowwise_format, row + to_scale + bits / 2)
                       : splat_real<N>(op.table.biases.format, bags.biases(id));
          scale = Usual ? splat_real<N>(rowwise_format, row + to_scale)
                        : splat_real<N>(op.table.scales.format, bags.scales(id));
          scale = code_lanes<ColumnOp::format, N>::prepare(scale, bias);
        }
        value weight{};
        if constexpr (ColumnOp::has_y) {
          weight = splat<W, N>(load_elements<Y, W, 1>(weight_at));
          weight_at += bags.weights.stride;
        }
        (void)((in.has(K) && (s[K] = add(s[K], element(row, odd + in.column(K), scale, bias), weight), true)) && ...);
      } while ((entry += bags.ids.stride) != end);
      if (__builtin_expect(bags.concludes, 1)) {
        const index_t n = offset[1] - offset[0];
        (void)((in.has(K) &&
                (store_elements<Out, W, N>(to + in.column(K) * size_of<Out>, base::finish(f, in_order(s[K]), n)),
                 true)) &&
               ...);
      } else {  // a state is one number, so a row of states is as a row of results is
        (void)((in.has(K) && (store_vector(to + in.column(K) * size_of<W>, in_order(s[K])), true)) && ...);
      }
    }
  }

  /// The vectors of a walk. Number 0 is its last.
  template <int Room, bool OverHalf>
  struct held {
    index_t vectors;
    index_t last;

    JAGGED_DETAIL_INLINE bool has(int k) const { return k <= (OverHalf ? Room / 2 : 0) || k < vectors; }
    JAGGED_DETAIL_INLINE index_t column(int k) const { return k == 0 ? last : (k - 1) * N; }
  };

  /// Not a loop: the processor would take its one instruction for a stream, and fetch more lines than the row has.
  template <bool Usual, int... Line>
  JAGGED_DETAIL_INLINE static void prefetch_row(const bag_walk& bags, address_t entry,
                                                std::integer_sequence<int, Line...> /*lines*/) {
    const index_t id = load<std::uint32_t>(entry);
    const address_t row = bags.elements(id);
    (void)(((Line == 0 || Line * cache_line < bags.lines_bytes) && (prefetch(row + Line * cache_line), true)) && ...);
    prefetch(row + bags.tail);
    if constexpr (!Usual) prefetch(bags.scales(id)), prefetch(bags.biases(id));
  }

  JAGGED_DETAIL_INLINE static value element(address_t row, index_t i, [[maybe_unused]] factor scale,
                                            [[maybe_unused]] factor bias) {
    if constexpr (decodes<ColumnOp>) {
      return convert<W, float, N>(code_lanes<ColumnOp::format, N>::load(row, i, scale, bias));
    } else {
      return load_elements<X, W, N>(row + i * size_of<X>);
    }
  }

  JAGGED_DETAIL_INLINE static value in_order(value s) {
    if constexpr (decodes<ColumnOp> && N > 1) return code_lanes<ColumnOp::format, N>::in_order(s);
    return s;
  }

  JAGGED_DETAIL_INLINE static value add(value s, value x, value weight) {
    if constexpr (ColumnOp::has_y && is_one_of<Op, sum, mean>) return mul_add(x, weight, s);
    return fold_type::merge(s, term_of<Op, ColumnOp::has_y>(x, weight));
  }

  /// `fold_kernels::merge`.
  static void merge_rows(const void* /*op*/, address_t to, address_t left, address_t right, index_t columns) {
    for (index_t at = 0; at < columns * size_of<W>; at += size_of<value>)
      store_vector(to + at, fold_type::merge(load_vector<value>(left + at), load_vector<value>(right + at)));
  }

  /// Writes the results of one long bag from its states.
  static void finish(const column_task& task, const void* op) {
    const fold_type f(static_cast<const ColumnOp*>(op)->op);
    const index_t n = task.offsets[task.begin + 1] - task.offsets[task.begin];
    for (index_t next = 0; next < task.columns; next += N) {
      const index_t column = min(next, task.columns - N);
      store_elements<Out, W, N>(task.out.origin(task.begin) + column * size_of<Out>,
                                base::finish(f, load_vector<value>(task.states + column * size_of<W>), n));
    }
  }
};

/// The kernels for blocks of `width` columns, or none if a set with narrower vectors should take them. The narrowest
/// set that converts fp16 keeps those for itself.
template <class ColumnOp, class W>
fold_kernels bag_kernels(index_t width) {
  if (width >= lane_count<W>) return bag_rows<ColumnOp, W, lane_count<W>>::kernels();
  if constexpr (converts_fp16 && !masks_bytes && std::is_same_v<typename ColumnOp::x, fp16>) {
    constexpr int half = lane_count<W> / 2;
    return width >= half ? bag_rows<ColumnOp, W, half>::kernels() : bag_rows<ColumnOp, W, 1>::kernels();
  }
  return {};
}
