// Softmax and logsumexp of floats, compiled once for each instruction set.

using floats = vector<float>;

/// exp(x) for x <= 0, within 2 ulp. Results below the least normal float are 0, and NaN stays NaN.
JAGGED_DETAIL_INLINE floats exp_of_negative(floats x) {
  // x = k ln 2 + r with |r| <= ln 2 / 2. The first part of ln 2 has few bits, so its product with k is exact.
  const words k = __builtin_convertvector((x > -88.0F ? x : splat(-88.0F)) * 1.44269504F - 0.5F, words);
  const floats whole = __builtin_convertvector(k, floats);
  const floats r = x - whole * 0.693359375F + whole * 2.12194440e-4F;
  const floats r2 = r * r;
  const floats series =
      (0.5F + r * (1.0F / 6)) + r2 * ((1.0F / 24 + r * (1.0F / 120)) + r2 * (1.0F / 720 + r * (1.0F / 5040)));
  return x < -87.3F ? floats{} : (1.0F + (r + r2 * series)) * bits_as<floats>((k + 127) << 23);
}

/// exp(x - peak), which is 1 where both are the same infinity.
JAGGED_DETAIL_INLINE floats exp_below(floats x, floats peak) {
  return exp_of_negative(x == peak ? floats{} : x - peak);
}

JAGGED_DETAIL_INLINE floats first_lanes(floats v, index_t count) {
  return lane_numbers() < static_cast<std::int32_t>(count) ? v : floats{};
}

/// For n adjacent elements. With `Keeps`, each exponential is also stored at `to`.
template <bool Keeps>
JAGGED_DETAIL_INLINE exponentials<float> sum_exponentials(index_t from, index_t n, index_t to) {
  constexpr index_t lanes = lane_count<float>;
  const floats peak = across<jagged::max, float>(fold_lanes<jagged::max, float>(from, n));
  floats total{};
  for (index_t i = 0; i < n; i += lanes) {
    const floats e = first_lanes(exp_below(load_first<float>(from + 4 * i, n - i, peak), peak), n - i);
    if constexpr (Keeps) store_first<float>(to + 4 * i, n - i, e);
    total += e;
  }
  return {peak[0], across<sum, float>(total)[0]};
}

template <bool Log>
JAGGED_DETAIL_INLINE floats normalized(floats x, floats peak, floats factor) {
  return Log ? x - peak - factor : exp_of_negative(x - peak) * factor;
}

/// Whole sequences [begin, end), each an array of single elements.
template <bool Log>
void softmax_arrays(const column_job& job, index_t begin, index_t end) {
  constexpr index_t lanes = lane_count<float>;
  const floats lowest = splat(extremes<float>::lowest());
  const origins from_origin(job.x.at);
  const origins to_origin(job.out.at);
  const index_t* const offsets = job.x.at.offsets;
  for (index_t b = begin; b < end; ++b) {
    const index_t n = offsets[b + 1] - offsets[b];
    if (n == 0) continue;
    const index_t from = from_origin(b);
    const index_t to = to_origin(b);
    if (!Log && n <= lanes) {
      const floats x = load_first<float>(from, n, lowest);
      const floats e = exp_of_negative(x - across<max_of_numbers, float>(x));
      store_first<float>(to, n, e / across<sum, float>(e));
      continue;
    }
    if (!Log && n <= 2 * lanes) {
      const floats x = load_vector<floats>(from);
      const floats y = load_first<float>(from + vector_bytes, n - lanes, lowest);
      const floats peak = across<max_of_numbers, float>(merged<max_of_numbers>(x, y));
      const floats e = exp_of_negative(x - peak);
      const floats f = exp_of_negative(y - peak);
      const floats scale = 1.0F / across<sum, float>(e + f);
      store_vector(to, e * scale);
      store_first<float>(to + vector_bytes, n - lanes, f * scale);
      continue;
    }
    const exponentials<float> s = softmaxing<float, Log>::conclude(sum_exponentials<!Log>(from, n, to));
    for (index_t i = 0; i < n; i += lanes) {
      const floats x = load_first<float>((Log ? from : to) + 4 * i, n - i, floats{});
      store_first<float>(to + 4 * i, n - i, Log ? x - s.peak - s.total : x * s.total);
    }
  }
}

/// As `fold_columns`.
template <class State>
void fold_exponentials(const column_job& job, const block_of_rows& block, State* states) {
  constexpr index_t lanes = lane_count<float>;
  const token_cursor x = block.in<float>(job.x);
  if (block.columns == 1) {
    *states = sum_exponentials<false>(x(block.begin), block.end - block.begin, 0);
    return;
  }
  for (index_t c = 0; c < block.columns; c += lanes) {
    const index_t left = block.columns - c;
    floats peak = splat(extremes<float>::lowest());
    floats total{};
    for (index_t t = block.begin; t < block.end; ++t)
      peak = merged<jagged::max>(peak, load_first<float>(x(t) + 4 * c, left, peak));
    for (index_t t = block.begin; t < block.end; ++t)
      total += exp_below(load_first<float>(x(t) + 4 * c, left, peak), peak);
    for (int i = 0; i < min(left, lanes); ++i) states[c + i] = {peak[i], total[i]};
  }
}

/// As `apply_columns`.
template <bool Log>
void apply_softmax(const column_job& job, const block_of_rows& block, const exponentials<float>* states) {
  constexpr index_t lanes = lane_count<float>;
  const token_cursor x = block.in<float>(job.x);
  const token_cursor out = block.in<float>(job.out);
  floats peak = splat(states->peak);
  floats factor = splat(states->total);
  if (block.columns == 1) {
    for (index_t t = block.begin; t < block.end; t += lanes) {
      store_first<float>(out(t), block.end - t,
                         normalized<Log>(load_first<float>(x(t), block.end - t, peak), peak, factor));
    }
    return;
  }
  for (index_t c = 0; c < block.columns; c += lanes) {
    const index_t left = block.columns - c;
    for (int i = 0; i < min(left, lanes); ++i) {
      peak[i] = states[c + i].peak;
      factor[i] = states[c + i].total;
    }
    for (index_t t = block.begin; t < block.end; ++t) {
      store_first<float>(out(t) + 4 * c, left,
                         normalized<Log>(load_first<float>(x(t) + 4 * c, left, peak), peak, factor));
    }
  }
}
