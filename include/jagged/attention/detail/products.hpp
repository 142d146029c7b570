// The work behind the calls in attention/products.hpp.
#pragma once

#include <jagged/attention/detail/head_rows.hpp>
#include <jagged/ops/indices/detail/pairs.hpp>
#include <jagged/ops/layouts/detail/owned.hpp>
#include <jagged/ops/nested/detail/levels.hpp>

#define JAGGED_DETAIL_KERNELS "jagged/attention/detail/products.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

template <class A, class B, class View>
void multiply_outer(const cpu& dev, const A& a, const B& b, const View& out) {
  static_assert(View::rank == 3, "jagged: the output is [count, size of a, size of b]");
  constexpr index_t side = tuning::outer_side;
  const operand x = batch_input(dev, a);
  const operand y = batch_input(dev, b);
  const head_rows left(x, real_format_of<typename A::fill_type>("a"));
  const head_rows right(y, real_format_of<typename B::fill_type>("b"));
  const real_format format = real_format_of<typename View::value_type>("out");
  const raw_view to = raw(out);
  match_lengths(dev, x.layout, y.layout, identity{}, std::nullopt, "b");
  require_extent("out", 0, out.extent(0), a.size());
  if (has_no_rows(x) || has_no_rows(y)) return;
  require_extent("out", 1, out.extent(1), left.size);
  require_extent("out", 2, out.extent(2), right.size);
  if (may_overlap(x, to) || may_overlap(y, to)) fail_on_overlap("out");
  const index_t across = divide_up(right.size, side);
  const index_t for_runs = x.layout.sizes.max_length > tuning::float_run ? 2 * side * side : 0;
  share_units(
      dev, a.size(), (2 * tuning::tile_keys + side) * side + for_runs,
      [&](index_t /*s*/) { return divide_up(left.size, side) * across; },
      [&](index_t s) { return static_cast<double>(left.length(s) + 8) * static_cast<double>(left.size * right.size); },
      [&](index_t s, index_t unit, float* memory) {
        JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors, outer_tile(left, right, s, unit / across * side,
                                                                    unit % across * side, to, format, memory));
      });
}

template <class A, class B, class T>
void multiply_inner(const cpu& dev, const A& a, const B& b, nested_batch<nested<2>, T>& out) {
  const operand x = batch_input(dev, a);
  const operand y = batch_input(dev, b);
  const head_rows left(x, real_format_of<typename A::fill_type>("a"));
  const head_rows right(y, real_format_of<typename B::fill_type>("b"));
  const real_format format = real_format_of<T>("out");
  const index_t count = a.size();
  require_size("b", b.size(), count);
  if (!has_no_rows(x) && !has_no_rows(y)) require_extent("b", y.first_row_axis(), right.size, left.size);
  const measurement pairs = measure(lengths_by("pairs", count, pair_count<false>{{left.offsets}, {right.offsets}}, {}));
  require("pairs", pairs.first_fault);

  auto& leaves = access::leaves(out);
  const bool is_read = may_overlap(x, raw(leaves.values())) || may_overlap(y, raw(leaves.values()));
  const std::shared_ptr<allocation> still_read = is_read ? access::memory_of(leaves) : nullptr;
  std::shared_ptr<allocation> values = memory_for(dev, leaves, bytes_for<T>(dims<1>{pairs.total}), is_read);
  const scratch<> lengths(dev, left.offsets[count]);
  for (index_t s = 0; s < count; ++s) std::fill_n(lengths.data() + left.offsets[s], left.length(s), right.length(s));
  whole_or_empty guard(out);
  build_catted(dev, dev, lengths_by("a", count, length_at<>{left.offsets}, {}), into(access::upper(out)[0]));
  build_catted(dev, dev, lengths_by("pairs", left.offsets[count], reader(lengths.data()), {}),
               into(access::layout(leaves)));
  settle_in(leaves, std::move(values), dims<1>{pairs.total}, T{});

  const index_t* const starts = state_of(leaves.layout()).arrays.offsets;
  T* const products = leaves.values().data();
  const auto across = [&](index_t s) { return divide_up(right.length(s), tuning::tile_rows); };
  share_units(
      dev, count, (tuning::tile_rows + tuning::tile_keys) * pitch_of(left.size) + tuning::tile_keys * tuning::tile_rows,
      [&](index_t s) { return divide_up(left.length(s), tuning::inner_rows) * across(s); },
      [&](index_t s) {
        return static_cast<double>(left.length(s) * right.length(s)) * static_cast<double>(left.size + 8);
      },
      [&](index_t s, index_t unit, float* memory) {
        JAGGED_DETAIL_DISPATCH(
            settings_of(dev).vectors,
            inner_tile(left, right, s, unit / across(s) * tuning::inner_rows, unit % across(s) * tuning::tile_rows,
                       address_of(products + starts[left.offsets[s]]), format, memory));
      });
  guard.done();
}

}  // namespace jagged::detail
