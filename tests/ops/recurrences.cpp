// linear_scan, convolve, rolling_reduce and scans from the back, against a long double model.
#include "../support/halves.hpp"
#include "../support/numbers.hpp"
#include "../support/tensors.hpp"

namespace recurrences {
namespace {

using real = long double;
using jagged::carry;

/// Catted rows `[height, width]` of any strides, and the model's account of them.
template <class T>
struct sample {
  ints lengths;
  i64 height, width, total, columns;
  jagged::catted<space> layout;
  random_tensor<T, 3> x, out;
  reals values;

  sample(const device& dev, dice& roll, bool specials = false)
      : lengths(draw_lengths(roll)),
        height(roll.pick({1, 1, 1, 3})),
        width(model::longest(lengths) > 999 ? roll.pick({1, 1, 2, 3, 9})
                                            : roll.pick({i64{1}, 1 + roll(8), 1 + roll(40), 1 + roll(200)})),
        total(model::sum(lengths)),
        columns(height * width),
        layout(jagged::catted_from_lengths(dev, lengths)),
        x(dev, roll, {total, height, width}, drawn<T>(roll(99), 1, specials)),
        out(dev, roll, {total, height, width}),
        values(as_reals(x.read())) {}

  static ints draw_lengths(dice& roll) {
    if (roll(7) == 0) return {roll(3), on_cpu ? 8200 + roll(5000) : 1000 + roll(600), 0, roll(300)};
    if (roll(5) == 0) return roll(2) == 0 ? filled<i64>(1 + roll(9), 1) : ints{1, 0, 1};
    return {roll(4), 0, roll(20), 1, roll(90), 2};
  }
  template <class U>
  static std::function<U(i64)> drawn(i64 seed, float scale, bool specials = false) {
    return [=, any = numbers<float>(seed, specials)](i64 i) { return static_cast<U>(any(i) * scale); };
  }
  template <class U>
  static reals as_reals(const std::vector<U>& given) {
    reals all;
    for (const U& each : given) all.push_back(static_cast<jagged::detail::accumulated<U>>(each));
    return all;
  }

  /// Calls `f(b, c, the places of that column's elements)`.
  void for_each_column(const std::function<void(i64, i64, const ints&)>& f) const {
    const nested rows = model::catted(lengths);
    for (i64 i = 0; i < len(rows) * columns; ++i) {
      ints places = nth(rows, i / columns);
      for (i64& place : places) place = place * columns + i % columns;
      f(i / columns, i % columns, places);
    }
  }
};

template <class T>
constexpr real epsilon = sizeof(T) == 8 ? 0x1p-52L : 0x1p-23L;
/// The error of storing a float in a `T`.
template <class T>
real storing(real x) {
  return sizeof(T) > 2 ? 0 : std::abs(x) * (std::is_same_v<T, fp16> ? 0x1p-11L : 0x1p-8L) + 0x1p-24L;
}

void require_near(real got, real want, real bound, i64 place) {
  if (!close(got, want, bound)) FAIL("entry " << place << " is " << got << ", not " << want << " within " << bound);
}

/// Shuffled slots in a pool with two to spare. One is `none`.
ints draw_slots(dice& roll, i64 count) {
  ints slots = model::iota(count + 2);
  roll.shuffle(slots);
  slots.resize(static_cast<std::size_t>(count));
  nth(slots, roll(count)) = jagged::none;
  return slots;
}

template <class T, class State>
void try_linear_scans(i64 seeds) {
  for_seeds(seeds, [](const device& dev, dice& roll) {
    using S = sample<T>;
    const S s(dev, roll);
    const i64 count = len(s.lengths), axes = roll(3), carries = roll(3);
    const bool grows = sizeof(T) > 2 && model::longest(s.lengths) < 100;
    const ints gate_shape{s.total, axes > 0 ? s.height : 1, axes > 1 ? s.width : 1};
    const random_tensor<T, 3> gates(
        dev, roll, gate_shape, S::template drawn<T>(roll(99), roll.pick({0.25F, 0.25F, grows ? 0.4F : 0.2F, 0.01F})));
    const ints slots = carries == 2 ? draw_slots(roll, count) : model::iota(count);
    const auto pool = jagged::to_device(dev, [&] {
      std::vector<State> states = filled<State>((count + 2) * s.columns);
      for (i64 i = 0; i < len(states); ++i) nth(states, i) = S::template drawn<State>(7, 1)(i);
      return states;
    }());
    const view<State, 3> states(const_cast<State*>(pool.data()), {count + 2 * (carries == 2), s.height, s.width});
    reals kept = S::as_reals(fetch<State>(dev, pool)), kept_bounds(kept.size());
    const bool backward = roll(2) == 0;
    CAPTURE(s.lengths, s.height, s.width, axes, carries, backward);
    const auto on_device = upload<std::int32_t>(dev, slots);
    const auto scan = [&](auto... direction) {
      const auto run = [&](auto... state) {
        jagged::linear_scan(dev, s.layout.over(s.x.v), gates.v, s.out.v, direction..., state...);
      };
      carries == 0 ? run() : carries == 1 ? run(carry(states)) : run(carry(states, on_device));
    };
    backward ? scan(jagged::reverse{}) : scan();
    const reals got = S::as_reals(s.out.read()), factors = S::as_reals(gates.read());
    s.for_each_column([&](i64 b, i64 c, const ints& places) {
      const i64 at = carries > 0 && nth(slots, b) >= 0 ? nth(slots, b) * s.columns + c : -1;
      real h = at >= 0 ? nth(kept, at) : 0, size = std::abs(h), error = 0;
      for (const i64 place : backward ? model::reversed(places) : places) {
        const real gate = nth(factors, place / (axes == 0 ? s.columns : axes == 1 ? s.width : 1));
        h = gate * h + nth(s.values, place);
        size = std::abs(gate) * size + std::abs(nth(s.values, place));
        error = std::abs(gate) * error + 2 * epsilon<T> * size;
        require_near(nth(got, place), h, error + storing<T>(h), place);
      }
      if (at >= 0 && !places.empty()) nth(kept, at) = h, nth(kept_bounds, at) = error + storing<State>(h);
    });
    const reals now = S::as_reals(fetch<State>(dev, pool));
    for (i64 i = 0; i < len(now); ++i) require_near(nth(now, i), nth(kept, i), nth(kept_bounds, i), -i);
  });
}

template <class T, class State>
void try_convolutions(i64 seeds) {
  for_seeds(seeds, [](const device& dev, dice& roll) {
    using S = sample<T>;
    const S s(dev, roll);
    const i64 count = len(s.lengths), carries = roll(3);
    const i64 k = s.total * s.columns > 9000 ? 1 + roll(5)
                                             : roll.pick({i64{4}, 1 + roll(7), i64{31}, s.columns < 3 ? 300 : i64{2}});
    const i64 ahead = carries == 0 ? roll(k) : 0;
    const random_tensor<T, 3> taps(dev, roll, {k, s.height, s.width}, S::template drawn<T>(roll(99), 0.5F));
    const ints slots = carries == 2 ? draw_slots(roll, count) : model::iota(count);
    std::vector<State> before = filled<State>((count + 2) * (k - 1) * s.columns);
    for (i64 i = 0; i < len(before); ++i) nth(before, i) = S::template drawn<State>(7, 1)(i);
    auto pool = jagged::to_device(dev, before);
    const view<State, 4> states(pool.data(), {count + 2 * (carries == 2), k - 1, s.height, s.width});
    CAPTURE(s.lengths, s.height, s.width, k, ahead, carries);
    const auto on_device = upload(dev, slots);
    const auto run = [&](auto option) { jagged::convolve(dev, s.layout.over(s.x.v), taps.v, s.out.v, option); };
    carries == 0 ? run(jagged::lookahead{ahead}) : carries == 1 ? run(carry(states)) : run(carry(states, on_device));
    const reals got = S::as_reals(s.out.read()), factors = S::as_reals(taps.read());
    reals kept = S::as_reals(before);
    s.for_each_column([&](i64 b, i64 c, const ints& places) {
      const i64 at = carries > 0 && nth(slots, b) >= 0 ? nth(slots, b) * (k - 1) * s.columns + c : -1;
      reals all;
      for (i64 j = 0; j < k - 1; ++j) all.push_back(at >= 0 ? nth(kept, at + j * s.columns) : 0);
      for (const i64 place : places) all.push_back(nth(s.values, place));
      for (i64 j = 0; at >= 0 && j < k - 1; ++j) nth(kept, at + j * s.columns) = nth(all, len(places) + j);
      all.resize(all.size() + static_cast<std::size_t>(ahead));
      for (i64 t = 0; t < len(places); ++t) {
        reals terms;
        for (i64 j = 0; j < k; ++j) terms.push_back(nth(factors, j * s.columns + c) * nth(all, t + ahead + j));
        const real want = model::total(terms);
        require_near(nth(got, nth(places, t)), want, k * epsilon<T> * model::magnitude(terms) + storing<T>(want),
                     nth(places, t));
      }
    });
    require_close(S::as_reals(fetch<State>(dev, pool)), kept);
  });
}

/// `expected(window's elements)` gives the result and its bound.
template <class T, class Op>
void try_windows(i64 seeds, const Op& op, const std::function<std::pair<real, real>(const reals&)>& expected,
                 bool specials) {
  for_seeds(seeds, [&](const device& dev, dice& roll) {
    const sample<T> s(dev, roll, specials);
    const i64 window =
        roll.pick({1 + roll(4), 1 + roll(40), 200 + roll(1100), 1 + roll(40), roll(4) == 0 ? INT64_MAX : 7});
    CAPTURE(s.lengths, s.height, s.width, window);
    jagged::rolling_reduce(dev, s.layout.over(s.x.v), window, s.out.v, op);
    const reals got = sample<T>::as_reals(s.out.read());
    s.for_each_column([&](i64 /*b*/, i64 /*c*/, const ints& places) {
      const i64 skip = std::min(window, len(places)) * s.columns / 60;  // keeps the naive model quick
      for (i64 t = 0; t < len(places); t += 1 + (len(places) > 99 ? roll(skip + 1) : 0)) {
        reals inside;
        for (i64 i = t - std::min(t, window - 1); i <= t; ++i) inside.push_back(nth(s.values, nth(places, i)));
        const auto [want, bound] = expected(inside);
        require_near(nth(got, nth(places, t)), want, bound + storing<T>(want), nth(places, t));
      }
    });
  });
}

std::pair<real, real> mean_of(const reals& x) {
  const auto n = static_cast<real>(x.size());
  return {model::total(x) / n, model::roundings<float>(x, 256 + n / 256) * model::magnitude(x) / n};
}

std::pair<real, real> variance_of(const reals& x) {
  const real mean = mean_of(x).first;
  real squares = 0;
  for (const real each : x) squares += (each - mean) * (each - mean);
  const real result = x.size() > 1 ? squares / static_cast<real>(x.size() - 1) : not_a_number;
  return {result, 1e-6L * result};
}

/// Not commutative.
struct earlier_nonzero {
  JAGGED_HOST_DEVICE float operator()(float left, float right) const { return left != 0 ? left : right; }
};

/// The results for one sequence of single floats, or of rows of `width` equal ones.
reals scanned(const device& dev, const std::vector<float>& x, const std::vector<float>& gates, i64 width) {
  auto rows = jagged::make_buffer<float>(dev, len(x), width);
  const auto values = jagged::to_device(dev, x), factors = jagged::to_device(dev, gates);
  jagged::copy(dev, jagged::expand(jagged::unsqueeze(values.view(), 1), 1, width), rows);
  const auto batch = jagged::catted_from_lengths(dev, {len(x)}).over(rows);
  jagged::linear_scan(dev, batch, factors, batch);
  return fetch<real>(dev, jagged::to_device(dev, jagged::select(rows.view(), 1, width - 1)));
}

}  // namespace

TEST_CASE("linear_scan matches the model, for any gates, direction and carried state") {
  try_linear_scans<float, float>(200);
  try_linear_scans<double, double>(60);
  try_linear_scans<fp16, float>(40);
  try_linear_scans<bf16, bf16>(40);
}

TEST_CASE("many sequences of single numbers leak nothing into their neighbours, from either end") {
  const auto try_type = [](auto zero) {
    using T = decltype(zero);
    for_seeds(40, [](const device& dev, dice& roll) {
      ints lengths(static_cast<std::size_t>(16 + roll(roll.pick({4, 300}))));
      for (i64& n : lengths) n = roll(roll.pick({1, 2, 9, 9, 60, roll(20) == 0 ? 1500 : 3}));
      const bool backward = roll(2) == 0, one_gate = roll(3) == 0;
      const i64 total = model::sum(lengths);
      const auto exact_or = [&](float special) {  // no step rounds
        return [&roll, special](i64 /*i*/) {
          return static_cast<T>(roll(99) == 0 ? special : static_cast<float>(roll(3) - 1));
        };
      };
      const random_tensor<T, 1> x(dev, roll, {total}, exact_or(HUGE_VALF)), gates(dev, roll, {total}, exact_or(NAN)),
          out(dev, roll, {total});
      const reals factors = sample<T>::as_reals(gates.read());
      reals want = sample<T>::as_reals(x.read());
      for (const ints& places : model::catted(lengths)) {
        const ints order = backward ? model::reversed(places) : places;
        for (i64 t = 1; t < len(order); ++t)
          nth(want, nth(order, t)) += (one_gate ? -1 : nth(factors, nth(order, t))) * nth(want, nth(order, t - 1));
      }
      CAPTURE(lengths, backward, one_gate);
      const auto batch = jagged::catted_from_lengths(dev, lengths).over(x.v);
      const auto scan = [&](auto... direction) {
        one_gate ? jagged::linear_scan(dev, batch, -1, out.v, direction...)
                 : jagged::linear_scan(dev, batch, gates.v, out.v, direction...);
      };
      backward ? scan(jagged::reverse{}) : scan();
      require_close(sample<T>::as_reals(out.read()), want);
    });
  };
  try_type(0.0F);
  try_type(0.0);
  try_type(fp16{});
}

TEST_CASE("convolve matches the model, for any taps, lookahead and history") {
  try_convolutions<float, float>(200);
  try_convolutions<double, double>(40);
  try_convolutions<fp16, float>(40);
}

TEST_CASE("rolling_reduce matches the model, and a NaN or infinity leaves with its window") {
  try_windows<float>(160, jagged::mean{}, mean_of, true);
  try_windows<bf16>(30, jagged::mean{}, mean_of, false);
  try_windows<double>(
      60, jagged::max{},
      [](const reals& x) {
        return std::pair{model::peak(x), 0.0L};
      },
      true);
  try_windows<std::int32_t>(
      40, jagged::sum{},
      [](const reals& x) {
        return std::pair{model::total(x), 0.0L};
      },
      false);
  try_windows<float>(60, jagged::variance{1}, variance_of, true);
  const auto first_nonzero = [](const reals& x) {
    const auto found = std::find_if(x.begin(), x.end(), [](real each) { return each != 0; });
    return std::pair{found != x.end() ? *found : 0, 0.0L};
  };
  try_windows<float>(40, jagged::monoid{0.0F, earlier_nonzero{}}, first_nonzero, false);
}

TEST_CASE("a product of gates that leaves the range does no harm where the plain loop's state stays within it") {
  on_each_device([](const device& dev) {
    for (const i64 width : {1, 2, 20}) {
      const i64 n = on_cpu ? 13000 : 1100;
      std::vector<float> x = filled<float>(n), gates = filled<float>(n, 4);
      nth(x, n - 3) = 1;
      gates[0] = NAN;  // not read
      reals want = filled<real>(n - 3);
      want.insert(want.end(), {1, 4, 16});
      require_close(scanned(dev, x, gates, width), want);
      std::fill(gates.begin(), gates.end(), 1e30F);
      std::fill(x.begin(), x.end(), 0.0F);
      require_close(scanned(dev, x, gates, width), filled<real>(n));
      want[0] = x[0] = 0x1p120F;
      for (i64 t = 1; t < n; ++t)
        nth(want, t) = nth(want, t - 1) * (nth(gates, t) = t % 6 < 2 ? 1 : t % 6 < 4 ? 0x1p-100F : 0x1p100F);
      if (width == 20) require_close(scanned(dev, x, gates, width), want);  // narrower rows may lose such a state
      for (i64 t = 1; t < n; ++t)
        nth(want, t) = nth(want, t - 1) * (nth(gates, t) = t < 200 ? 1 : t < 300 ? 0.5F : t == n - 1 ? 0x1p100F : 1);
      require_close(scanned(dev, x, gates, width), want);
      std::rotate(gates.begin() + 1, gates.end() - n / 2, gates.end() - 1);
      for (i64 t = 1; t < n; ++t) nth(want, t) = nth(want, t - 1) * nth(gates, t);
      require_close(scanned(dev, x, gates, width), want);
      for (i64 t = 1; t < n; ++t) nth(want, t) = nth(want, t - 1) * (nth(gates, t) = (t - 1) % 400 < 200 ? 0.5F : 2);
      require_close(scanned(dev, x, gates, width), want);
    }
  });
}

TEST_CASE("a sequence that is fed in chunks, in place, gives the result of one call") {
  for_seeds(30, [](const device& dev, dice& roll) {
    const i64 n = 1 + roll(60), width = roll.pick({1, 3, 20, 130});
    const random_tensor<float, 2> x(dev, roll, {n, width}, numbers<float>(roll(99))),
        taps(dev, roll, {4, width}, numbers<float>(1));
    const auto whole = jagged::catted_from_lengths(dev, {n});
    const auto convolved = jagged::convolve(dev, whole.over(x.v), taps.v);
    const reals want = fetch<real>(dev, jagged::linear_scan(dev, whole.over(convolved), 0.5));
    auto rows = jagged::to_device(dev, x.v);
    auto history = upload<float>(dev, filled(3 * width)), state = upload<float>(dev, filled(width));
    for (i64 t = 0, size = 0; t < n; t += size) {
      size = std::min(roll.pick({0, 1, 1, 2, 19}), static_cast<int>(n - t));
      const auto part = jagged::catted_from_offsets(dev, {t, t + size}).over(rows);
      jagged::convolve(dev, part, taps.v, part, carry(jagged::reshape(history.view(), {1, 3, width})));
      jagged::linear_scan(dev, part, 0.5, part, carry(jagged::reshape(state.view(), {1, width})));
    }
    require_close(fetch<real>(dev, rows), want, 1e-4);
  });
}

TEST_CASE("a misshapen recurrence is refused with its figures, and leaves its output and state untouched") {
  on_each_device([](const device& dev) {
    dice roll(1);
    const auto layout = jagged::catted_from_lengths(dev, {2, 3});
    const random_tensor<float, 2> values(dev, roll, {5, 4}, numbers<float>(1)),
        wrong(dev, roll, {5, 3}, numbers<float>(2));
    const random_tensor<float, 2> out(dev, roll, {5, 4}), state(dev, roll, {2, 4}), pool(dev, roll, {3, 4});
    const random_tensor<float, 3> history(dev, roll, {2, 2, 4});
    const auto x = layout.over(values.v);
    const auto taps = [&](i64 k) { return jagged::slice(values.v, 0, 0, k); };
    const auto twice = upload(dev, {1, 1}), beyond = upload(dev, {0, 3}), few = upload(dev, ints{0});
    const auto refuses = [&](const char* text, const std::function<void()>& call) { require_error(dev, text, call); };
    refuses("has extent 3, but 4", [&] { jagged::linear_scan(dev, x, wrong.v, out.v, carry(state.v)); });
    refuses("has extent 3, but 2", [&] { jagged::linear_scan(dev, x, 1, out.v, carry(pool.v)); });
    refuses("is 1, as is entry 0", [&] { jagged::linear_scan(dev, x, 1, out.v, carry(pool.v, twice)); });
    refuses("is 3, outside the range [0, 3)", [&] { jagged::linear_scan(dev, x, 1, out.v, carry(pool.v, beyond)); });
    refuses("has size 1, but 2", [&] { jagged::linear_scan(dev, x, 1, out.v, carry(pool.v, few)); });
    refuses("state", [&] { jagged::linear_scan(dev, x, 1, out.v, carry(jagged::slice(out.v, 0, 0, 2))); });
    refuses("at least one tap", [&] { jagged::convolve(dev, x, taps(0), out.v); });
    refuses("has extent 3, but 4", [&] { jagged::convolve(dev, x, wrong.v, out.v); });
    refuses("has extent 2, but 3", [&] { jagged::convolve(dev, x, taps(4), out.v, carry(history.v)); });
    refuses("is 3, above the limit 2", [&] { jagged::convolve(dev, x, taps(3), out.v, jagged::lookahead{3}); });
    refuses("cannot go with a carried state",
            [&] { jagged::convolve(dev, x, taps(3), out.v, jagged::lookahead{1}, carry(history.v)); });
    refuses("window is 0", [&] { jagged::rolling_reduce(dev, x, 0, out.v, jagged::sum{}); });
    REQUIRE((out.untouched() && state.untouched() && pool.untouched() && history.untouched()));
  });
}

}  // namespace recurrences
