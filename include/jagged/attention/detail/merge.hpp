// The work behind `merge_attention`.
#pragma once

#include <jagged/attention/detail/attention_job.hpp>

namespace jagged::detail {

/// The results of attention, without their types.
struct attended {
  raw_view rows;
  raw_view logs;
  real_format format;

  row_form form() const { return {format, rows.shape[2], rows.strides[2]}; }
  address_t row(index_t t, index_t head) const { return rows.address + t * rows.strides[0] + head * rows.strides[1]; }
  address_t log(index_t t, index_t head) const { return logs.address + t * logs.strides[0] + head * logs.strides[1]; }
};

template <class Rows, class Logs>
attended attended_from(const char* argument, const Rows& rows, const Logs& logs) {
  static_assert(Rows::rank == 3, "jagged: the results of attention are [queries, heads, size]");
  static_assert(Logs::rank == 2 && std::is_same_v<typename Logs::value_type, float>,
                "jagged: logsumexps are [queries, heads] floats");
  return {raw(rows), raw(logs), real_format_of<typename Rows::value_type>(argument)};
}

}  // namespace jagged::detail

#define JAGGED_DETAIL_KERNELS "jagged/attention/detail/merge.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// Refuses an output that overlaps an input of its shape, unless it is the very same elements.
inline void require_same_view_or_apart(const char* argument, const raw_view& from, const raw_view& to) {
  const bool same = from.address == to.address && from.element == to.element &&
                    std::equal(to.strides, to.strides + to.ndim, from.strides);
  if (!same && may_overlap(from, to)) fail_on_overlap(argument);
}

inline void merge_parts(const cpu& dev, const attended& a, const attended& b, const attended& out) {
  const auto require_shape = [&](const char* argument, const raw_view& v) {
    for (int axis = 0; axis < v.ndim; ++axis) require_extent(argument, axis, v.shape[axis], a.rows.shape[axis]);
  };
  require_shape("a_logsumexps", a.logs);
  require_shape("b", b.rows);
  require_shape("b_logsumexps", b.logs);
  require_shape("out", out.rows);
  require_shape("logsumexps", out.logs);
  for (const attended* part : {&a, &b}) {
    require_same_view_or_apart("out", part->rows, out.rows);
    require_same_view_or_apart("logsumexps", part->logs, out.logs);
    if (may_overlap(part->logs, out.rows)) fail_on_overlap("out");
    if (may_overlap(part->rows, out.logs)) fail_on_overlap("logsumexps");
  }
  if (may_overlap(out.rows, out.logs)) fail_on_overlap("logsumexps");
  constexpr index_t step = tuning::merged_rows;
  const index_t rows = out.logs.size();
  const index_t pitch = pitch_of(a.rows.shape[2]);
  share_units(
      dev, 1, 2 * step * pitch, [&](index_t /*b*/) { return divide_up(rows, step); },
      [&](index_t /*b*/) { return 3 * size_of<float> * tuning::products_a_byte * static_cast<double>(rows * pitch); },
      [&](index_t /*b*/, index_t unit, float* memory) {
        JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors,
                               merge_rows(a, b, out, unit * step, min(step, rows - unit * step), memory));
      });
}

}  // namespace jagged::detail
