// `copy` between every two layouts, against the typed loop and, for wide rows, a memcpy of as much traffic.
// All run on one thread.
#include <cstring>

#include "race.hpp"

namespace bench {
namespace {

// Each side makes our batch, and tells the plain loop which row holds token t of sequence b.

struct catted_side {
  static constexpr const char* name = "catted";
  const i64* offsets;

  explicit catted_side(const plain_layout& p) : offsets(p.offsets.data()) {}
  i64 operator()(i64 b, i64 t) const { return offsets[b] + t; }
  static auto batch(const workload& w, float* data, i64 d) {
    return jagged::catted_from_lengths(one_thread(), w.lengths).over(jagged::view(data, w.total(), d));
  }
};

struct packed_side {
  static constexpr const char* name = "packed";
  const i64* steps;
  const i64* ranks;

  explicit packed_side(const plain_layout& p) : steps(p.steps.data()), ranks(p.unsorted.data()) {}
  i64 operator()(i64 b, i64 t) const { return steps[t] + ranks[b]; }
  static auto batch(const workload& w, float* data, i64 d) {
    return jagged::packed_from_lengths(one_thread(), w.lengths).over(jagged::view(data, w.total(), d));
  }
};

struct padded_side {
  static constexpr const char* name = "padded";
  i64 width;

  explicit padded_side(const plain_layout& p) : width(static_cast<i64>(p.batch_sizes.size())) {}
  i64 operator()(i64 b, i64 t) const { return b * width + t; }
  static auto batch(const workload& w, float* data, i64 d) {
    return jagged::padded_from_lengths(one_thread(), w.lengths, w.longest())
        .over(jagged::view(data, w.count(), w.longest(), d), -1.0F);
  }
};

/// A spare row after each sequence.
struct spans_side {
  static constexpr const char* name = "spans";
  ints starts;

  explicit spans_side(const plain_layout& p) : starts(p.lengths.size()) {
    for (std::size_t b = 0; b < starts.size(); ++b) starts[b] = p.offsets[b] + static_cast<i64>(b);
  }
  i64 operator()(i64 b, i64 t) const { return starts[static_cast<std::size_t>(b)] + t; }
  static auto batch(const workload& w, float* data, i64 d) {
    return jagged::spans_from_starts(one_thread(), spans_side(plain_layout(w.lengths)).starts, w.lengths)
        .over(jagged::view(data, w.total() + w.count(), d));
  }
};

struct list_side : spans_side {
  static constexpr const char* name = "list";

  using spans_side::spans_side;
  static auto batch(const workload& w, float* data, i64 d) {
    const auto pieces = spans_side::batch(w, data, d);
    return jagged::list_from_views(one_thread(),
                                   std::vector<jagged::tensor_view<float, 2>>(pieces.begin(), pieces.end()));
  }
};

/// Walks the destination in order.
template <class Row, class From, class To>
void plain_copy(const plain_layout& p, const From& from, const To& to, const Row* in, Row* out, const Row& fill) {
  if constexpr (std::is_same_v<To, packed_side>) {
    const i64* sorted = p.sorted.data();
    i64 t = 0;
    for (const i64 alive : p.batch_sizes) {
      for (i64 j = 0; j < alive; ++j) *out++ = in[from(sorted[j], t)];
      ++t;
    }
  } else {
    i64 b = 0;
    for (const i64 n : p.lengths) {
      for (i64 t = 0; t < n; ++t) out[to(b, t)] = in[from(b, t)];
      if constexpr (std::is_same_v<To, padded_side>) std::fill(out + to(b, n), out + to(b + 1, 0), fill);
      ++b;
    }
  }
}

template <int D, class From, class To>
void race_copy(race& r, const workload& whole) {
  constexpr bool wide = D >= 64;
  constexpr bool pads = std::is_same_v<To, padded_side>;
  const workload w = whole.prefix(sizeof(row<D>), pads || std::is_same_v<From, padded_side>);
  if (w.total() == 0) return r.skip();
  const plain_layout plain(w.lengths);
  const From from(plain);
  const To to(plain);
  float* const in = input_array();
  float* const out = output_array();
  const auto source = From::batch(w, in, D);
  const auto destination = To::batch(w, out, D);
  row<D> fill{};
  std::fill_n(fill.x, D, -1.0F);

  const jagged::cpu& dev = one_thread();
  const call ours = [&] { jagged::copy(dev, source, destination); };
  const call loop = [&] {
    plain_copy(plain, from, to, reinterpret_cast<const row<D>*>(in), reinterpret_cast<row<D>*>(out), fill);
  };
  const i64 written = pads ? w.count() * w.longest() : w.total();
  const call floor = [=, bytes = static_cast<std::size_t>((w.total() + written) * D * 2)] {
    std::memcpy(out, in, bytes);
  };
  r.agree(ours, loop, out, written * D * 4);
  std::vector<std::pair<std::string, call>> baselines{{"loop", loop}};
  if (wide) baselines.emplace_back("memcpy", floor);
  r.run(ours, baselines, w.count() < whole.count());
}

template <int D, class From, class... To>
void add_copies_from() {
  (add("copy D=" + std::to_string(D) + " " + From::name + ">" + To::name, race_copy<D, From, To>), ...);
}

template <int D, class... Side>
void add_copies() {
  (add_copies_from<D, Side, Side...>(), ...);
}

template <int... D>
void add_widths() {
  (add_copies<D, catted_side, packed_side, padded_side, spans_side, list_side>(), ...);
}

}  // namespace

void add_copy_races() { add_widths<1, 4, 64, 768>(); }

}  // namespace bench
