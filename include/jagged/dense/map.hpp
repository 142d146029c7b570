// The one broadcasting loop: Eigen computes on blocks of elements, which are read in place wherever they are adjacent.
#pragma once

#include <tuple>

#include <jagged/dense/operands.hpp>

namespace jagged {
namespace detail {

inline constexpr index_t map_block = 2048;

/// An operand's elements in the output's row-major order, a block at a time.
template <class T>
class block_access {
  using value = std::remove_cv_t<T>;

 public:
  explicit block_access(const raw_view& v) : view_(merged(v)) {
    if (view_.ndim == 0) view_.append(1, size_of<T>);
  }

  array_map<T> open(index_t begin, index_t end) {
    const index_t last = view_.shape[view_.ndim - 1];
    const bool adjacent = view_.strides[view_.ndim - 1] == size_of<T> && begin % last + end - begin <= last;
    data_ = adjacent ? pointer_to<T>(view_.address + view_.offset(begin)) : staged_;
    if (std::is_const_v<T> && !adjacent) move(view_, staging(begin), begin, end);
    return array_map<T>(data_, eigen_index(end - begin));
  }
  void close(index_t begin, index_t end) {
    if (data_ == staged_) move(staging(begin), view_, begin, end);
  }

 private:
  raw_view staging(index_t begin) const { return row_major(view_, address_of(staged_) - begin * size_of<T>); }
  static void move(const raw_view& from, const raw_view& to, index_t begin, index_t end) {
    copy_part(cpu{}, view_copy(from, to), begin * size_of<T>, end * size_of<T>);
  }

  raw_view view_;
  T* data_ = nullptr;
  alignas(cache_line) value staged_[map_block];
};

template <class T>
struct constant_access {
  T value;

  explicit constant_access(const raw_view& v) : value(*pointer_to<const T>(v.address)) {}
  auto open(index_t begin, index_t end) const {
    return Eigen::Array<T, Eigen::Dynamic, 1>::Constant(eigen_index(end - begin), value);
  }
};

template <class Out, class... In, class F, std::size_t... I>
void map_blocks(const cpu& dev, const F& f, const raw_view& out, const raw_view* in, std::index_sequence<I...>) {
  const index_t n = out.size();
  constexpr index_t bytes = map_block * size_of<Out> * (1 + sizeof...(In));
  if (n == 0) return;
  for_each_range(dev, divide_up(n, map_block), bytes, [&](index_t first, index_t last) {
    block_access<Out> result(out);
    const auto run = [&](auto&&... operand) {
      for (index_t begin = first * map_block; begin < min(last * map_block, n); begin += map_block) {
        const index_t end = min(begin + map_block, n);
        result.open(begin, end) = f(operand.open(begin, end)...).template cast<Out>();
        result.close(begin, end);
      }
    };
    run(In(in[I])...);
  });
}

/// NumPy broadcasting of `v` to the shape of `out`.
inline raw_view broadcast_operand(const raw_view& v, const raw_view& out, index_t position) {
  raw_view wide = row_major(out, v.address);
  wide.element = v.element;
  for (int axis = 0, own = v.ndim - out.ndim; axis < out.ndim; ++axis, ++own) {
    const bool repeats = own < 0 || v.shape[own] == 1;
    if (!repeats && v.shape[own] != out.shape[axis]) {
      fail_on_shapes("operands", v, "the result", out, "only an extent of 1 broadcasts", position);
    }
    wide.strides[axis] = repeats ? 0 : v.strides[own];
  }
  require_same_or_apart(wide, out);
  return wide;
}

/// An operand is an array, or a number, which is taken for a `Real` of rank 0.
template <class Operand, class Real, bool = std::is_arithmetic_v<Operand>>
struct map_operand {
  using type = value_of<const Operand>;
  using access = block_access<const type>;
  static constexpr int rank = view_of<const Operand>::rank;
  raw_view view;

  explicit map_operand(const Operand& array) : view(raw(input<cpu>(array))) {}
  raw_view values() const { return view; }
};

template <class Operand, class Real>
struct map_operand<Operand, Real, true> {
  using type = Real;
  using access = constant_access<Real>;
  static constexpr int rank = 0;
  Real value;

  explicit map_operand(Operand number) : value(static_cast<Real>(number)) {}
  raw_view values() const { return {address_of(&value), size_of<Real>, 0, {}, {}}; }
};

/// The first floating-point element type among the arrays, or else `Otherwise`.
template <class Otherwise, class... Operand>
struct first_real : type_identity<Otherwise> {};
template <class Otherwise, class First, class... Rest>
struct first_real<Otherwise, First, Rest...>
    : std::conditional_t<!std::is_arithmetic_v<First> &&
                             std::is_floating_point_v<typename map_operand<First, int>::type>,
                         type_identity<typename map_operand<First, int>::type>, first_real<Otherwise, Rest...>> {};

template <class Out, class F, class... Operand>
void map_into(const cpu& dev, Out& out, const F& f, const Operand&... operands) {
  using real = typename first_real<value_of<Out>, Operand...>::type;
  require_float<real>();
  static_assert(((map_operand<Operand, real>::rank <= view_of<Out>::rank) && ...),
                "jagged: an operand has more axes than the output");
  const raw_view to = raw(output<cpu>("out", out));
  const auto run = [&](const auto&... each) {
    raw_view wide[] = {each.values()...};
    for (raw_view& v : wide) v = broadcast_operand(v, to, &v - wide);
    map_blocks<value_of<Out>, typename map_operand<Operand, real>::access...>(dev, f, to, wide,
                                                                              std::index_sequence_for<Operand...>{});
  };
  run(map_operand<Operand, real>(operands)...);
}

template <class F, class... Operand>
auto mapped(const cpu& dev, const F& f, const Operand&... operands) {
  using real = typename first_real<double, Operand...>::type;
  using result = decltype(f(std::declval<typename map_operand<Operand, real>::access>().open(0, 0)...));
  dims<std::max({1, map_operand<Operand, real>::rank...})> shape;
  shape.fill(1);
  for (const raw_view& v : {map_operand<Operand, real>(operands).values()...}) {
    for (int axis = 0; axis < v.ndim; ++axis) {
      index_t& extent = shape[shape.size() - to_size(v.ndim - axis)];
      if (extent == 1) extent = v.shape[axis];
    }
  }
  auto out = make_buffer<typename bare<result>::Scalar>(dev, shape);
  map_into(dev, out, f, operands...);
  return out;
}

/// A named operation: `op(dev, operands..., out)`, or `op(dev, operands...)` for a buffer.
template <int Operands, class F>
struct elementwise {
  F f;

  template <class Device, class... Argument>
  auto operator()(const Device& dev, Argument&&... arguments) const {
    if constexpr (sizeof...(Argument) == Operands) {
      return mapped(cpu_only(dev), f, arguments...);
    } else {
      static_assert(sizeof...(Argument) == Operands + 1, "jagged: pass the device tag, the operands, and the output");
      write(cpu_only(dev), std::tie(arguments...), std::make_index_sequence<Operands>{});
    }
  }

 private:
  template <class Arguments, std::size_t... I>
  void write(const cpu& dev, const Arguments& arguments, std::index_sequence<I...>) const {
    map_into(dev, std::get<Operands>(arguments), f, std::get<I>(arguments)...);
  }
};

template <int Operands, class F>
constexpr elementwise<Operands, F> operation(F f) {
  return {f};
}

}  // namespace detail

namespace dense {

/// `out = f(x)`, where `f` takes and returns Eigen array expressions: `[](const auto& x) { return x.square() + 1; }`.
/// It is called on blocks, so it must be elementwise.
/// Operands broadcast to the shape of `out`, which may be one of them. The result is cast to its type.
template <class Device, class X, class Out, class F>
void map(const Device& dev, const X& x, Out&& out, const F& f) {
  detail::map_into(detail::cpu_only(dev), out, f, x);
}

/// Returns a buffer of `f(x)`, where `f` is elementwise, and takes and returns Eigen array expressions.
template <class Device, class X, class F>
[[nodiscard]] auto map(const Device& dev, const X& x, const F& f) {
  return detail::mapped(detail::cpu_only(dev), f, x);
}

/// `out = f(a, b)`, in the same way. Either operand may be a number.
template <class Device, class A, class B, class Out, class F>
void zip(const Device& dev, const A& a, const B& b, Out&& out, const F& f) {
  detail::map_into(detail::cpu_only(dev), out, f, a, b);
}

/// Returns a buffer of `f(a, b)`, where `f` is elementwise on Eigen array expressions. The operands broadcast.
template <class Device, class A, class B, class F>
[[nodiscard]] auto zip(const Device& dev, const A& a, const B& b, const F& f) {
  return detail::mapped(detail::cpu_only(dev), f, a, b);
}

}  // namespace dense
}  // namespace jagged
