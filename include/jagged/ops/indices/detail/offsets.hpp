// The work behind the calls in ops/indices/offsets.hpp.
#pragma once

#include <jagged/ops/detail/builds/build_kinds.hpp>
#include <jagged/ops/detail/checks/entries.hpp>

namespace jagged::detail {

template <class Length>
struct rounded_up {
  Length length;
  index_t multiple;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const {
    const index_t n = length(b);
    return multiple == 1 || outside(n, size_limit) ? n : divide_up(n, multiple) * multiple;
  }
};

template <class Length>
inline constexpr bool reads_uint64<rounded_up<Length>> = reads_uint64<Length>;

template <class T>
struct write_first {
  write_at<T> write;
  index_t count;

  JAGGED_HOST_DEVICE void operator()(index_t i, index_t value) const {
    if (i < count) write(i, value);
  }
};

/// Writes the first `lengths.size() + extra` running sums.
template <class Device, class Lengths, class Out>
void running_sums(const Device& dev, const Lengths& lengths, Out& out, index_t extra, index_t multiple) {
  require_within("multiple", multiple, 1);
  const auto values = integers_in<Device::space>(dev, lengths);
  const index_t count = values.view.size();
  const auto to = integer_output<Device>("out", out, count + extra, 0);
  require_apart("out", to, values.view);
  const write_first<value_of<Out>> write{writer(to), count + extra};
  auto source =
      lengths_by("lengths", count, rounded_up<read_at<value_of<const Lengths>>>{reader(values.view), multiple}, {});
  source.type_limit = largest<value_of<Out>>;
  if constexpr (Device::space == memory::host) {
    const auto write_sums = [&](const auto& checked) {
      require("lengths", measure_quickly(dev, checked).first_fault);
      extra == 1 ? scan(dev, count, checked.length, write.write) : scan(dev, count, checked.length, write);
    };
    auto plain = lengths_by("lengths", count, source.length.length, {});
    plain.type_limit = source.type_limit;
    multiple == 1 ? write_sums(plain) : write_sums(source);
  } else {
    // A GPU knows the total only after the scan, and must leave `out` untouched if it is too large.
    source.bounds = {true, false, size_limit, min(size_limit, index_max / max(count, 1))};
    const scratch<> memory(dev, fits_a_block(dev, count) ? 0 : count + 1);
    index_t* const sums = fits_a_block(dev, count) ? block_scratch_of(dev) : memory.data();
    run_steps(dev, count, nullptr, each_valid(source), scan_step{count, source.length, sums}, total_valid(source, sums),
              loop_step{count + 1, assign{reader(sums), write}});
  }
}

}  // namespace jagged::detail
