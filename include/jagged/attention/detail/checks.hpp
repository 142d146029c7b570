// The checks of attention's arguments.
#pragma once

#include <jagged/attention/detail/attention_job.hpp>

namespace jagged::detail {

/// It tests the bits, so that -ffinite-math-only cannot remove it.
inline bool is_finite(float x) {
  constexpr std::uint32_t exponent = 0x7F800000;
  std::uint32_t bits = 0;
  std::memcpy(&bits, &x, sizeof bits);
  return (bits & exponent) != exponent;
}

inline void require_finite(const char* argument, float x) {
  if (!is_finite(x)) fail(argument, "is infinite or NaN, but must be finite");
}

inline void require_positive(const char* argument, float x) {
  if (is_finite(x) && x > 0) return;
  char problem[64];
  std::snprintf(problem, sizeof problem, "is %g, but must be positive and finite", static_cast<double>(x));
  fail(argument, problem);
}

/// Returns the size of a group.
inline index_t check_attention(const cpu& dev, const operand& q, const operand& k, const operand& v, const operand& out,
                               index_t key_size, index_t value_size) {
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
  require_extent("keys", k.first_row_axis() + 1, key_size, q.row_extent(1));
  require_axis("values", v, 0, shared);
  require_axis("out", out, 0, heads);
  require_axis("out", out, 1, value_size);
  require_same_or_apart(dev, q, out);
  for (const operand* read : {&k, &v}) require_batches_apart(dev, *read, out, "out");
  return heads > 0 ? heads / shared : 0;
}

/// An axis of the bias has the extent 1, or `needed`. One that `may_exceed` may be longer.
inline void require_bias_axis(int axis, index_t extent, index_t needed, bool may_exceed) {
  if (extent == 1 || extent == needed || (may_exceed && extent > needed)) return;
  raise(error("bias axis " + std::to_string(axis) + " has extent " + std::to_string(extent) + ", but " +
                  (may_exceed ? "at least " : "") + std::to_string(needed) + " is needed, or 1 to serve all",
              "bias", axis, extent, needed));
}

template <class Options>
void check_terms(const operand& q, const operand& k, const Options& options) {
  if (has_no_rows(q)) return;
  const index_t heads = q.row_extent(0);
  if (options.slopes) require_size("slopes", options.slopes->size(), heads);
  if (options.sinks) require_size("sinks", options.sinks->size(), heads);
  if (options.distance_bias) {
    require_extent("distance_bias", 0, options.distance_bias->extent(0), heads);
    if (const index_t width = options.distance_bias->extent(1); width % 2 == 0) {
      raise(error("distance_bias axis 1 has extent " + std::to_string(width) +
                      ", but an odd one is needed: 2R + 1 for the distances from -R to R",
                  "distance_bias", 1, width, width + 1));
    }
  }
  if (options.bias) {
    const index_t count = q.layout.sizes.count;
    index_t needed[] = {count, heads, 0, 0};
    for (index_t b = 0; b < count; ++b) {
      const index_t queries = length_at<>{q.layout.arrays.offsets}(b);
      needed[2] = max(needed[2], queries);
      if (queries > 0) needed[3] = max(needed[3], length_at<>{k.layout.arrays.offsets}(b));
    }
    for (int axis = 0; axis < 4; ++axis) require_bias_axis(axis, options.bias->extent(axis), needed[axis], axis >= 2);
  }
}

/// Refuses an output that overlaps the options' arrays, or any scales or biases.
template <class Keys, class Values, class Options>
void require_clear_of(const operand& out, const char* argument, const Keys& keys, const Values& values,
                      const Options& options) {
  const auto meets_array = [&](const auto& array) { return array && may_overlap(out, raw(*array)); };
  const auto meets_factors = [&]([[maybe_unused]] const auto& side) {
    if constexpr (is_quantized_batch<bare<decltype(side)>>) {
      return may_overlap(out, access::values(side).scales) || may_overlap(out, access::values(side).biases);
    } else {
      return false;
    }
  };
  if (meets_array(options.slopes) || meets_array(options.distance_bias) || meets_array(options.bias) ||
      meets_array(options.sinks) || meets_factors(keys) || meets_factors(values))
    fail_on_overlap(argument);
}

/// Refuses a freed page among those that the causal mask and the window leave.
inline void require_seen_pages(const attention_job& job, const char* argument, const layout_state& layout) {
  if (!layout.sizes.has_freed) return;
  const pages_present present(layout.sizes, layout.arrays);
  for (index_t b = 0; b < job.count; ++b) {
    if (job.rows(b) > 0) require(argument, present.among(b, job.seen(b).begin, job.seen(b).end));
  }
}

}  // namespace jagged::detail
