// The work behind the calls in ops/edit/group.hpp.
#pragma once

#include <jagged/ops/arguments/skip_none.hpp>
#include <jagged/ops/detail/builds/token_edits.hpp>
#include <jagged/ops/indices/conversions.hpp>
#include <jagged/ops/indices/offsets.hpp>

namespace jagged::detail {

template <class Device, class Keys, class Output>
void group_in_blocks(const Device& dev, const Keys& keys, index_t groups, index_t block, const Output& output,
                     catted<Device::space>& layout) {
  require_within("group_count", groups, 0);
  require_within("multiple", block, 1);
  const auto given = unwrap(dev, ids_in(keys));
  const auto group = [&](const auto& planner, const layout_arrays& /*at*/, const auto& values) {
    using Index = typename decltype(output(0, 0))::value_type;
    using T = value_of<decltype(values)>;
    constexpr bool skips = skips_none<Keys>;
    const auto given_key = reader(detail::integers(values));
    const index_t n = values.size();
    require_fits<Index>("out", n - 1);
    check(planner, "keys", n, below<T, skips>{given_key, groups});
    const auto key = [&] {
      if constexpr (skips)
        return none_last<T>{given_key, groups};
      else
        return given_key;
    }();
    const scratch<> starts(planner, groups + 1 + skips);
    const key_groups<bare<decltype(planner)>, bare<decltype(key)>, Index> lister(planner, n, key, groups + skips,
                                                                                 starts.data());
    const index_t most = saturating_sum(n, saturating_product(min(groups, n), block - 1)) / block * block;
    auto source = lengths_by("keys", groups, rounded_up<length_at<>>{{starts.data()}, block},
                             bounds_on(planner, given.bounds, most, divide_up(n, block) * block));
    source.reads = first_held(layout, values.data());
    build_with_indices(dev, planner, source, n, values, output, layout, [&](const index_t* offsets, const auto& out) {
      lister.list(groups, offsets, writer(out), out.size());
    });
  };
  plan_edit(dev, no_layout(), group, given);
}

}  // namespace jagged::detail
