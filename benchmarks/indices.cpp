// Index arrays on one thread, against the loops that they replace. Both sides write to existing memory.
#include <memory>

#include "race.hpp"

namespace bench {
namespace {

i64* index_array() { return reinterpret_cast<i64*>(output_array()); }

/// A loop that also keeps its working arrays between calls.
struct plain_packer {
  ints starts, order;

  void operator()(const ints& lengths, i64* out) {
    starts.resize(lengths.size());
    order.resize(lengths.size());
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), i64{0});
    std::iota(order.begin(), order.end(), 0);
    const i64* length = lengths.data();
    std::stable_sort(order.begin(), order.end(), [&](i64 a, i64 b) { return length[a] > length[b]; });
    const i64* start = starts.data();
    const i64* sorted = order.data();
    for (i64 t = 0, alive = static_cast<i64>(order.size()); alive > 0; ++t) {
      while (alive > 0 && length[sorted[alive - 1]] <= t) --alive;
      for (i64 j = 0; j < alive; ++j) *out++ = start[sorted[j]] + t;
    }
  }
};

template <class Source>
void plain_packed_indices(const plain_layout& p, i64* out, Source source) {
  const i64* steps = p.steps.data();
  const i64* length = p.sorted_lengths.data();
  i64 t = 0;
  for (const i64 alive : p.batch_sizes) {
    for (i64 j = 0; j < alive; ++j) *out++ = steps[source(t, length[j])] + j;
    ++t;
  }
}

template <class Source>
void plain_catted_indices(const plain_layout& p, i64* out, Source source) {
  i64 start = 0;
  for (const i64 n : p.lengths) {
    for (i64 t = 0; t < n; ++t) out[start + t] = start + source(t, n);
    start += n;
  }
}

void race_indices(race& r, const workload& w, const call& ours, const call& loop) {
  r.agree(ours, loop, index_array(), w.total() * 8);
  r.run(ours, {{"loop", loop}}, false);
}

/// `ours(layout, out)` on a packed and on a catted layout, where token t of n comes from `source(t, n)`.
template <class Ours, class Source>
void add_mapped(const std::string& name, Ours ours, Source source) {
  add(name + " packed", [=](race& r, const workload& w) {
    const auto layout = jagged::packed_from_lengths(one_thread(), w.lengths);
    const plain_layout plain(w.lengths);
    const auto out = jagged::view(index_array(), w.total());
    race_indices(
        r, w, [&] { ours(layout, out); }, [&] { plain_packed_indices(plain, out.data(), source); });
  });
  add(name + " catted", [=](race& r, const workload& w) {
    const auto layout = jagged::catted_from_lengths(one_thread(), w.lengths);
    const plain_layout plain(w.lengths);
    const auto out = jagged::view(index_array(), w.total());
    race_indices(
        r, w, [&] { ours(layout, out); }, [&] { plain_catted_indices(plain, out.data(), source); });
  });
}

}  // namespace

void add_index_races() {
  const jagged::cpu& dev = one_thread();
  add("pack_catted_indices", [&](race& r, const workload& w) {
    jagged::packed<> layout;
    plain_packer loop;
    const auto out = jagged::view(index_array(), w.total());
    race_indices(
        r, w, [&] { jagged::pack_catted_indices(dev, w.lengths, out, layout); }, [&] { loop(w.lengths, out.data()); });
  });
  add_mapped(
      "reversed_indices", [&](const auto& layout, auto out) { jagged::reversed_indices(dev, layout, out); },
      [](i64 t, i64 n) { return n - 1 - t; });
  // The loop has the shift compiled in, so it needs no division.
  add_mapped(
      "rolled_indices", [&](const auto& layout, auto out) { jagged::rolled_indices(dev, layout, 1, out); },
      [](i64 t, i64 n) { return t == 0 ? n - 1 : t - 1; });
}

}  // namespace bench
