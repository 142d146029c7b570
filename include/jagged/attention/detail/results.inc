// Turns the weighted sums of attention into its results, compiled once for each instruction set.

/// Writes rows [first, first + count) of the group `head`, from their weighted sums. It overwrites `totals`.
inline void write_attended(const attention_job& job, index_t b, index_t head, index_t first, index_t count,
                           const float* sums, index_t pitch, const float* peaks, float* totals) {
  const bool has_sinks = job.terms.sinks.given;
  float sinks[tuning::tile_rows];
  for (index_t r = 0, h = has_sinks ? first % job.group : 0; has_sinks && r < pitch_of(count); ++r) {
    sinks[r] = job.terms.sinks.at(head * job.group + h);
    if (++h == job.group) h = 0;
  }
  for (index_t r = 0; job.logs != nullptr && r < count; ++r) {
    const float sink = has_sinks ? sinks[r] : extremes<float>::lowest();
    float sum = totals[r] == 0 ? sink : peaks[r] + std::log(totals[r]);
    if (has_sinks && totals[r] != 0) sum = std::max(sum, sink) + std::log1p(std::exp(-std::abs(sum - sink)));
    store(job.log_address(b, head, first + r), sum);
  }
  for (index_t r = 0; r < count; r += float_lanes) {
    floats total = load_floats(totals + r);
    floats kept = all_of(1);
    if (has_sinks) {
      const floats peak = higher(load_floats(peaks + r), load_floats(sinks + r));
      kept = weight_of(load_floats(peaks + r) - peak);
      total = mul_add(total, kept, weight_of(load_floats(sinks + r) - peak));
    }
    store_floats(totals + r, kept / (total == 0 ? all_of(1) : total));
  }
  index_t rows[tuning::tile_rows];
  job.out.list_groups(b, job.group, first, count, rows);
  narrow_rows_to(job.out.form(b), sums, pitch, totals, count, rows, head * job.group * job.out.head_stride(b));
}

/// One row's weighted sums, peak score and total weight, merged from those of its chunks or runs of keys.
class merged_row {
 public:
  /// Sets nothing, so that an array of them costs a short sequence no time.
  merged_row() = default;
  /// `memory` has `2 * pitch` floats.
  merged_row(float* memory, index_t pitch) : sums_(memory, pitch), peak_(no_peak), total_(0) {}

  void add(const float* sums, float peak, float total) {
    const bool rises = peak > peak_;
    const double gap = static_cast<double>(peak) - static_cast<double>(peak_);
    const double lower = total_ == 0 && rises ? 0 : std::exp(rises ? -gap : gap);
    const double own = rises ? lower : 1;
    const double other = rises ? 1 : lower;
    sums_.add(sums, own, other);
    total_ = total_ * own + static_cast<double>(total) * other;
    if (rises) peak_ = peak;
  }

  /// Gives the same state with a total weight of 1, or 0 for no key, so that floats can hold it.
  void settle(float* sums, float& peak, float& total) const {
    const bool is_blind = total_ == 0;
    sums_.round_to(sums, is_blind ? 0 : 1 / total_);
    peak = is_blind ? no_peak : static_cast<float>(static_cast<double>(peak_) + std::log(total_));
    total = is_blind ? 0 : 1;
  }

 private:
  double_sums sums_;
  float peak_;
  double total_;
};

/// Merges the states of all the chunks of sequence b, in order, and writes its results. If there are several, `memory`
/// holds a `merged_row`.
inline void finish_chunks(const attention_job& job, index_t b, float* states, index_t chunks, float* memory) {
  const index_t rows = job.rows(b);
  const index_t pitch = pitch_of(job.values.size);
  for (index_t head = 0; head < job.keys.heads; ++head) {
    float* const first = states + head * rows * job.state_pitch();
    float peaks[tuning::tile_rows] = {};
    float totals[tuning::tile_rows] = {};
    for (index_t r = 0; r < rows; ++r) {
      float* const state = first + r * job.state_pitch();
      peaks[r] = state[pitch];
      totals[r] = state[pitch + 1];
      if (chunks == 1) continue;
      merged_row merged(memory, pitch);
      for (index_t chunk = 0; chunk < chunks; ++chunk) {
        const float* const part = state + chunk * job.state_floats(b);
        merged.add(part, part[pitch], part[pitch + 1]);
      }
      merged.settle(state, peaks[r], totals[r]);
    }
    write_attended(job, b, head, 0, rows, first, job.state_pitch(), peaks, totals);
  }
}
