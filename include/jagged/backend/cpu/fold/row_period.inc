// Where several narrow rows lie in one vector, and how to move them about. Compiled once for each instruction set.

/// For `zip`: a permutation of the first pack.
struct permuted {
  words order;

  template <class V>
  JAGGED_DETAIL_INLINE V operator()(V v, V /*unused*/) const {
    return bits_as<V>(permute(bits_as<words>(v), order));
  }
};

/// For `zip`: the first pack where a word of `mask` is not 0, and else the second.
struct chosen {
  words mask;

  template <class V>
  JAGGED_DETAIL_INLINE V operator()(V a, V b) const {
    const words first = bits_as<words>(a);
    const words second = bits_as<words>(b);
    return bits_as<V>(mask != 0 ? first : second);
  }
};

/// Where the rows of a vector of `W` lie among its words.
template <class W>
struct row_period {
  static constexpr int lane_words = sizeof(W) / 4;
  static constexpr int most_levels = bit_width(lane_count<W>) - 1;

  index_t columns;
  int levels = 0;
  std::int32_t row_words;
  words row;  // of each word

  /// Where words cannot be permuted at run time there is one column, so that all of this is constant.
  JAGGED_DETAIL_INLINE explicit row_period(index_t given)
      : columns(permutes ? given : 1),
        row_words(static_cast<std::int32_t>(columns) * lane_words),
        row(lane_numbers() / lane_words) {
    if constexpr (permutes) {
      while ((columns << (levels + 1)) <= lane_count<W>) ++levels;
      if (columns > 1) row = (lane_numbers() * (256 / row_words + 1)) >> 8;
    } else {
      levels = most_levels;
    }
  }

  JAGGED_DETAIL_INLINE index_t rows() const { return index_t{1} << levels; }
  /// The elements in a vector.
  JAGGED_DETAIL_INLINE index_t used() const { return columns << levels; }
  /// The order in which each row takes the words of row `from`.
  JAGGED_DETAIL_INLINE permuted from_row(words from) const {
    return {(lane_numbers() + (from - row) * row_words) & (lane_count<std::int32_t> - 1)};
  }
};
