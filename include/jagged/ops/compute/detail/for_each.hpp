// The work behind the calls in ops/compute/for_each.hpp.
#pragma once

#include <jagged/layout/row_range.hpp>
#include <jagged/ops/detail/checks/operands.hpp>

namespace jagged::detail {

/// The CPU copies a functor only if that is cheap, and then its members stay in registers.
template <class Device, class F>
using held_functor =
    std::conditional_t<Device::space == memory::device || (std::is_trivially_copyable_v<F> && sizeof(F) <= 128), F,
                       const F&>;

template <class Rows, class F>
struct visit_tokens {
  Rows rows;
  F f;

  JAGGED_DETAIL_EITHER_SIDE
  JAGGED_HOST_DEVICE void operator()(index_t b, index_t begin, index_t end) const {
    const row_range row = rows(b);
    for (index_t t = begin; t < end; ++t) f(b, t, row[t]);
  }
};

template <class Rows, class F>
struct visit_sequence {
  Rows rows;
  F f;

  JAGGED_DETAIL_EITHER_SIDE
  JAGGED_HOST_DEVICE void operator()(index_t b) const { f(b, rows(b)); }
};

}  // namespace jagged::detail
