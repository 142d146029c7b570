// The work behind `attention`: its checks, and its schedule.
#pragma once

#include <jagged/attention/detail/attention_job.hpp>

namespace jagged::detail {

inline void run_attention(const cpu& dev, const attention_job& job, index_t count) {
  const isa set = settings_of(dev).vectors;
  const index_t heads = job.keys.heads;
  const index_t few = JAGGED_DETAIL_DISPATCH(set, few_queries::most_rows);
  const auto tiles = [&](index_t b) { return divide_up(job.rows(b), tuning::tile_rows); };
  const auto units = [&](index_t b) { return (job.rows(b) > few ? heads : 1) * tiles(b) * job.chunks(b); };
  const auto cost = [&](index_t b) {
    const auto keys = static_cast<double>(min(job.keys.length(b), job.behind + job.beyond + job.queries.length(b)));
    const double reached = std::min(keys, static_cast<double>(job.behind + job.beyond + tuning::tile_rows));
    const auto rows = static_cast<double>(job.rows(b));
    return (rows * (reached + 8) + 8 * keys) * static_cast<double>(heads * (job.keys.size + job.values.size));
  };
  // The chunks of a long sequence with few queries keep their states until all are done.
  const quick_scratch<> starts(dev, count + 1);
  index_t* const kept = starts.data();
  scan(
      dev, count, [&](index_t b) { return job.chunks(b) > 1 ? job.chunks(b) * job.state_floats(b) : 0; }, writer(kept));
  const scratch<float> states(dev, kept[count] > 0 ? kept[count] + 2 * job.state_pitch() : 0);
  float* const for_merging = states.data() + kept[count];
  index_t decoded_rows = 0;
  index_t tile_keys = 0;
  for (index_t b = 0; b < count; ++b) {
    if (job.rows(b) <= few) decoded_rows = max(decoded_rows, job.rows(b));
    if (tiles(b) > 1) tile_keys = max(tile_keys, min(job.keys.length(b), job.behind + job.beyond + tuning::tile_rows));
  }
  const index_t floats = max(JAGGED_DETAIL_DISPATCH(set, few_queries::floats_for(job, decoded_rows)),
                             JAGGED_DETAIL_DISPATCH(set, many_queries::floats_for(job, tile_keys)));
  share_units(dev, count, floats, units, cost, [&](index_t b, index_t unit, float* memory) {
    const index_t each = tiles(b) * job.chunks(b);  // one of the two is 1
    const index_t part = unit % each;
    float* const state = kept[b + 1] > kept[b] ? states.data() + kept[b] + part * job.state_floats(b) : nullptr;
    if (job.rows(b) <= few) return JAGGED_DETAIL_DISPATCH(set, few_queries::run(job, b, part, state, memory));
    const index_t first = state != nullptr ? 0 : part * tuning::tile_rows;
    JAGGED_DETAIL_DISPATCH(set, many_queries::run(job, b, unit / each, first, part, state, memory));
  });
  for (index_t b = 0; kept[b] < kept[count]; ++b) {
    if (kept[b + 1] > kept[b])
      JAGGED_DETAIL_DISPATCH(set, finish_chunks(job, b, states.data() + kept[b], job.chunks(b), for_merging));
  }
}

/// It tests the bits, so that -ffinite-math-only cannot remove it.
inline void require_finite(const char* argument, float x) {
  constexpr std::uint32_t exponent = 0x7F800000;
  std::uint32_t bits = 0;
  std::memcpy(&bits, &x, sizeof bits);
  if ((bits & exponent) == exponent) fail(argument, "is infinite or NaN, but must be finite");
}

/// Returns the size of a group.
inline index_t check_attention(const cpu& dev, const operand& q, const operand& k, const operand& v,
                               const operand& out) {
  const auto require_axis = [](const char* argument, const operand& side, int axis, index_t needed) {
    require_extent(argument, side.first_row_axis() + axis, side.row_extent(axis), needed);
  };
  require_size("keys", k.layout.sizes.count, q.layout.sizes.count);
  match_lengths(dev, k.layout, v.layout, identity{}, std::nullopt, "values");
  match_lengths(dev, q.layout, out.layout, identity{}, std::nullopt, "out");
  if (has_no_rows(q) || has_no_rows(k) || has_no_rows(v) || has_no_rows(out)) return 0;
  const index_t heads = q.row_extent(0);
  const index_t shared = k.row_extent(0);
  if (heads > 0 && (shared == 0 || heads % shared != 0)) {
    fail("queries", ("have " + std::to_string(heads) + " heads, which is no multiple of the " + std::to_string(shared) +
                     " that the keys have")
                        .c_str());
  }
  require_axis("keys", k, 1, q.row_extent(1));
  require_axis("values", v, 0, shared);
  require_axis("out", out, 0, heads);
  require_axis("out", out, 1, v.row_extent(1));
  require_same_or_apart(dev, q, out);
  for (const operand* read : {&k, &v}) require_batches_apart(dev, *read, out, "out");
  return heads > 0 ? heads / shared : 0;
}

/// `Logs` is a batch, or `nothing`.
template <class Queries, class Keys, class Values, class Out, class Logs, class Options>
void attend(const cpu& dev, const Queries& queries, const Keys& keys, const Values& values, const Out& out,
            [[maybe_unused]] const Logs& logs, const Options& options) {
  if constexpr (fits_tiles<2, Out>()) {
    if (options.window != none) require_within("window", options.window, 1, index_max);
    if (options.scale) require_finite("scale", *options.scale);
    const operand q = batch_input(dev, queries);
    const operand k = batch_input(dev, keys);
    const operand v = batch_input(dev, values);
    const operand to = batch_input(dev, out);
    batch_output(dev, out);
    const index_t group = check_attention(dev, q, k, v, to);
    std::optional<head_rows> log_rows;
    if constexpr (is_batch<Logs>) {
      static_assert(std::is_same_v<typename Logs::element_type, float>, "jagged: logsumexps are writable floats");
      static_assert(Logs::rank == 2, "jagged: logsumexps have a row of [heads] for each query");
      const operand sums = batch_input(dev, logs);
      batch_output(dev, logs);
      match_lengths(dev, q.layout, sums.layout, identity{}, std::nullopt, "logsumexps");
      if (!has_no_rows(q) && !has_no_rows(sums))
        require_extent("logsumexps", sums.first_row_axis(), sums.row_extent(0), q.row_extent(0));
      for (const operand* other : {&q, &k, &v, &to}) require_batches_apart(dev, *other, sums, "logsumexps");
      log_rows.emplace(sums, real_format::single);
    }
    const head_rows rows[] = {{q, real_format_of<typename Queries::fill_type>("queries")},
                              {k, real_format_of<typename Keys::fill_type>("keys")},
                              {v, real_format_of<typename Values::fill_type>("values")},
                              {to, real_format_of<typename Out::fill_type>("out")}};
    const index_t behind = options.window == none ? size_limit : min(options.window - 1, size_limit);
    const auto scale = static_cast<float>(1 / std::sqrt(static_cast<double>(max(rows[0].size, 1))));
    if (group > 0) {
      run_attention(dev,
                    {rows[0], rows[1], rows[2], rows[3], log_rows ? &*log_rows : nullptr, group,
                     options.scale.value_or(scale), behind, options.causal ? 0 : behind},
                    queries.size());
    }
    write_padding(dev, to, out);
    if constexpr (is_batch<Logs>) write_padding(dev, batch_input(dev, logs), logs);
  }
}

}  // namespace jagged::detail
