// Reductions and softmax in float32: wide rows against just touching their memory, narrow ones against plain loops.
#include <cstring>
#include <limits>

#include "race.hpp"

namespace bench {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

// The plain loops. Their max ignores NaN, which makes it cheaper than ours.

template <int D, class Op>
void plain_reduce(const ints& lengths, const float* x, float* out) {
  constexpr bool is_max = std::is_same_v<Op, jagged::max>;
  for (const i64 n : lengths) {
    float row[D];
    std::fill_n(row, D, is_max ? -infinity : 0.0F);
    for (i64 t = 0; t < n; ++t, x += D) {
      for (int c = 0; c < D; ++c) row[c] = is_max ? std::max(row[c], x[c]) : row[c] + x[c];
    }
    for (int c = 0; c < D; ++c) *out++ = std::is_same_v<Op, jagged::mean> ? row[c] / static_cast<float>(n) : row[c];
  }
}

void plain_softmax(const ints& lengths, const float* x, float* out) {
  for (const i64 n : lengths) {
    float peak = -infinity;
    float total = 0;
    for (i64 t = 0; t < n; ++t) peak = std::max(peak, x[t]);
    for (i64 t = 0; t < n; ++t) total += out[t] = std::exp(x[t] - peak);
    for (i64 t = 0; t < n; ++t) out[t] /= total;
    x += n;
    out += n;
  }
}

template <int D>
void plain_scatter(const ints& keys, i64 groups, const float* __restrict x, float* __restrict out) {
  std::fill_n(out, groups * D, 0.0F);
  for (const i64 key : keys) {
    for (int c = 0; c < D; ++c) out[key * D + c] += x[c];
    x += D;
  }
}

/// Reads `reads` floats and writes `writes`, on all threads. One load brings in a whole cache line.
void touch(i64 reads, i64 writes) {
  on_all_threads(1 << 20, [&](i64 begin, i64 end) {
    const volatile float* x = input_array();
    for (i64 i = reads * begin >> 20; i < reads * end >> 20; i += 16) (void)x[i];
    const i64 first = writes * begin >> 20;
    std::memset(output_array() + first, 0, static_cast<std::size_t>((writes * end >> 20) - first) * sizeof(float));
  });
}

template <int D, class Op>
void race_reduce(race& r, const workload& whole) {
  const workload w = whole.prefix(4 * D, false);
  if (w.total() == 0) return r.skip();
  const jagged::cpu& dev = D >= 64 ? all_threads() : one_thread();
  const auto batch = jagged::catted_from_lengths(dev, w.lengths).over(jagged::view(input_array(), w.total(), D));
  const auto out = jagged::view(output_array(), w.count(), D);
  const call ours = [&] { jagged::reduce(dev, batch, out, Op{}); };
  const call loop = [&] { plain_reduce<D, Op>(w.lengths, input_array(), out.data()); };
  r.agree_closely(ours, loop, out.data(), std::min<i64>(out.size(), 1 << 22));
  std::vector<std::pair<std::string, call>> baselines{{"loop", loop}};
  if (D >= 64) baselines.emplace_back("touching", [&] { touch(w.total() * D, out.size()); });
  r.run(ours, baselines, w.count() < whole.count());
}

/// Our time for a byte of input, offsets and output, against the same on sequences of 16 tokens.
template <int D>
void race_shapes(race& r, const workload& w) {
  const auto bytes = [](i64 tokens, i64 count) { return (tokens + count) * 4 * D + count * 8; };
  const auto sum_of = [](const workload& shape) -> call {
    return [batch = jagged::catted_from_lengths(one_thread(), shape.lengths)
                        .over(jagged::view(input_array(), shape.total(), D)),
            out = jagged::view(output_array(), shape.count(), D)] {
      jagged::reduce(all_threads(), batch, out, jagged::sum{});
    };
  };
  const workload even{"even", ints(static_cast<std::size_t>(bytes(w.total(), w.count()) / bytes(16, 1) + 1), 16)};
  r.run(sum_of(w), {{"even, per byte", sum_of(even)}}, false);
}

void race_softmax(race& r, const workload& w) {
  const auto batch = jagged::catted_from_lengths(one_thread(), w.lengths).over(jagged::view(input_array(), w.total()));
  const auto out = jagged::view(output_array(), w.total());
  const call ours = [&] { jagged::softmax(one_thread(), batch, out); };
  const call loop = [&] { plain_softmax(w.lengths, input_array(), out.data()); };
  r.agree_closely(ours, loop, out.data(), out.size());
  r.run(ours, {{"loop", loop}}, false);
}

/// Each key as often as the workload's length for it, shuffled; for the citation graph, its real edges.
ints keys_of(const workload& w) {
  if (w.name == "degrees" && !workload_folder().empty()) return read_lengths(workload_folder() + "/edge_targets.txt");
  ints keys;
  for (i64 b = 0; b < w.count(); ++b)
    keys.insert(keys.end(), static_cast<std::size_t>(w.lengths[static_cast<std::size_t>(b)]), b);
  std::shuffle(keys.begin(), keys.end(), std::mt19937_64(1));
  return keys;
}

template <int D, bool Threads>
void race_scatter(race& r, const workload& w) {
  const jagged::cpu& dev = Threads ? all_threads() : one_thread();
  const ints keys = keys_of(w);
  const auto groups =
      jagged::scatter_index_to_ptr(dev, keys, w.count()).over(jagged::view(input_array(), keys.size(), D));
  const auto out = jagged::view(output_array(), w.count(), D);
  const call ours = [&] { jagged::reduce(dev, groups, out, jagged::sum{}); };
  const call loop = [&] { plain_scatter<D>(keys, w.count(), input_array(), out.data()); };
  r.agree_closely(ours, loop, out.data(), out.size());
  r.run(ours, {{"loop", loop}}, false);
}

template <int... D>
void add_widths() {
  const auto at = [](int d) { return " D=" + std::to_string(d); };
  (add("reduce sum" + at(D), race_reduce<D, jagged::sum>), ...);
  (add("reduce mean" + at(D), race_reduce<D, jagged::mean>), ...);
  (add("reduce max" + at(D), race_reduce<D, jagged::max>), ...);
}

}  // namespace

void add_reduction_races() {
  add_widths<1, 4, 64, 768>();
  add("reduce shapes D=1", race_shapes<1>);
  add("reduce shapes D=64", race_shapes<64>);
  add("softmax D=1", race_softmax);
  add("scatter sum D=1, one thread", race_scatter<1, false>, true);
  add("scatter sum D=1, all threads", race_scatter<1, true>, true);
  add("scatter sum D=64, one thread", race_scatter<64, false>, true);
  add("scatter sum D=64, all threads", race_scatter<64, true>, true);
}

}  // namespace bench
