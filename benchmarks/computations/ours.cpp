// Our side of each cell, built once for each ELEMENT.
#include <Eigen/Core>
#include <jagged/jagged.hpp>

#include "problem.hpp"

namespace computations {
namespace {

template <class T, class Layout>
call call_on(const jagged::cpu& dev, const problem& p, const Layout& layout) {
  constexpr bool real = !std::is_integral_v<T>;
  const auto batch_of = [&](auto* data, auto... columns) {
    if constexpr (std::is_same_v<Layout, jagged::padded<>>) {
      return layout.over(jagged::view(data, p.count, p.longest, columns...));
    } else {
      return layout.over(jagged::view(data, p.rows, columns...));
    }
  };
  const auto x = batch_of(static_cast<const T*>(p.x), p.columns), y = batch_of(static_cast<const T*>(p.y), p.columns);
  const auto out = batch_of(static_cast<T*>(p.out), p.columns);
  const auto rows = jagged::view(static_cast<const T*>(p.y), p.count, p.columns);
  const auto table = jagged::view(static_cast<const T*>(p.x), p.rows, p.columns);
  const auto results = jagged::view(static_cast<T*>(p.out), p.count, p.columns);
  const auto fractions = jagged::view(static_cast<std::conditional_t<real, T, double>*>(p.out), p.count, p.columns);
  const auto reducing = [&](auto to, auto op) -> call { return [=] { jagged::reduce(dev, x, to, op); }; };
  if constexpr (real) {
    switch (p.what) {
      case operation::logsumexp: return reducing(results, jagged::logsumexp{});
      case operation::softmax: return [=] { jagged::softmax(dev, x, out); };
      case operation::log_softmax: return [=] { jagged::log_softmax(dev, x, out); };
      case operation::softmax_gradient: return [=] { jagged::softmax_gradient(dev, x, y, out); };
      case operation::log_softmax_gradient: return [=] { jagged::log_softmax_gradient(dev, x, y, out); };
      case operation::weighted_bag:
        return [=, ids = batch_of(p.ids), weights = batch_of(p.weights)] {
          jagged::weighted_gather_reduce(dev, table, ids, weights, results, jagged::sum{});
        };
      case operation::weighted_scatter:
        return [=] {
          jagged::weighted_scatter_add(dev, table, jagged::view(p.ids, p.total), jagged::view(p.weights, p.total),
                                       results);
        };
      default: break;
    }
  }
  if constexpr (std::is_arithmetic_v<T>) {
    if (p.what == operation::monoid) return reducing(results, jagged::monoid{T{}, larger_magnitude{}});
    if (p.what == operation::combine_functor) return [=] { jagged::combine(dev, x, rows, out, scaled_difference{}); };
  }
  switch (p.what) {
    case operation::sum: return reducing(results, jagged::sum{});
    case operation::prod: return reducing(results, jagged::prod{});
    case operation::max: return reducing(results, jagged::max{});
    case operation::mean: return reducing(fractions, jagged::mean{});
    case operation::variance: return reducing(fractions, jagged::variance{});
    case operation::argmax:
      return reducing(jagged::view(static_cast<i64*>(p.out), p.count, p.columns), jagged::argmax{});
    case operation::last: return reducing(results, jagged::last{});
    case operation::scan: return [=] { jagged::inclusive_scan(dev, x, out, jagged::sum{}); };
    case operation::scan_max: return [=] { jagged::inclusive_scan(dev, x, out, jagged::max{}); };
    case operation::broadcast: return [=] { jagged::broadcast(dev, rows, out); };
    case operation::combine_row: return [=] { jagged::combine(dev, x, rows, out, jagged::sum{}); };
    case operation::combine: return [=] { jagged::combine(dev, x, y, out, jagged::sum{}); };
    case operation::bag:
      return [=, ids = batch_of(p.ids)] { jagged::gather_reduce(dev, table, ids, results, jagged::sum{}); };
    case operation::scatter: return [=] { jagged::scatter_add(dev, table, jagged::view(p.ids, p.total), results); };
    case operation::sort: return [=] { jagged::sort(dev, x, out); };
    case operation::argsort:
      return [=, order = batch_of(static_cast<i64*>(p.out), p.columns)] { jagged::argsort(dev, x, order); };
    default:
      return [=] {
        jagged::top_k(dev, x, jagged::view(static_cast<T*>(p.out), p.count, p.k),
                      jagged::view(p.positions, p.count, p.k));
      };
  }
}

}  // namespace

template <class T>
call ours_for(const jagged::cpu& dev, const problem& p) {
  const auto lengths = jagged::view(p.lengths, p.count);
  switch (p.kind) {
    case layout::catted: return call_on<T>(dev, p, jagged::catted_from_lengths(dev, lengths));
    case layout::packed: return call_on<T>(dev, p, jagged::packed_from_lengths(dev, lengths));
    case layout::padded: return call_on<T>(dev, p, jagged::padded_from_lengths(dev, lengths, p.longest));
    default: return call_on<T>(dev, p, jagged::spans_from_starts(dev, jagged::view(p.starts, p.count), lengths));
  }
}

template call ours_for<ELEMENT>(const jagged::cpu&, const problem&);

}  // namespace computations
