// The work behind the calls in ops/edit/group.hpp.
#pragma once

#include <jagged/ops/detail/token_edits.hpp>
#include <jagged/ops/indices/offsets.hpp>

namespace jagged::detail {

/// Writes the groups' running sizes to `starts`. Called with the running sizes of their blocks, it lists their rows.
template <class Site, class Key, class Index>
class block_lister {
 public:
  block_lister(const Site& site, index_t n, const Key& key, index_t groups, index_t* starts)
      : site_(site), groups_(groups), starts_(starts), order_(site, n) {
    group_by_key(site, n, key, groups, write_at<Index>{order_.data(), 1}, writer(starts));
  }

  template <class View>
  void operator()(const index_t* offsets, const View& out) const {
    const auto runs = [&](const index_t* running, const Index* data, index_t stride) {
      return abutting_rows(groups_, running, out.size(), address_of(data), stride * size_of<Index>);
    };
    const Index fill = none;
    const length_fit shorter{true, false};
    move_rows<payload::rows>(site_,
                             move_job{runs(offsets, out.data(), out.stride(0)), runs(starts_, order_.data(), 1),
                                      number_row(size_of<Index>), &fill, size_of<Index>, shorter},
                             identity{});
  }

 private:
  const Site& site_;
  index_t groups_;
  const index_t* starts_;
  scratch<Index> order_;
};

/// The host only counts at first, and then sends each row straight to its place.
template <class Key, class Index>
class block_lister<cpu, Key, Index> {
 public:
  block_lister(const cpu& /*site*/, index_t n, const Key& key, index_t groups, index_t* starts)
      : n_(n), key_(key), groups_(groups), next_(starts) {
    std::memset(starts, 0, to_size(groups + 1) * sizeof(index_t));
    const Key local = key;
    for (index_t i = 0; i < n; ++i) ++starts[local(i)];
    start_groups(starts, groups + 1);
  }

  template <class View>
  void operator()(const index_t* offsets, const View& out) const {
    const auto write = writer(out);
    const Key key = key_;
    index_t* const next = next_;
    std::memcpy(next, offsets, to_size(groups_) * sizeof(index_t));
    for (index_t i = 0, n = n_; i < n; ++i) write(next[key(i)]++, i);
    for (index_t g = 0; g < groups_; ++g) {
      for (index_t place = next[g]; place < offsets[g + 1]; ++place) write(place, none);
    }
  }

 private:
  index_t n_;
  Key key_;
  index_t groups_;
  index_t* next_;
};

template <class Device, class Keys, class Output>
void group_in_blocks(const Device& dev, const Keys& keys, index_t groups, index_t block, const Output& output,
                     catted<Device::space>& layout) {
  require_within("group_count", groups, 0);
  require_within("multiple", block, 1);
  const auto given = unwrap(dev, keys);
  const auto group = [&](const auto& site, const layout_arrays& /*at*/, const auto& values) {
    using Index = typename decltype(output(0, 0))::value_type;
    const auto key = reader(detail::integers(values));
    const index_t n = values.size();
    require_fits<Index>("out", n - 1);
    check(site, "keys", n, below{key, groups});
    const scratch<> starts(site, groups + 1);
    const block_lister<bare<decltype(site)>, bare<decltype(key)>, Index> lister(site, n, key, groups, starts.data());
    const index_t most = saturating_sum(n, saturating_product(min(groups, n), block - 1)) / block * block;
    auto source = make_source("keys", groups, rounded_up<length_at<>>{{starts.data()}, block},
                              claims_at(site, given.claimed, most, divide_up(n, block) * block));
    source.reads = first_held(layout, values.data());
    build_with_indices(dev, site, source, n, values, output, layout, lister);
  };
  at_edit_site(dev, layout_handle::empty(layout_kind::catted), group, given);
}

}  // namespace jagged::detail
