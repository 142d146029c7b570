// Range checks of integer arrays, compiled once for each instruction set.

/// While `span` is below half the range, a number is within it just if neither it nor `span` less it has its top bit.
template <class T>
JAGGED_DETAIL_INLINE bool no_sign_in(vector<T> signs, T span) {
  return span <= static_cast<T>(~T{0} >> 1) && word_bits(bits_as<words>(signs >> (8 * sizeof(T) - 1)) != 0) == 0;
}

/// True only if each of n unsigned integers, less `low`, is at most `span`.
template <class T>
bool all_within(address_t address, index_t n, T low, T span) {
  constexpr index_t lanes = lane_count<T>;
  bool bad = false;
  if (n < lanes) {
    for (index_t i = 0; i < n; ++i) bad |= static_cast<T>(load<T>(address + i * size_of<T>) - low) > span;
    return !bad;
  }
  vector<T> signs{};
  for (index_t i = 0; i < n; i += lanes) {
    const vector<T> v = load_vector<vector<T>>(address + min(i, n - lanes) * size_of<T>) - low;
    signs |= v | (span - v);
  }
  return no_sign_in<T>(signs, span);
}

/// True only if tokens [low, high) of a batch of unsigned integers are at most `span`. Short sequences take no branch.
template <class T>
bool tokens_within(const token_rows& at, index_t low, index_t high, T span) {
  const origins origin(at);
  const index_t* const offsets = at.offsets;
  vector<T> signs{};
  for (index_t b = segment_of(offsets, at.count, low); low < high; ++b) {
    address_t address = origin(b) + (low - offsets[b]) * size_of<T>;
    const index_t stop = min(offsets[b + 1], high);
    index_t left = (stop - std::exchange(low, stop)) * (size_of<T> / 4);
    do {
      for (int k = 0; k < 2; ++k, address += vector_bytes, left -= lane_count<std::int32_t>) {
        const auto v = bits_as<vector<T>>(load_masked(address, lanes_below(lane_numbers(), min(left, vector_bytes))));
        signs |= v | (span - v);
      }
    } while (left > 0);
  }
  return no_sign_in<T>(signs, span);
}

/// Surveys n unsigned integers or, if `Differences`, the n steps between n + 1 of them.
template <class T, bool Differences>
length_survey survey_lengths(address_t address, index_t n) {
  using halves = vector<std::uint64_t>;
  vector<T> bits{};
  halves totals{};
  words longest{};
  index_t i = 0;
  for (; i + lane_count<T> <= n; i += lane_count<T>, address += vector_bytes) {
    auto v = load_vector<vector<T>>(address);
    if constexpr (Differences) v = load_vector<vector<T>>(address + size_of<T>) - v;
    bits |= v;
    totals += sizeof(T) == 8 ? bits_as<halves>(v) : (bits_as<halves>(v) >> 32) + (bits_as<halves>(v) & UINT32_MAX);
    longest = bits_as<words>(v) > longest ? bits_as<words>(v) : longest;
  }
  length_survey found;
  for (int lane = 0; lane < lane_count<T>; ++lane) found.bits |= bits[lane];
  for (int lane = 0; lane < lane_count<std::uint64_t>; ++lane) found.total += totals[lane];
  for (int lane = 0; lane < lane_count<std::int32_t>; ++lane) found.longest = max(found.longest, longest[lane]);
  for (const T* at = pointer_to<const T>(address); i < n; ++i, ++at) {
    const T length = Differences ? at[1] - at[0] : at[0];
    found.bits |= length;
    found.total += length;
    found.longest = max(found.longest, static_cast<index_t>(length));
  }
  return found;
}

/// Whether each of n entries of `shifted` is that of `own` plus `shift`.
inline bool all_shifted(const index_t* own, const index_t* shifted, index_t n, index_t shift) {
  using entries = vector<index_t>;
  entries differences{};
  index_t i = 0;
  for (; i + lane_count<index_t> <= n; i += lane_count<index_t>)
    differences |= load_vector<entries>(address_of(shifted + i)) - shift - load_vector<entries>(address_of(own + i));
  bool same = word_bits(bits_as<words>(differences) != 0) == 0;
  for (; i < n; ++i) same &= shifted[i] - shift == own[i];
  return same;
}
