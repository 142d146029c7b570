// The work behind `attention`: its operands, and its schedule.
#pragma once

#include <jagged/attention/detail/checks.hpp>

namespace jagged::detail {

inline void run_attention(const cpu& dev, const attention_job& job) {
  const index_t count = job.count;
  const isa set = settings_of(dev).vectors;
  const index_t heads = job.keys.heads;
  const auto is_decoded = [&](index_t b) { return JAGGED_DETAIL_DISPATCH(set, few_queries::suits(job, b)); };
  const index_t panel = job.panel_rows();
  const auto panels = [&](index_t b) {
    return job.rows(b) <= panel ? min(job.rows(b), 1) : divide_up(job.rows(b), panel);
  };
  const auto units = [&](index_t b) { return (is_decoded(b) ? 1 : heads) * panels(b) * job.chunks(b); };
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
  index_t panel_rows = 1;
  index_t panel_keys = 0;
  for (index_t b = 0; b < count; ++b) {
    if (is_decoded(b)) decoded_rows = max(decoded_rows, job.rows(b));
    if (job.rows(b) <= tuning::tile_rows) continue;
    panel_rows = max(panel_rows, min(job.rows(b), panel));
    panel_keys = max(panel_keys, min(job.keys.length(b), job.behind + job.beyond + panel));
  }
  const index_t floats = max(JAGGED_DETAIL_DISPATCH(set, few_queries::floats_for(job, decoded_rows)),
                             JAGGED_DETAIL_DISPATCH(set, many_queries::floats_for(job, panel_rows, panel_keys)));
  share_units(dev, count, floats, units, cost, [&](index_t b, index_t unit, float* memory) {
    const index_t each = panels(b) * job.chunks(b);  // one of the two is 1
    const index_t part = unit % each;
    float* const state = kept[b + 1] > kept[b] ? states.data() + kept[b] + part * job.state_floats(b) : nullptr;
    if (is_decoded(b)) return JAGGED_DETAIL_DISPATCH(set, few_queries::run(job, b, part, state, memory));
    const index_t first = state != nullptr ? 0 : part * panel;
    JAGGED_DETAIL_DISPATCH(set, many_queries::run(job, b, unit / each, first, part, state, memory));
  });
  for (index_t b = 0; kept[b] < kept[count]; ++b) {
    if (kept[b + 1] > kept[b])
      JAGGED_DETAIL_DISPATCH(set, finish_chunks(job, b, states.data() + kept[b], job.chunks(b), for_merging));
  }
}

/// `Logs` is a batch, or `nothing`.
template <class Queries, class Keys, class Values, class Out, class Logs, class Options>
void attend(const cpu& dev, const Queries& queries, const Keys& keys, const Values& values, const Out& out,
            [[maybe_unused]] const Logs& logs, const Options& options) {
  if constexpr (fits_tiles<2, Out>()) {
    if (options.window != none) require_within("window", options.window, 1, index_max);
    if (options.scale) require_finite("scale", *options.scale);
    if (options.softcap) require_positive("softcap", *options.softcap);
    const operand q = batch_input(dev, queries);
    const operand k = cache_input(dev, keys);
    const operand v = cache_input(dev, values);
    const operand to = batch_input(dev, out);
    batch_output(dev, out);
    const index_t group = check_attention(dev, q, k, v, to, head_size(keys), head_size(values));
    check_terms(q, k, options);
    require_clear_of(to, "out", keys, values, options);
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
      require_clear_of(sums, "logsumexps", keys, values, options);
      log_rows.emplace(sums, real_format::single);
    }
    const head_rows asking(q, real_format_of<typename Queries::fill_type>("queries"));
    const cached_rows key_rows = cached(dev, "keys", keys);
    const cached_rows value_rows = cached(dev, "values", values);
    const head_rows results(to, real_format_of<typename Out::fill_type>("out"));
    const score_terms terms{options.softcap.value_or(0), float_table<1>(options.slopes),
                            float_table<2>(options.distance_bias), float_table<4>(options.bias),
                            float_table<1>(options.sinks)};
    const index_t behind = options.window == none ? size_limit : min(options.window - 1, size_limit);
    const auto scale = static_cast<float>(1 / std::sqrt(static_cast<double>(max(asking.size, 1))));
    if (group > 0) {
      const attention_job job{asking,
                              key_rows,
                              value_rows,
                              results,
                              log_rows ? &*log_rows : nullptr,
                              terms,
                              queries.size(),
                              group,
                              options.scale.value_or(scale),
                              behind,
                              options.causal ? 0 : behind};
      require_seen_pages(job, "keys", k.layout);
      require_seen_pages(job, "values", v.layout);
      run_attention(dev, job);
    }
    write_padding(dev, to, out);
    if constexpr (is_batch<Logs>) write_padding(dev, batch_input(dev, logs), logs);
  }
}

}  // namespace jagged::detail
