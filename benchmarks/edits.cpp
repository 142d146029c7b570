// Edits, planning included, against the typed loop that also makes the new offsets, and wide rows against a memcpy.
// Narrow rows run on one thread. Wide rows and their memcpy run on all, and their loop on one.
#include "race.hpp"

namespace bench {
namespace {

/// What every edit starts from: a catted batch, and room for its result.
template <int D>
struct editing {
  using rows = row<D>;

  const workload w;
  const bool cut;
  const jagged::cpu& dev = D >= 64 ? all_threads() : one_thread();
  const jagged::catted<> cat = jagged::catted_from_lengths(dev, w.lengths);
  const ints plain_offsets = plain_layout(w.lengths).offsets;
  const i64* const offsets = plain_offsets.data();
  const i64 count = w.count();
  const rows* const in = reinterpret_cast<const rows*>(input_array());
  rows* const out = reinterpret_cast<rows*>(output_array());
  const jagged::tensor_view<const float, 2> values = jagged::view(input_array(), cat.total(), D);
  jagged::catted<> result;
  ints new_offsets = ints(static_cast<std::size_t>(count + cat.total() + 1));
  std::mt19937_64 random{1};

  explicit editing(const workload& whole) : w(whole.prefix(2 * sizeof(rows), false)), cut(w.count() < whole.count()) {}

  auto out_rows(i64 n) const { return jagged::view(output_array(), n, D); }
  template <class Layout>
  void copy_out(const Layout& picked) {
    jagged::catted_from_lengths(dev, picked, result);
    jagged::copy(dev, picked.over(values), result.over(out_rows(result.total())));
  }
  void gather_out(const ints& indices) {
    jagged::gather(dev, values, jagged::view(indices.data(), result.total()), out_rows(result.total()));
  }
  i64 below(i64 end) { return static_cast<i64>(random() % static_cast<std::uint64_t>(end)); }

  /// `ours` must leave its layout in `result`.
  void time(race& r, const call& ours, const call& loop) {
    ours();
    const i64 floats = result.total() * D;
    r.agree(ours, loop, out, floats * 4);
    std::vector<std::pair<std::string, call>> baselines{{"loop", loop}};
    if (D >= 64) baselines.emplace_back("memcpy", [floats] { memcpy_on_all_threads(floats); });
    r.run(ours, baselines, cut);
  }
};

/// The plain loops' step: appends a sequence.
template <class Row>
struct appender {
  Row* out;
  i64* offsets;

  void operator()(const Row* from, i64 n) {
    std::copy_n(from, n, out + *offsets);
    offsets[1] = *offsets + n;
    ++offsets;
  }
};

template <int D>
void race_select(race& r, const workload& whole) {
  editing<D> e(whole);
  ints order(e.w.lengths.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), e.random);
  jagged::spans<> picked;
  const call ours = [&] {
    jagged::select_sequences(e.dev, e.cat, order, picked);
    e.copy_out(picked);
  };
  e.time(r, ours, [&] {
    appender<row<D>> append{e.out, e.new_offsets.data()};
    for (const i64 b : order) append(e.in + e.offsets[b], e.offsets[b + 1] - e.offsets[b]);
  });
}

template <int D>
void race_slice(race& r, const workload& whole) {
  editing<D> e(whole);
  ints begins, ends;
  for (const i64 n : e.w.lengths) {
    begins.push_back(e.below(n / 4 + 1));
    ends.push_back(n - e.below(n / 4 + 1));
  }
  jagged::spans<> picked;
  const call ours = [&] {
    jagged::slice_sequences(e.dev, e.cat, begins, ends, picked);
    e.copy_out(picked);
  };
  e.time(r, ours, [&, begin = begins.data(), end = ends.data()] {
    appender<row<D>> append{e.out, e.new_offsets.data()};
    for (i64 b = 0; b < e.count; ++b) append(e.in + e.offsets[b] + begin[b], end[b] - begin[b]);
  });
}

template <int D>
void race_windows(race& r, const workload& whole) {
  constexpr i64 size = 32, stride = 24;
  editing<D> e(whole);
  jagged::windows<jagged::spans<>> windows;
  ints firsts(e.plain_offsets.size());
  const call ours = [&] {
    jagged::window_sequences(e.dev, e.cat, size, stride, windows);
    e.copy_out(windows.layout);
  };
  e.time(r, ours, [&, first_window = firsts.data()] {
    appender<row<D>> append{e.out, e.new_offsets.data()};
    for (i64 b = 0; b < e.count; ++b) {
      for (i64 at = e.offsets[b], end = at; end < e.offsets[b + 1]; at += stride) {
        end = std::min(at + size, e.offsets[b + 1]);
        append(e.in + at, end - at);
      }
      first_window[b + 1] = append.offsets - e.new_offsets.data();
    }
  });
}

/// A random three quarters of the tokens stay.
template <int D>
void race_filter(race& r, const workload& whole) {
  editing<D> e(whole);
  ints indices(static_cast<std::size_t>(e.cat.total()));
  std::vector<std::uint8_t> mask(indices.size());
  for (std::uint8_t& keep : mask) keep = e.below(4) > 0;
  const call ours = [&] {
    jagged::filter_indices(e.dev, e.cat, mask, indices, e.result);
    e.gather_out(indices);
  };
  e.time(r, ours, [&, keep = mask.data(), offsets = e.new_offsets.data()] {
    for (i64 b = 0, kept = 0; b < e.count; offsets[++b] = kept) {
      for (i64 i = e.offsets[b]; i < e.offsets[b + 1]; ++i) {
        if (keep[i] != 0) e.out[kept++] = e.in[i];
      }
    }
  });
}

template <int D>
void race_repeat(race& r, const workload& whole) {
  editing<D> e(whole);
  ints counts(static_cast<std::size_t>(e.cat.total()));
  for (i64& n : counts) n = e.below(4);
  ints indices(static_cast<std::size_t>(std::accumulate(counts.begin(), counts.end(), i64{0})));
  const call ours = [&] {
    jagged::repeat_indices(e.dev, e.cat, counts, indices, e.result);
    e.gather_out(indices);
  };
  e.time(r, ours, [&, times = counts.data(), offsets = e.new_offsets.data()] {
    for (i64 b = 0, done = 0; b < e.count; offsets[++b] = done) {
      for (i64 i = e.offsets[b]; i < e.offsets[b + 1]; done += times[i++]) std::fill_n(e.out + done, times[i], e.in[i]);
    }
  });
}

/// 64 experts, in blocks of 16. The loop makes the index array too, since results go back through it.
template <int D>
void race_group(race& r, const workload& whole) {
  constexpr i64 groups = 64, block = 16;
  editing<D> e(whole);
  ints keys(static_cast<std::size_t>(e.cat.total())), indices(keys.size() + groups * block);
  for (i64& key : keys) key = e.below(groups);
  const call ours = [&] {
    jagged::group_indices(e.dev, keys, groups, block, indices, e.result);
    e.gather_out(indices);
  };
  e.time(r, ours, [&, index = indices.data()] {
    i64 next[groups] = {};
    for (const i64 key : keys) ++next[key];
    i64 total = 0;
    for (i64& n : next) total += (std::exchange(n, total) + block - 1) / block * block;
    std::fill_n(index, total, -1);
    i64 i = 0;
    for (const i64 key : keys) index[next[key]++] = i++;
    for (i = 0; i < total; ++i) e.out[i] = index[i] < 0 ? row<D>{} : e.in[index[i]];
  });
}

/// A class token goes before each sequence.
template <int D>
void race_concat(race& r, const workload& whole) {
  editing<D> e(whole);
  const std::tuple parts{jagged::broadcast_to(jagged::view(input_array(), D), {e.count, D}), e.cat.over(e.values)};
  const call ours = [&] {
    jagged::concat_layouts(e.dev, parts, e.result);
    jagged::concat_sequences(e.dev, parts, e.result.over(e.out_rows(e.result.total())));
  };
  e.time(r, ours, [&, offsets = e.new_offsets.data()] {
    for (i64 b = 0; b < e.count; ++b) {
      offsets[b + 1] = e.offsets[b + 1] + b + 1;
      e.out[offsets[b]] = *e.in;
      std::copy(e.in + e.offsets[b], e.in + e.offsets[b + 1], e.out + offsets[b] + 1);
    }
  });
}

/// Four quarters of the sequences, joined or split, with all layouts built beforehand.
template <int D, class Layout, bool Joins>
void race_parts(race& r, const workload& whole) {
  constexpr bool packs = std::is_same_v<Layout, jagged::packed<>>;
  editing<D> e(whole);
  const auto build = [&](const ints& lengths) {
    if constexpr (packs) {
      return jagged::packed_from_lengths(e.dev, lengths);
    } else {
      return jagged::catted_from_lengths(e.dev, lengths);
    }
  };
  const auto rows_at = [&](float* data, i64 first, i64 n) { return jagged::view(data + first * D, n, D); };
  const plain_layout all(e.w.lengths);
  std::vector<plain_layout> quarters;
  std::vector<jagged::batch<Layout, float, 2>> parts;
  for (i64 k = 0; k < 4; ++k) {
    const i64 begin = e.count * k / 4, end = e.count * (k + 1) / 4;
    quarters.emplace_back(ints(e.w.lengths.begin() + begin, e.w.lengths.begin() + end));
    parts.push_back(build(quarters.back().lengths)
                        .over(rows_at(Joins ? input_array() : output_array(), e.offsets[begin],
                                      e.offsets[end] - e.offsets[begin])));
  }
  const auto joined = build(e.w.lengths).over(rows_at(Joins ? output_array() : input_array(), 0, e.cat.total()));
  e.result = e.cat;
  const call ours = [&] {
    Joins ? jagged::join_batches(e.dev, parts, joined) : jagged::split_batch(e.dev, joined, parts);
  };
  e.time(r, ours, [&, steps = all.steps.data()] {
    i64 first = 0;
    const i64* ranks = all.unsorted.data();
    for (const plain_layout& part : quarters) {
      if (!packs) std::copy_n(e.in + first, part.offsets.back(), e.out + first);
      const i64* const sorted = part.sorted.data();
      for (std::size_t t = 0; packs && t < part.batch_sizes.size(); ++t) {
        for (i64 j = 0, own = first + part.steps[t], alive = part.batch_sizes[t]; j < alive; ++j, ++own) {
          const i64 other = steps[t] + ranks[sorted[j]];
          e.out[Joins ? other : own] = e.in[Joins ? own : other];
        }
      }
      first += part.offsets.back();
      ranks += part.lengths.size();
    }
  });
}

/// To bins that hold the longest sequence, with the plan made beforehand.
template <int D>
void race_to_bins(race& r, const workload& whole) {
  editing<D> e(whole);
  const auto plan = jagged::pack_bins(e.cat, std::max<i64>(e.cat.max_length(), 512));
  const auto bins = jagged::binned_from_plan(e.dev, plan);
  ints loads(static_cast<std::size_t>(plan.count));
  for (i64 b = 0; b < e.count; ++b) loads[static_cast<std::size_t>(plan.bin_of[b])] += plan.lengths[b];
  e.result = jagged::catted_from_lengths(e.dev, ints{bins.rows()});
  const call ours = [&] { jagged::copy(e.dev, e.cat.over(e.values), bins.over(e.out_rows(bins.rows()))); };
  e.time(r, ours, [&, starts = bins.starts().data()] {
    for (i64 b = 0; b < e.count; ++b) std::copy(e.in + e.offsets[b], e.in + e.offsets[b + 1], e.out + starts[b]);
    row<D>* bin = e.out;
    for (const i64 load : loads) {
      std::fill(bin + load, bin + plan.capacity, row<D>{});
      bin += plan.capacity;
    }
  });
}

template <int D>
void add_edits() {
  const std::string width = " D=" + std::to_string(D);
  add("edit select" + width, race_select<D>);
  add("edit slice" + width, race_slice<D>);
  add("edit windows" + width, race_windows<D>);
  add("edit filter" + width, race_filter<D>);
  add("edit repeat" + width, race_repeat<D>);
  add("edit group" + width, race_group<D>);
  add("edit concat" + width, race_concat<D>);
  add("edit join catted" + width, race_parts<D, jagged::catted<>, true>);
  add("edit split catted" + width, race_parts<D, jagged::catted<>, false>);
  add("edit join packed" + width, race_parts<D, jagged::packed<>, true>);
  add("edit split packed" + width, race_parts<D, jagged::packed<>, false>);
  add("edit to bins" + width, race_to_bins<D>);
}

}  // namespace

void add_edit_races() {
  add_edits<1>();
  add_edits<64>();
}

}  // namespace bench
