// What both kernels of attention do to scores, compiled once for each instruction set: the soft cap, the added terms,
// and the weights.

/// e^x = power * (1 + rest), with a power of 2 and |rest| < 0.42. The power is 0 at `least`.
struct split_exponential {
  static constexpr float least = -88;

  floats power;
  floats fraction;
  floats slope;  // rest / fraction

  /// Shorter than `exp_of`, as a weight needs only 2 epsilon, and less where it is tiny.
  JAGGED_DETAIL_INLINE explicit split_exponential(floats x) {
    using bits = vector<std::uint32_t>;
    constexpr float rounder = 0x1.8p23F + 127;  // as in `exp_of`
    constexpr float log2_e = 1.44269504F;
    const auto biased = bits_as<bits>(mul_add(x, all_of(log2_e), all_of(rounder)));
    power = bits_as<floats>(biased << 23);
    fraction = mul_add(x, all_of(log2_e), rounder - bits_as<floats>(biased & 0x7FFFFFFF));
    slope = mul_add(fraction, all_of(0.00132667794F), all_of(0.00967013576F));
    slope = mul_add(fraction, slope, all_of(0.0555070986F));
    slope = mul_add(fraction, slope, all_of(0.240222715F));
    slope = mul_add(fraction, slope, all_of(0.693147016F));
  }
};

/// e^x for x below 88. It is exactly 1 at 0, and 0 from -88 down. NaN stays NaN.
JAGGED_DETAIL_INLINE floats weight_of(floats x) {
  const split_exponential e(higher(all_of(split_exponential::least), x));
  return mul_add(e.slope, e.fraction, all_of(1)) * e.power;
}

/// Each of `count` scores, rounded up to vectors, becomes `cap * tanh(score / cap)`. It goes by way of e^2x - 1, so
/// that a score far below the cap keeps its precision.
JAGGED_DETAIL_INLINE void cap_scores(float* scores, index_t count, float cap) {
  constexpr float saturated = 20;
  const float twice_over_cap = 2 / std::max(cap, 1e-37F);
  for (index_t i = 0; i < count; i += float_lanes) {
    const floats x = load_floats(scores + i) * twice_over_cap;
    const split_exponential e(lower(all_of(saturated), higher(all_of(-saturated), x)));
    const floats less_one = mul_add(e.slope * e.fraction, e.power, e.power - 1);
    store_floats(scores + i, less_one / (less_one + 2) * cap);
  }
}

JAGGED_DETAIL_INLINE floats with_term(floats score, floats term) {
  return term <= hiding_bias ? all_of(hidden_score) : score + term;
}

/// A bit for each of `count` scores that is hidden.
inline std::uint64_t hidden_bits(const float* scores, index_t stride, index_t count) {
  std::uint64_t bits = 0;
  for (index_t j = 0; j < count; ++j)
    bits |= std::uint64_t{bits_as<std::int32_t>(scores[j * stride]) == bits_as<std::int32_t>(hidden_score)} << j;
  return bits;
}

/// Entries [first, first + lanes) of a row of `width` floats. Those outside it get the nearest end.
JAGGED_DETAIL_INLINE floats load_clamped(address_t row, byte_stride stride, index_t width, index_t first) {
  constexpr index_t N = float_lanes;
  if (stride == size_of<float> && first >= 0 && first + N <= width) return load_vector<floats>(row + first * stride);
  if (first + N <= 1 || first >= width - 1 || stride == 0)
    return all_of(load<float>(row + (first < 0 ? 0 : width - 1) * stride));
  if (stride == size_of<float> && width >= N) {
    const index_t start = clamp(first, 0, width - N);
    const words wanted = lane_numbers() + static_cast<std::int32_t>(first - start);
    const words order = lower(higher(wanted, words{}), words{} + (float_lanes - 1));
    return bits_as<floats>(permute(load_vector(row + start * stride), order));
  }
  float gathered[N];
  for (index_t i = 0; i < N; ++i) gathered[i] = load<float>(row + clamp(first + i, 0, width - 1) * stride);
  return load_floats(gathered);
}

/// The same for `count` entries.
JAGGED_DETAIL_NOINLINE inline const float* copy_clamped(address_t row, byte_stride stride, index_t width, index_t first,
                                                        index_t count, float* to) {
  for (index_t j = 0; j < count; j += float_lanes) store_floats(to + j, load_clamped(row, stride, width, first + j));
  return to;
}

/// Adds a block of such entries to those at `terms`, or puts them there.
template <bool Adds, int... J>
JAGGED_DETAIL_INLINE void take_clamped(address_t row, byte_stride stride, index_t width, index_t first, float* terms,
                                       std::integer_sequence<int, J...> /*vectors*/) {
  constexpr index_t N = float_lanes;
  constexpr index_t count = sizeof...(J) * N;
  float copied[count];
  const float* from = pointer_to<const float>(row + first * stride);
  index_t step = N;
  if (first + count <= 1 || first >= width - 1) {
    store_floats(copied, all_of(load<float>(row + (first < 0 ? 0 : width - 1) * stride)));
    from = copied;
    step = 0;
  } else if (stride != size_of<float> || first < 0 || first + count > width) {
    from = copy_clamped(row, stride, width, first, count, copied);
  }
  (store_floats(terms + J * N,
                Adds ? load_floats(terms + J * N) + load_floats(from + J * step) : load_floats(from + J * step)),
   ...);
}

template <int... J>
JAGGED_DETAIL_INLINE hiding write_terms_in(const attention_job& job, const group_rows& rows, index_t key, float* to,
                                           std::integer_sequence<int, J...> vectors) {
  constexpr index_t N = float_lanes;
  constexpr index_t pitch = sizeof...(J) * N;
  const index_t group = job.group;
  const index_t count = rows.count;
  const index_t first_head = rows.head * group;
  const index_t first_query = rows.first == 0 ? 0 : rows.first / group;
  const index_t start = first_head + rows.first - first_query * group;
  const index_t first_distance = key - job.own_key(rows.b, 0);
  const auto next_row = [=](index_t& t, index_t& head) {
    if (++head == first_head + group) head = first_head, ++t;
  };
  floats least[] = {(static_cast<void>(J), floats{})...};
  bool adds = false;
  if (job.terms.bias.given) {
    const float_table<4> bias = job.terms.bias;
    const index_t keys = job.keys.length(rows.b);
    const address_t origin = job.bias_address(rows.b, 0, 0);
    const bool is_whole = bias.strides[3] == size_of<float> && key + pitch <= keys;
    for (index_t r = 0, t = first_query, head = start; r < count; ++r, next_row(t, head)) {
      const address_t row = origin + head * bias.strides[1] + t * bias.strides[2];
      float* const terms = to + r * pitch;
      const float* const from = __builtin_expect(is_whole, 1)
                                    ? pointer_to<const float>(row) + key
                                    : copy_clamped(row, bias.strides[3], keys, key, pitch, terms);
      const floats v[] = {load_floats(from + J * N)...};
      ((J * N % 16 == 0 ? prefetch(address_of(from) + (pitch + J * N + 15) * size_of<float>) : void()), ...);
      ((store_floats(terms + J * N, v[J]), least[J] = lower(v[J], least[J])), ...);
    }
    adds = true;
  }
  if (job.terms.distance_bias.given) {
    const float_table<2> table = job.terms.distance_bias;
    for (index_t r = 0, t = first_query, head = start; r < count; ++r, next_row(t, head)) {
      const address_t row = table.address + head * table.strides[0];
      const index_t first = (table.width >> 1) + first_distance - t;
      adds ? take_clamped<true>(row, table.strides[1], table.width, first, to + r * pitch, vectors)
           : take_clamped<false>(row, table.strides[1], table.width, first, to + r * pitch, vectors);
    }
    adds = true;
  }
  if (job.terms.slopes.given) {
    const float_table<1> slopes = job.terms.slopes;
    const floats lanes = convert<float, std::int32_t, float_lanes>(lane_numbers());
    for (index_t r = 0, t = first_query, head = start; r < count; ++r, next_row(t, head)) {
      const floats distances = lanes + static_cast<float>(first_distance - t);
      const floats slope = all_of(slopes.at(head));
      float* const terms = to + r * pitch;
      (store_floats(terms + J * N, mul_add(bits_as<floats>(bits_as<words>(distances + float{J * N}) | INT32_MIN), slope,
                                           adds ? load_floats(terms + J * N) : floats{})),
       ...);
    }
  }
  return (word_bits(bits_as<words>(least[J] <= hiding_bias)) | ...) == 0 ? hiding::none : hiding::some;
}

/// Writes the sum of the slopes' term and both biases as `[rows, Pitch]`, for the keys from `key`, of which `depth`
/// count.
template <index_t Pitch>
JAGGED_DETAIL_NOINLINE hiding write_terms(const attention_job& job, const group_rows& rows, index_t key, index_t depth,
                                          float* to) {
  const hiding hidden = write_terms_in(job, rows, key, to, std::make_integer_sequence<int, Pitch / float_lanes>{});
  for (index_t r = 0; hidden == hiding::some && r < rows.count; ++r) {
    for (index_t j = 0; j < depth; j += float_lanes) {
      if (word_bits(bits_as<words>(load_floats(to + r * Pitch + j) <= hiding_bias)) != (1U << float_lanes) - 1)
        return hidden;
    }
  }
  return hidden == hiding::some ? hiding::all : hidden;
}
