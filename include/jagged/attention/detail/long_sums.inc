// Long sums, compiled once for each instruction set. Kernels add a run of tokens in floats, and the runs are added here
// in doubles, so that neither the error nor the range that is needed grows with the length.

/// `count` doubles, a whole number of vectors, in twice as many floats of scratch. They start at 0.
class double_sums {
  static constexpr int N = lane_count<double>;

 public:
  double_sums() = default;
  double_sums(float* memory, index_t count) : sums_(address_of(memory)), count_(count) {
    std::fill_n(memory, 2 * count, 0.0F);
  }

  /// Each becomes `own * sum + other * part[i]`.
  void add(const float* part, double own = 1, double other = 1) const {
    for (index_t i = 0, at = sums_, count = count_; i < count; i += N, at += vector_bytes) {
      const doubles added = load_elements<float, double, N>(address_of(part + i)) * other;
      store_vector(at, mul_add(load_vector<doubles>(at), splat<double, N>(own), added));
    }
  }

  void round_to(float* to, double factor = 1) const {
    for (index_t i = 0, at = sums_, count = count_; i < count; i += N, at += vector_bytes)
      store_elements<float, double, N>(address_of(to + i), load_vector<doubles>(at) * factor);
  }

 private:
  index_t sums_;
  index_t count_;
};
