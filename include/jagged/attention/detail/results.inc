// Turns the weighted sums of attention into its results, compiled once for each instruction set.

/// Writes rows [first, first + count) of the group `head`, from their weighted sums. It overwrites `totals`.
inline void write_attended(const attention_job& job, index_t b, index_t head, index_t first, index_t count,
                           const float* sums, index_t pitch, const float* peaks, float* totals) {
  for (index_t r = 0; job.logs != nullptr && r < count; ++r)
    store(job.log_address(b, head, first + r),
          totals[r] == 0 ? extremes<float>::lowest() : peaks[r] + std::log(totals[r]));
  for (index_t r = 0; r < count; r += float_lanes) {
    const floats total = load_floats(totals + r);
    store_floats(totals + r, 1 / (total == 0 ? all_of(1) : total));
  }
  index_t rows[tuning::tile_rows];
  job.out.list_groups(b, job.group, first, count, rows);
  narrow_rows_to(job.out.form(b), sums, pitch, totals, count, rows, head * job.group * job.out.head_stride(b));
}

/// Merges the states of all the chunks of sequence b, in order, and writes its results.
inline void finish_chunks(const attention_job& job, index_t b, float* states, index_t chunks) {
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
      for (index_t chunk = 1; chunk < chunks; ++chunk) {
        const float* const later = state + chunk * job.state_floats(b);
        const float peak = std::max(peaks[r], later[pitch]);
        const float own = std::exp(peaks[r] - peak);
        const float other = std::exp(later[pitch] - peak);
        for (index_t i = 0; i < pitch; i += float_lanes)
          store_floats(state + i, mul_add(load_floats(state + i), all_of(own), load_floats(later + i) * other));
        totals[r] = totals[r] * own + later[pitch + 1] * other;
        peaks[r] = peak;
      }
    }
    write_attended(job, b, head, 0, rows, first, job.state_pitch(), peaks, totals);
  }
}
