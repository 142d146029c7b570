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
