// The table of calls on batches. Each line is a model and a call, and is crossed with every layout.
#include "../support/call_table.hpp"

#if !defined(JAGGED_TEST_CUDA) && !defined(JAGGED_TEST_SIMULATOR)
#define JAGGED_TEST_ATTENTION
#include <jagged/attention.hpp>

#include "../support/attention_model.hpp"
#endif

namespace call_table {
namespace {

using real = long double;

/// `f(x, y, c)` for each column c of the trial's two batches.
model_of_call by_column(const std::function<reals(const reals&, const reals&, i64)>& f) {
  return [=](const trial& t) {
    columns out;
    for (i64 c = 0; c < len(t.x); ++c) out.push_back(f(nth(t.x, c), nth(t.y, c), c));
    return out;
  };
}

model_of_call mapped(const std::function<reals(reals)>& f) {
  return by_column([=](const reals& x, const reals& /*y*/, i64 /*c*/) { return f(x); });
}

model_of_call folded(const std::function<real(const reals&)>& f) {
  return mapped([=](const reals& x) { return reals{f(x)}; });
}

/// `f(x, y, c, whole(the columns of x and y))` for each element.
model_of_call by_element(const std::function<real(real, real, real, real)>& f,
                         const std::function<real(const reals&, const reals&)>& whole = {}) {
  return by_column([=](reals x, const reals& y, i64 c) {
    const real shared = whole ? whole(x, y) : 0;
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = f(x[i], y[i], static_cast<real>(c), shared);
    return x;
  });
}
#define ELEMENT(...) \
  [](real x, real y, real c, real whole) { return (void)x, (void)y, (void)c, (void)whole, __VA_ARGS__; }

real log_total(const reals& x, const reals& /*y*/) { return model::logsumexp(x); }
real total_of_x(const reals& x, const reals& /*y*/) { return model::total(x); }
real dot(const reals& x, const reals& y) { return std::inner_product(x.begin(), x.end(), y.begin(), 0.0L); }
real mean_of(const reals& x) { return model::total(x) / static_cast<real>(x.size()); }
real place_of_most(const reals& x) { return static_cast<real>(model::extreme(x, true)); }

reals same(reals x) { return x; }
reals backwards(reals x) { return std::reverse(x.begin(), x.end()), x; }
reals rising(reals x) { return std::sort(x.begin(), x.end()), x; }
reals sums_through(reals x) { return std::partial_sum(x.begin(), x.end(), x.begin()), x; }
reals sums_before(reals x) { return std::exclusive_scan(x.begin(), x.end(), x.begin(), 0.0L), x; }

reals sums_after(reals x) { return backwards(sums_before(backwards(std::move(x)))); }

/// h = y / 4 * h + x, where the gates are at most 1.
reals gated(reals x, const reals& y, i64 /*c*/) {
  for (std::size_t t = 1; t < x.size(); ++t) x[t] += y[t] / 4 * x[t - 1];
  return x;
}

/// By the taps of `trial::rows(2)`, which are c and `width + c`.
columns two_taps(const trial& t) {
  columns out = t.x;
  for (i64 c = 0; c < len(out); ++c) {
    for (i64 i = 0; i < len(nth(out, c)); ++i)
      nth(nth(out, c), i) =
          (t.width + c % t.width) * nth(nth(t.x, c), i) + (i > 0 ? c % t.width * nth(nth(t.x, c), i - 1) : 0);
  }
  return out;
}

reals pair_sums(reals x) { return std::adjacent_difference(x.begin(), x.end(), x.begin(), std::plus<>()), x; }

struct quarter {
  JAGGED_HOST_DEVICE float operator()(float x, float /*same*/) const { return x / 4; }
};

template <class Batch>
auto quartered(const trial& t, const Batch& batch) {
  auto gates = jagged::to_packed(t.dev, batch);
  jagged::combine(t.dev, gates, gates, gates, quarter{});
  return gates;
}

reals sorting_order(const reals& x) {
  ints order = model::iota(len(x));
  std::stable_sort(order.begin(), order.end(), [&](i64 a, i64 b) { return nth(x, a) < nth(x, b); });
  return cast<real>(order);
}

columns two_largest(const trial& t) {
  columns out;
  for (const reals& x : t.x) {
    const reals falling = backwards(rising(x));
    for (const i64 k : {0, 1}) out.push_back({k < len(x) ? nth(falling, k) : 0});
  }
  return out;
}

reals x_then_y(reals x, const reals& y, i64 /*c*/) { return x.insert(x.end(), y.begin(), y.end()), x; }

columns y_then_x(const trial& t) {
  columns out = t.y;
  out.insert(out.end(), t.x.begin(), t.x.end());
  return out;
}

/// The sums of the rows of `trial::rows` that the ids name.
model_of_call bags(bool weighted) {
  return [=](const trial& t) {
    columns out;
    for (i64 c = 0; c < t.count * t.width; ++c) {
      const reals& ids = nth(t.ids, c / t.width);
      real sum = 0;
      for (i64 i = 0; i < len(ids); ++i)
        sum += (nth(ids, i) * t.width + c % t.width) * (weighted ? nth(nth(t.x, c), i) : 1);
      out.push_back({sum});
    }
    return out;
  };
}

columns run_lengths(const trial& t) {
  columns out;
  for (const reals& ids : t.ids) {
    out.emplace_back();
    for (i64 i = 0; i < len(ids); ++i) {
      if (i == 0 || nth(ids, i) != nth(ids, i - 1)) out.back().push_back(0);
      ++out.back().back();
    }
  }
  return out;
}

template <class Runs>
columns lengths_of_runs(const trial& t, const Runs& runs) {
  return of_catted(t, runs.layout.over(runs.lengths));
}

columns equal_groups(const trial& t) {
  columns distinct, groups;
  for (i64 b = 0; b < t.count; ++b) {
    const i64 group = std::find(distinct.begin(), distinct.end(), nth(t.ids, b)) - distinct.begin();
    if (group == len(distinct)) distinct.push_back(nth(t.ids, b)), groups.emplace_back();
    nth(groups, group).push_back(static_cast<real>(b));
  }
  return groups;
}

columns members(const trial& t, const jagged::equal_sequences<space>& equal) {
  columns out = of_batch(t, equal.groups.over(t.rows(t.count)));
  const ints distinct = fetch(t.dev, jagged::lengths_of(t.dev, equal.layout));
  REQUIRE(len(distinct) == 1);
  while (len(out) > distinct[0] && out.back().empty()) out.pop_back();  // the surplus on a GPU
  REQUIRE(len(out) == distinct[0]);
  return out;
}

/// The last token that is not 0: it shows the order of the operands.
struct later {
  JAGGED_HOST_DEVICE float operator()(float a, float b) const { return b != 0 ? b : a; }
};

}  // namespace

// clang-format off
TEST_CASE("every move takes every layout") {
  line("copy", mapped(same)).writes(CALL(jagged::copy(t.dev, x, out...)));
  line("copy of numbers", mapped(same), {1}).writes(CALL(jagged::copy(t.dev, single(t, x), single(t, out)...)));
  line("reversed copy", mapped(backwards)).writes(CALL(jagged::copy(t.dev, x, out..., jagged::reverse{})));
  line("to_catted", mapped(same)).gives(CALL(of_batch(t, x)));
  line("to_packed", mapped(same)).gives(CALL(of_batch(t, jagged::to_packed(t.dev, x))));
  line("to_padded", mapped(same)).gives(CALL(of_batch(t, jagged::to_padded(t.dev, x))));
  line("to_host", mapped(same)).gives(CALL(of_batch(t, jagged::to_device(t.dev, jagged::to_host(t.dev, x)))));
  line("broadcast", by_element(ELEMENT(c))).writes(CALL(jagged::broadcast(t.dev, t.rows(t.count), out...)));
  line("split_batch", mapped(same)).writes(CALL(jagged::split_batch(t.dev, x, std::tuple(out...))));
  line("join_batches", y_then_x)
      .writes(CALL(jagged::join_batches(t.dev, std::tuple(t.other(), x), out...)))
      .gives(CALL(of_catted(t, jagged::join_batches(t.dev, std::tuple(t.other(), x)))));
  line("concat_sequences", by_column(x_then_y))
      .writes(CALL(jagged::concat_sequences(t.dev, std::tuple(x, t.other()), out...)))
      .gives(CALL(of_catted(t, jagged::join_batches(t.dev, std::tuple(x, t.other()), 1))));
}

TEST_CASE("every call with a row for each token takes every layout") {
  const auto weights = by_element(ELEMENT(std::exp(x - whole)), log_total);
  line("softmax", weights).writes_or_gives(CALL(jagged::softmax(t.dev, x, out...)));
  line("softmax of numbers", weights, {1}).writes_or_gives(CALL(jagged::softmax(t.dev, single(t, x), single(t, out)...)));
  line("log_softmax", by_element(ELEMENT(x - whole), log_total))
      .writes_or_gives(CALL(jagged::log_softmax(t.dev, x, out...)));
  line("softmax_gradient", by_element(ELEMENT(x * (y - whole)), dot))
      .writes_or_gives(CALL(jagged::softmax_gradient(t.dev, x, t.other(), out...)));
  line("log_softmax_gradient", by_element(ELEMENT(x - std::exp(y) * whole), total_of_x))
      .writes(CALL(jagged::log_softmax_gradient(t.dev, t.other(), x, out...)));
  line("inclusive_scan", mapped(sums_through))
      .writes_or_gives(CALL(jagged::inclusive_scan(t.dev, x, out..., jagged::sum{})));
  line("exclusive_scan of numbers", mapped(sums_before), {1})
      .writes_or_gives(CALL(jagged::exclusive_scan(t.dev, single(t, x), single(t, out)..., jagged::sum{})));
  line("exclusive_scan from the back", mapped(sums_after))
      .writes_or_gives(CALL(jagged::exclusive_scan(t.dev, x, out..., jagged::sum{}, jagged::reverse{})));
  line("linear_scan", by_column(gated))
      .writes_or_gives(CALL(jagged::linear_scan(t.dev, x, quartered(t, t.other()), out...)));
  line("convolve", two_taps).writes_or_gives(CALL(jagged::convolve(t.dev, x, t.rows(2), out...)));
  line("rolling_reduce", mapped(pair_sums))
      .writes_or_gives(CALL(jagged::rolling_reduce(t.dev, x, 2, out..., jagged::sum{})));
  line("combine with rows", by_element(ELEMENT(x + c)))
      .writes_or_gives(CALL(jagged::combine(t.dev, x, t.rows(t.count), out..., jagged::sum{})));
  line("combine with a batch", by_element(ELEMENT(y + x)))
      .writes(CALL(jagged::combine(t.dev, t.other(), x, out..., jagged::sum{})));
  line("sort", mapped(rising), {1}).writes_or_gives(CALL(jagged::sort(t.dev, single(t, x), single(t, out)...)));
  line("argsort", mapped(sorting_order), {1}).gives_tokens(CALL(jagged::argsort(t.dev, single(t, x))));
}

TEST_CASE("every call with a result for each sequence takes every layout") {
  line("sum", folded(model::total)).gives(CALL(per_sequence(t, jagged::reduce(t.dev, x, jagged::sum{}))));
  line("sum of numbers", folded(model::total), {1})
      .gives(CALL(per_sequence(t, jagged::reduce(t.dev, single(t, x), jagged::sum{}))));
  line("argmax", folded(place_of_most)).gives(CALL(per_sequence(t, jagged::reduce(t.dev, x, jagged::argmax{}))));
  line("top_k", two_largest, {1}).gives(CALL(per_sequence(t, jagged::top_k(t.dev, single(t, x), 2).values)));
  line("gather_reduce", bags(false))
      .gives(CALL(per_sequence(t, jagged::gather_reduce(t.dev, t.rows(3), single(t, t.ids_like(x)), jagged::sum{}))));
  line("weighted_gather_reduce", bags(true), {1})
      .gives(CALL(per_sequence(t, jagged::weighted_gather_reduce(t.dev, t.rows(3), single(t, t.ids_like(x)),
                                                                 single(t, x), jagged::sum{}))));
  line("unique_consecutive_indices", run_lengths, {1})
      .gives(CALL(lengths_of_runs(t, jagged::unique_consecutive_indices(t.dev, t.ids_like(x)))));
  line("group_equal_sequences", equal_groups, {1})
      .gives(CALL(members(t, jagged::group_equal_sequences(t.dev, single(t, t.ids_like(x))))));
}
// clang-format on

#ifdef JAGGED_TEST_ATTENTION
namespace {

/// Causal attention to `x`, of the queries in `x` or in `y`.
model_of_call attending(columns trial::*queries) {
  return [=](const trial& t) {
    const model::attention_shape shape{1, 1, t.width, t.width, true, -1, 1 / 64.0L};
    return model::attention(shape, t.request.lengths, t.request.lengths, t.*queries, t.x, t.x).out;
  };
}
const jagged::attention_options causal{true, jagged::none, 1 / 64.0F};

columns outer_products(const trial& t) {
  columns out;
  for (i64 c = 0; c < len(t.x); ++c) {
    for (i64 j = 0; j < t.width; ++j) out.push_back({dot(nth(t.x, c), nth(t.y, c - c % t.width + j))});
  }
  return out;
}

columns inner_products_of(const trial& t) {
  columns out;
  for (i64 b = 0; b < t.count; ++b) {
    const i64 n = nth(t.request.lengths, b);
    for (i64 pair = 0; pair < n * n; ++pair) {
      real sum = 0;
      for (i64 c = b * t.width; c < (b + 1) * t.width; ++c)
        sum += nth(nth(t.x, c), pair / n) * nth(nth(t.x, c), pair % n);
      out.push_back({sum});
    }
  }
  return out;
}

template <class Nested>
columns leaf_values(const trial& t, const Nested& batch) {
  return per_sequence(t, batch.values());
}

}  // namespace

// clang-format off
TEST_CASE("attention and its products take every layout") {
  line("attention", attending(&trial::x), {20, 70}).writes_or_gives(CALL(jagged::attention(t.dev, x, x, x, out..., causal)));
  line("attention to a batch", attending(&trial::y), {20})
      .gives(CALL(per_token(t, t.other(), jagged::attention(t.dev, t.other(), x, x, causal))));
  line("sum_outer_products", outer_products, {1, 20})
      .gives(CALL(per_sequence(t, jagged::sum_outer_products(t.dev, lower(t, x), lower(t, t.other())))));
  line("inner_products", inner_products_of, {20, 70})
      .gives(CALL(leaf_values(t, jagged::inner_products(t.dev, lower(t, x), lower(t, x)))));
}
// clang-format on
#endif

namespace {

/// Pages of each size, in short sequences and in ones of several chunks.
template <class Op>
void reduce_pages(const char* name, const Op& op, const std::function<real(const reals&)>& fold,
                  const std::function<float(i64)>& values = eighths(1)) {
  dice roll(len(std::string(name)));
  for (const i64 page_size : {1, 3, 16, 100}) {
    for (const i64 width : {1, 1, 3, 16, 70}) {
      on_sampled_devices(roll, [&](const device& dev) {
        CAPTURE(name, page_size, width);
        ints lengths = spread(roll, 150, 1 + roll(20));
        lengths.insert(lengths.end(),
                       {0, page_size, 2 * page_size + 1, width < 4 ? 2049 + roll(3000) : 257 + roll(300)});
        roll.shuffle(lengths);
        const trial t(dev, roll, {kind_of<jagged::paged>, lengths, 1, width, true, page_size}, values);
        const auto& x = std::get<kind_of<jagged::paged>>(t.tested.any);
        const bool has_no_axes = width == 1 && roll(2) == 0;
        require_columns(has_no_axes ? per_sequence(t, jagged::reduce(dev, single(t, x), op))
                                    : per_sequence(t, jagged::reduce(dev, x, op)),
                        folded(fold)(t));
      });
    }
  }
}

}  // namespace

#define FOLD(...) [](const reals& x) -> real { return __VA_ARGS__; }

TEST_CASE("every operator reduces pages of every size") {
  const auto near_one = [any = eighths(2)](i64 i) { return (i % 3 == 0 ? -1.0F : 1.0F) + any(i) / 512; };
  const auto variance = [](reals x) {
    const real mean = mean_of(x);
    for (real& v : x) v = (v - mean) * (v - mean);
    return mean_of(x);
  };
  reduce_pages("sum", jagged::sum{}, model::total);
  reduce_pages("prod", jagged::prod{}, FOLD(std::accumulate(x.begin(), x.end(), 1.0L, std::multiplies<>{})), near_one);
  reduce_pages("min", jagged::min{}, FOLD(x.empty() ? infinity : rising(x).front()));
  reduce_pages("max", jagged::max{}, model::peak);
  reduce_pages("mean", jagged::mean{}, mean_of);
  reduce_pages("variance", jagged::variance{}, variance);
  reduce_pages("logsumexp", jagged::logsumexp{}, model::logsumexp);
  reduce_pages("argmin", jagged::argmin{}, FOLD(model::extreme(x, false)));
  reduce_pages("argmax", jagged::argmax{}, place_of_most);
  reduce_pages("first", jagged::first{}, FOLD(x.empty() ? 0 : x.front()));
  reduce_pages("last", jagged::last{}, FOLD(x.empty() ? 0 : x.back()));
  reduce_pages("count_nonzero", jagged::count_nonzero{}, FOLD(len(x) - std::count(x.begin(), x.end(), 0.0L)));
  reduce_pages("monoid", jagged::monoid{0.0F, later{}},
               FOLD(std::accumulate(x.begin(), x.end(), 0.0L, [](real a, real b) { return b != 0 ? b : a; })));
}

}  // namespace call_table

#undef ELEMENT
#undef FOLD
