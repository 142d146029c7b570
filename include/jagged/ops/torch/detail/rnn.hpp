// The work behind the calls in ops/torch/rnn.hpp.
#pragma once

#include <vector>

#include <jagged/ops/indices/offsets.hpp>
#include <jagged/ops/layouts/list.hpp>
#include <jagged/ops/torch/packed_sequence.hpp>

namespace jagged::detail {

template <class View>
View batch_major(const View& v, bool batch_first) {
  static_assert(View::rank >= 2, "jagged: padded data has a time axis and a batch axis");
  auto shape = v.shape();
  auto strides = v.strides();
  if (!batch_first) {
    std::swap(shape[0], shape[1]);
    std::swap(strides[0], strides[1]);
  }
  return {unchecked{}, v.data(), shape, strides};
}

template <class Device, class View, class Lengths>
auto padded_batch(const Device& dev, const View& values, const Lengths& lengths, bool batch_first,
                  const typename View::value_type& fill = {}, align alignment = align::front) {
  const View rows = batch_major(values, batch_first);
  padded<Device::space> layout;
  build_padded(dev, lengths, {rows.extent(1), alignment}, into(layout, lifetime::scratch));
  return layout.over(rows, fill);
}

template <class Device, class Batch>
auto padded_buffer(const Device& dev, const Batch& source, index_t width, bool batch_first) {
  const auto shape = with(rows_shape(source, width), batch_first ? 0 : 1, source.size());
  return make_buffer<typename Batch::fill_type>(dev, shape);
}

template <class Device>
void require_sorted(const Device& dev, const layout_state& state) {
  if (state.known_on_host()) {
    check(host_of(dev), "lengths", state.sizes.count,
          falling{length_at<>{state.on_host.offsets}, size_limit, fault_kind::unsorted});
  } else {
    check(dev, "lengths", state.sizes.count,
          falling{length_at<>{state.arrays.offsets}, size_limit, fault_kind::unsorted});
  }
}

template <class Device, class Batch, class Out>
void pack_into(const Device& dev, const Batch& source, bool enforce_sorted, Out& out, packed<Device::space>& layout) {
  const auto to = output<Device>("out", out);
  if (enforce_sorted) require_sorted(dev, state_of(source.layout()));
  // What `copy` would refuse is refused before `layout` changes.
  const index_t total = source.layout().total();
  if (to.extent(0) < total) fail("out", {fault_kind::too_few_rows, none, to.extent(0), total});
  require_same_rows("out", batch_input(dev, source), {no_layout(), raw(to)});
  if (may_overlap(batch_input(dev, source), raw(to))) fail_on_overlap("out");
  packed_from_lengths(dev, source.layout(), layout);
  jagged::copy(dev, source, layout.over(to));
}

template <class Device, class Batch>
packed_sequence<typename Batch::fill_type, Batch::rank, Device::space> pack(const Device& dev, const Batch& source,
                                                                            bool enforce_sorted) {
  auto values = make_buffer<typename Batch::fill_type>(dev, rows_shape(source, source.layout().total()));
  if (!state_of(source.layout()).sizes.exact_total) {
    clear(dev, values.data(), bytes_for<typename Batch::fill_type>(values.shape()));
  }
  packed<Device::space> layout;
  pack_into(dev, source, enforce_sorted, values, layout);
  return {std::move(values), std::move(layout)};
}

template <class Device, class Batch>
auto separate(const Device& dev, const Batch& source) {
  std::vector<buffer<typename Batch::fill_type, Batch::rank, Device::space>> out;
  out.reserve(to_size(source.size()));
  for (index_t b = 0; b < source.size(); ++b) {
    out.push_back(make_buffer<typename Batch::fill_type>(dev, rows_shape(source, source.layout().length(b))));
  }
  jagged::copy(dev, source, passing_list(dev, out));
  return out;
}

/// The batch of a `packed_sequence`, or a packed batch itself.
template <class Sequence>
auto packed_batch(const Sequence& sequence) {
  static_assert(batch_traits<Sequence>.ranked, "jagged: expected a packed_sequence or packed batch");
  if constexpr (is_batch<Sequence>) {
    return sequence;
  } else {
    return sequence.batch();
  }
}

template <class Sequence>
using packed_value = typename decltype(packed_batch(std::declval<Sequence>()))::fill_type;

/// A bool and nothing else, so that a padding value cannot pass for `batch_first`.
struct flag {
  bool value;

  template <class Bool, when<std::is_same_v<Bool, bool>> = 0>
  constexpr flag(Bool given) : value(given) {}
  constexpr operator bool() const { return value; }
};

}  // namespace jagged::detail
