// A libFuzzer target: whatever the layouts, strides and indices, the result is the model's, or an error that has a
// reason and leaves the output alone.
#include <set>

#include "layouts.hpp"

namespace {

using values = std::vector<std::int32_t>;

/// The values of a layout in an arena: dense in a half of their own, or else anywhere with any strides.
struct placed_values {
  i64 columns;
  i64 width;
  ints shape;
  ints strides;
  i64 first = 0;
  bool dense;

  static constexpr i64 half = 5 * most_rows;

  placed_values(byte_stream& bytes, const fuzzed_layout& layout, i64 row_size, i64 side)
      : columns(row_size), width(layout.width), dense(bytes.below(3) == 0) {
    shape = width < 0 ? ints{1, layout.row_count, columns} : ints{len(layout.rows), width, columns};
    strides = {shape[1] * columns, columns, 1};
    first = side * half;
    if (dense) return;
    const ints wild = bytes.numbers(3);
    i64 low = 0, high = 0;
    for (i64 axis = 0; axis < 3; ++axis) {
      if (nth(shape, axis) > 1 && !all_within({nth(wild, axis)}, -half, half)) return;
      if (nth(shape, axis) > 1) (nth(wild, axis) < 0 ? low : high) += (nth(shape, axis) - 1) * nth(wild, axis);
    }
    if (high - low >= half) return;
    strides = wild;
    first = bytes.below(2) * half / 2 + bytes.below(256) - low;
  }

  std::size_t place(i64 row, i64 column) const {
    const i64 b = width < 0 ? 0 : row / width;
    return static_cast<std::size_t>(first + b * strides[0] + (row - b * width) * strides[1] + column * strides[2]);
  }

  template <class Layout>
  auto under(const Layout& layout, values& arena) const {
    const auto all =
        jagged::view(arena.data() + first, {shape[0], shape[1], shape[2]}, {strides[0], strides[1], strides[2]});
    if constexpr (std::is_same_v<Layout, jagged::padded<>>) {
      return layout.over(all, -1);
    } else {
      return layout.over(jagged::select(all, 0, 0), -1);
    }
  }
};

const values fresh_arena = cast<std::int32_t>(model::iota(2 * placed_values::half));

template <class Map>
void fuzz_copy(const jagged::cpu& dev, byte_stream& bytes, const fuzzed_layout& from, const Map& map,
               const nested& mapped) {
  layout_fuzzer fuzzer(dev, bytes);
  const auto to = fuzzer.from_lengths(bytes.below(2) == 0 ? model::lengths_of(mapped) : bytes.numbers(len(mapped)));
  if (!to) return;
  const auto cut = static_cast<jagged::truncation>(bytes.below(3));
  const i64 columns = bytes.below(6);
  const placed_values source(bytes, from, columns, 0), destination(bytes, *to, columns, 1);

  values arena = fresh_arena, want = fresh_arena;
  const bool refused = is_refused([&] {
    std::visit([&](const auto& a,
                   const auto& b) { jagged::copy(dev, source.under(a, arena), destination.under(b, arena), map, cut); },
               from.any, to->any);
  });
  const ints written = model::flattened(to->rows);
  const bool fits = cut != jagged::truncation::never || model::lengths_of(mapped) == model::lengths_of(to->rows);
  const bool distinct = len(std::set<i64>(written.begin(), written.end())) == len(written);
  insist(refused ? !(fits && distinct && source.dense && destination.dense) : fits && distinct, "copy's build_fault");

  for (i64 c = 0; !refused && c < columns; ++c) {
    for (i64 row = 0; to->width >= 0 && row < to->row_count; ++row) want[destination.place(row, c)] = -1;
    for (i64 b = 0; b < len(mapped); ++b) {
      const ints& rows = nth(to->rows, b);
      const ints picked = model::fitted(nth(mapped, b), len(rows), cut == jagged::truncation::front);
      for (i64 t = 0; t < len(rows); ++t) {
        want[destination.place(nth(rows, t), c)] =
            nth(picked, t) < 0 ? -1 : fresh_arena[source.place(nth(picked, t), c)];
      }
    }
  }
  insist(arena == want, "copy");
}

void fuzz_sum(const jagged::cpu& dev, byte_stream& bytes, const fuzzed_layout& from) {
  const placed_values source(bytes, from, bytes.below(6), 0);
  values arena = fresh_arena, got;
  const auto sum = [&](const auto& layout) {
    got = cast<std::int32_t>(jagged::reduce(dev, source.under(layout, arena), jagged::sum{}));
  };
  if (is_refused([&] { std::visit(sum, from.any); })) return insist(!source.dense, "reduce's build_fault");
  values want;
  for (const ints& rows : from.rows) {
    for (i64 c = 0; c < source.columns; ++c) {
      want.push_back(0);
      for (const i64 row : rows) want.back() += arena[source.place(row, c)];
    }
  }
  insist(got == want, "reduce");
}

/// Each edit is judged by the rows that its result lists.
template <class Layout>
void fuzz_edit(const jagged::cpu& dev, byte_stream& bytes, const Layout& layout, const nested& rows) {
  const auto require_rows = [&](const auto& picked, const nested& want) {
    insist(cast<i64>(jagged::lengths_of(dev, picked)) == model::lengths_of(want), "an edit's lengths");
    const auto got = jagged::gather_indices(dev, picked, jagged::catted_from_lengths(dev, picked));
    insist(cast<i64>(got) == model::flattened(want), "an edit's rows");
  };
  const ints begins = bytes.numbers(len(rows)), ends = bytes.numbers(len(rows));
  nested want;
  for (i64 b = 0; b < len(rows); ++b) want.push_back(model::sliced(nth(rows, b), nth(begins, b), nth(ends, b)));
  require_rows(jagged::slice_sequences(dev, layout, begins, ends), want);

  want.clear();
  if (all_within(begins, -1, len(rows) - 1)) {
    for (const i64 b : begins) want.push_back(b < 0 ? ints{} : nth(rows, b));
    require_rows(jagged::select_sequences(dev, layout, begins), want);
  } else {
    insist(is_refused([&] { (void)jagged::select_sequences(dev, layout, begins); }), "select's build_fault");
  }

  const i64 size = bytes.number(), stride = bytes.number();
  if (size < 1 || stride < 1)
    return insist(is_refused([&] { (void)jagged::window_sequences(dev, layout, size, stride); }),
                  "windows' build_fault");
  want.clear();
  for (const ints& s : rows) {
    for (i64 at = 0, end = 0; std::max(at, end) < len(s); at += std::min(stride, len(s))) {
      end = at + std::min(size, len(s) - at);
      want.emplace_back(s.begin() + at, s.begin() + end);
    }
  }
  require_rows(jagged::window_sequences(dev, layout, size, stride).layout, want);
}

/// Any table: exactly the valid ones are taken, and a write is refused exactly if it would reach a row twice.
void fuzz_pages(const jagged::cpu& dev, byte_stream& bytes) {
  const i64 count = bytes.below(8), width = bytes.below(6), size = bytes.number();
  const ints lengths = bytes.numbers(count), table = bytes.numbers(count * width);
  if (size > most_rows) return;
  bool valid = size > 0 && all_within(lengths, 0, width * size);
  nested rows(lengths.size());
  for (i64 b = 0; valid && b < count; ++b) {
    for (i64 t = 0; valid && t < nth(lengths, b); ++t) {
      const i64 page = nth(table, b * width + t / size);
      valid = page >= 0 && page < limit / size;
      if (valid) nth(rows, b).push_back(page * size + t % size);
    }
  }
  jagged::paged<> layout;
  const auto build = [&] {
    jagged::paged_from_table(dev, jagged::view(table.data(), count, width), lengths, size, layout);
  };
  insist(valid != is_refused(build), "paged_from_table");
  if (!valid) return;
  fuzz_edit(dev, bytes, layout, rows);

  const ints written = model::flattened(rows), tokens = model::iota(len(written), 1);
  const i64 pages = most_rows / size;
  ints cache = filled(pages * size), want = cache;
  const bool fits =
      all_within(written, 0, len(cache) - 1) && len(std::set<i64>(written.begin(), written.end())) == len(written);
  for (i64 i = 0; fits && i < len(written); ++i) nth(want, nth(written, i)) = i + 1;
  const auto write = [&] {
    jagged::copy(dev, jagged::catted_from_lengths(dev, lengths).over(tokens),
                 layout.over(jagged::view(cache.data(), pages, size)));
  };
  insist(fits != is_refused(write) && cache == want, "a copy to pages");
}

/// Any two levels: exactly those that meet are nested, and an edit of the outer carries the inner along.
void fuzz_levels(const jagged::cpu& dev, byte_stream& bytes) {
  const ints outer = bytes.numbers(bytes.below(8));
  if (!all_within(outer, 0, 50)) return;
  const ints inner = bytes.numbers(bytes.below(8) == 1 ? bytes.below(20) : model::sum(outer));
  if (!all_within(inner, 0, 50)) return;
  jagged::nested<2> layout;
  const auto build = [&] {
    layout = jagged::nest(dev, jagged::catted_from_lengths(dev, outer), jagged::catted_from_lengths(dev, inner));
  };
  insist(is_refused(build) == (len(inner) != model::sum(outer)), "nest");
  if (len(inner) != model::sum(outer)) return;
  const ints begins = bytes.numbers(len(outer)), ends = bytes.numbers(len(outer));
  const nested items = model::catted(outer), rows = model::catted(inner);
  nested kept, leaves;
  for (i64 b = 0; b < len(outer); ++b) kept.push_back(model::sliced(nth(items, b), nth(begins, b), nth(ends, b)));
  for (const i64 item : model::flattened(kept)) leaves.push_back(nth(rows, item));
  const auto cut = jagged::slice_sequences(dev, layout, begins, ends);
  insist(cast<i64>(jagged::lengths_of(dev, cut.level(0))) == model::lengths_of(kept), "a nested slice");
  fuzz_edit(dev, bytes, cut.leaves(), leaves);
}

/// Runs tasks on this thread, so that coverage repeats, but lets the work be split.
struct in_turn final : jagged::executor {
  int concurrency() const override { return 3; }
  void run(i64 count, jagged::task_ref work) override {
    while (count > 0) work(--count);
  }
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using jagged::detail::isa;
  byte_stream bytes(data, size);
  in_turn tasks;
  const isa vectors = std::min(static_cast<isa>(bytes.below(3)), jagged::detail::best_isa());
  const jagged::cpu dev(
      {&tasks, nullptr, vectors, bytes.below(2) == 0 ? 100 : 1 << 20, bytes.below(2) == 0 ? 1 : 1 << 20});
  const i64 operation = bytes.below(7), a = bytes.number(), b = bytes.number(), shift = bytes.number();
  if (operation >= 5) {
    (operation == 5 ? fuzz_pages : fuzz_levels)(dev, bytes);
    return 0;
  }
  const auto from = layout_fuzzer(dev, bytes).from_anything();
  if (!from) return 0;
  const auto cut_and_roll = [&](const ints& s) { return model::rolled(model::sliced(s, a, b), shift); };
  switch (operation) {
    case 0: fuzz_copy(dev, bytes, *from, jagged::identity{}, from->rows); break;
    case 1: fuzz_copy(dev, bytes, *from, jagged::reverse{}, model::each(from->rows, model::reversed)); break;
    case 2:
      fuzz_copy(dev, bytes, *from, jagged::compose(jagged::slice(a, b), jagged::roll{shift}),
                model::each(from->rows, cut_and_roll));
      break;
    case 3: fuzz_sum(dev, bytes, *from); break;
    default: std::visit([&](const auto& layout) { fuzz_edit(dev, bytes, layout, from->rows); }, from->any);
  }
  return 0;
}
