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

/// Writes the sum of the slopes' term and both biases, for these rows and the keys [key, key + depth), as `[rows,
/// Pitch]`.
template <index_t Pitch>
JAGGED_DETAIL_NOINLINE hiding write_terms(const attention_job& job, const group_rows& rows, index_t key, index_t depth,
                                          float* to) {
  const score_terms terms = job.terms;
  const index_t group = job.group;
  const index_t keys = job.keys.length(rows.b);
  const index_t first_distance = key - job.own_key(rows.b, 0);
  const floats lanes = convert<float, std::int32_t, float_lanes>(lane_numbers());
  floats least{};
  floats most = all_of(hidden_score);
  index_t t = rows.first == 0 ? 0 : rows.first / group;
  for (index_t r = 0, h = rows.first - t * group; r < rows.count; ++r, to += Pitch) {
    const index_t head = rows.head * group + h;
    const index_t distance = first_distance - t;
    const address_t bias = job.bias_address(rows.b, head, t);
    const address_t by_distance = terms.distance_bias.address + head * terms.distance_bias.strides[0];
    for (index_t j = 0; j < depth; j += float_lanes) {
      floats term{};
      if (terms.bias.given) term = load_clamped(bias, terms.bias.strides[3], keys, key + j);
      if (terms.distance_bias.given) {
        const index_t width = terms.distance_bias.width;
        term += load_clamped(by_distance, terms.distance_bias.strides[1], width, (width >> 1) + distance + j);
      }
      if (terms.slopes.given) {
        const auto far = bits_as<floats>(bits_as<words>(lanes + static_cast<float>(distance + j)) | INT32_MIN);
        term = mul_add(far, all_of(terms.slopes.at(head)), term);
      }
      store_floats(to + j, term);
      least = lower(term, least);
      most = term <= hiding_bias ? most : floats{};
    }
    if (++h == group) h = 0, ++t;
  }
  if (word_bits(bits_as<words>(least <= hiding_bias)) == 0) return hiding::none;
  return word_bits(bits_as<words>(most == 0)) == 0 ? hiding::all : hiding::some;
}
