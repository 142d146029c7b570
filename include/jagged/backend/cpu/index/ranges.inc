// Range checks of integer arrays, compiled once for each instruction set.

/// Whether each of n unsigned integers, less `low`, is at most `span`.
template <class T>
bool all_within(index_t address, index_t n, T low, T span) {
  constexpr index_t lanes = lane_count<T>;
  decltype(vector<T>{} < vector<T>{}) above{};
  index_t i = 0;
  for (; i + lanes <= n; i += lanes) above |= load_vector<vector<T>>(address + i * size_of<T>) - low > span;
  bool bad = false;
  for (int lane = 0; lane < lanes; ++lane) bad |= above[lane] != 0;
  for (; i < n; ++i) bad |= static_cast<T>(*pointer_to<const T>(address + i * size_of<T>) - low) > span;
  return !bad;
}

/// Surveys n unsigned integers or, if `Differences`, the n steps between n + 1 of them.
template <class T, bool Differences>
length_survey survey_lengths(index_t address, index_t n) {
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
