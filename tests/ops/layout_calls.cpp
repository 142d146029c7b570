// The table of calls on layouts. Each line is a model and a call, and is crossed with every layout.
#include "../support/call_table.hpp"

namespace call_table {
namespace {

/// A layout as the model knows it.
struct listing {
  const device& dev;
  nested rows, slots;
  i64 row_count, slot_count;

  /// An array on the device whose entry i is `i % end`.
  auto cycle(i64 size, i64 end) const {
    ints values = model::iota(size);
    for (i64& v : values) v %= end;
    return upload(dev, values);
  }
};

using model_of_listing = std::function<nested(const listing&)>;

template <class Layout, class Call>
void try_layout(const char* name, const model_of_listing& want, const Call& call, dice& roll) {
  for (int round = 0; round < 2; ++round) {
    on_sampled_devices(roll, [&](const device& dev) {
      ints lengths = model::random_lengths(roll);
      for (i64& n : lengths) n %= on_cpu ? 130 : 20;  // pairs go by the square
      const auto p = random_layout<Layout>(dev, roll, lengths, false);
      const i64 kind = place_among<Layout>(static_cast<const every_layout*>(nullptr));
      CAPTURE(name, kind, len(lengths));
      const listing t{dev, p.rows, p.slots, p.row_count, p.layout.slots()};
      const nested wanted = want(t);
      nested got = call(t, p.layout);
      while (!on_cpu && len(got) > len(wanted) && got.back().empty()) got.pop_back();  // the surplus of a capacity
      require_equal(model::lengths_of(got), model::lengths_of(wanted));
      require_equal(model::flattened(got), model::flattened(wanted));
    });
  }
}

template <bool GivesRows, class Call, class... Layout>
void try_layouts(const char* name, const model_of_listing& want, const Call& call, std::tuple<Layout...>* /*list*/) {
  dice roll(len(std::string(name)));
  const auto attempt = [&](auto* layout) {
    using Each = std::remove_pointer_t<decltype(layout)>;
    if constexpr (!GivesRows || !is_among<Each, jagged::list>) try_layout<Each>(name, want, call, roll);
  };
  (attempt(static_cast<Layout*>(nullptr)), ...);
}

/// A line of the table, for a call that gives row numbers. A list has none.
template <class Call>
void rows_line(const char* name, const model_of_listing& want, const Call& call) {
  try_layouts<true>(name, want, call, static_cast<every_layout*>(nullptr));
}

template <class Call>
void any_line(const char* name, const model_of_listing& want, const Call& call) {
  try_layouts<false>(name, want, call, static_cast<every_layout*>(nullptr));
}

/// The model whose sequence b is `f(the rows of sequence b, b)`.
model_of_listing by_sequence(const std::function<ints(const ints&, i64)>& f) {
  return [=](const listing& t) {
    nested out;
    for (const ints& rows : t.rows) out.push_back(f(rows, len(out)));
    return out;
  };
}

template <class Array>
nested singly(const listing& t, const Array& array) {
  nested out;
  for (const i64 entry : fetch(t.dev, array)) out.push_back({entry});
  return out;
}

/// The entries of `array` at `places`, once all others are seen to be `none`.
template <class Array>
nested at_places(const listing& t, const Array& array, const nested& places) {
  const ints all = fetch(t.dev, array);
  nested out = places;
  for (ints& sequence : out) {
    for (i64& place : sequence) place = nth(all, place);
  }
  require_equal(all, model::arranged(out, places, len(all)));
  return out;
}

template <class Array>
nested by_slot(const listing& t, const Array& array) {
  REQUIRE(len(array) == t.slot_count);
  return at_places(t, array, t.slots);
}

template <class Array, class Layout>
nested split(const listing& t, const Array& array, const Layout& layout) {
  return at_places(t, array, model::catted(fetch(t.dev, jagged::lengths_of(t.dev, layout))));
}

template <class Result>
nested listed(const listing& t, const Result& result) {
  return split(t, result.indices, result.layout);
}

/// For each sequence, the first rows of its pairs and then the second.
nested paired(const listing& t, const jagged::token_pairs<i64, space>& pairs) {
  nested out = split(t, pairs.first, pairs.layout);
  const nested second = split(t, pairs.second, pairs.layout);
  for (i64 b = 0; b < len(out); ++b) nth(out, b) = model::flattened({nth(out, b), nth(second, b)});
  return out;
}

ints pairs_of(const ints& rows, bool once) {
  nested sides(2);
  for (i64 i = 0; i < len(rows); ++i) {
    for (i64 j = once ? i + 1 : 0; j < len(rows); ++j)
      sides[0].push_back(nth(rows, i)), sides[1].push_back(nth(rows, j));
  }
  return model::flattened(sides);
}

template <class Layout>
nested rows_of(const listing& t, const Layout& layout) {
  return split(t, jagged::gather_indices(t.dev, layout, jagged::catted_from_lengths(t.dev, layout)), layout);
}

/// The result of `init_indices` or `tail_indices` has a layout of its own, so only its set of rows is compared here.
template <class Array>
nested set_of(const listing& t, const Array& array) {
  ints rows = fetch(t.dev, array);
  rows.erase(std::remove(rows.begin(), rows.end(), -1), rows.end());
  std::sort(rows.begin(), rows.end());
  return {rows};
}

model_of_listing set_within(i64 begin, i64 end) {
  return [=](const listing& t) {
    ints rows = model::flattened(model::each(t.rows, [&](const ints& s) { return model::sliced(s, begin, end); }));
    std::sort(rows.begin(), rows.end());
    return nested{rows};
  };
}

ints repeated(const ints& rows, i64 end) {
  ints out;
  for (const i64 row : rows) out.insert(out.end(), static_cast<std::size_t>(row % end), row);
  return out;
}

/// An entry for each row, in the shape that the layout takes.
template <class Layout>
auto cycling(const listing& t, const Layout& layout, const jagged::buffer<i64, 1, space>& values) {
  REQUIRE(len(values) == t.row_count);
  return shaped_for(layout, values.view());
}

nested odd_sequences(const listing& t) {
  nested out;
  for (i64 b = 1; b < len(t.rows); b += 2) out.push_back(nth(t.rows, b));
  return out;
}

nested windows_of_7(const listing& t) {
  nested out;
  for (const ints& rows : t.rows) {
    for (i64 first = 0; first < len(rows); first += 7) out.push_back(model::sliced(rows, first, first + 7));
  }
  return out;
}

/// Each adds to an entry that starts as `none`, so that a second visit would show.
struct note_token {
  const i64* offsets;
  i64* rows;

  JAGGED_HOST_DEVICE void operator()(i64 b, i64 t, i64 row) const { rows[offsets[b] + t] += row + 1; }
};

struct note_sequence {
  note_token note;

  JAGGED_HOST_DEVICE void operator()(i64 b, jagged::row_range rows) const {
    for (i64 t = 0; t < rows.size(); ++t) note(b, t, rows[t]);
  }
};

template <bool ByToken, class Layout>
nested visited(const listing& t, const Layout& layout) {
  const ints lengths = model::lengths_of(t.rows);
  const auto offsets = upload(t.dev, model::offsets(lengths));
  auto rows = upload(t.dev, filled<i64>(model::sum(lengths), -1));
  const note_token note{offsets.data(), rows.data()};
  ByToken ? jagged::for_each_token(t.dev, layout, note) : jagged::for_each_sequence(t.dev, layout, note_sequence{note});
  return split(t, rows, layout);
}

ints ends_of(const listing& t, i64 end) { return filled(len(t.rows), end); }

}  // namespace

#define EACH(...) \
  by_sequence([]([[maybe_unused]] const ints& rows, [[maybe_unused]] i64 b) -> ints { return __VA_ARGS__; })
#define ON(...) [](const listing& t, const auto& layout) { return __VA_ARGS__; }

// clang-format off
TEST_CASE("every index array takes every layout") {
  any_line("lengths_of", EACH({len(rows)}), ON(singly(t, jagged::lengths_of(t.dev, layout))));
  any_line("offsets_of", EACH({len(rows)}),
           ON(singly(t, jagged::offsets_to_lengths(t.dev, jagged::offsets_of(t.dev, layout)))));
  any_line("row_ids", EACH(filled(len(rows), b)), ON(by_slot(t, jagged::row_ids(t.dev, layout))));
  any_line("positions", EACH(model::iota(len(rows))), ON(by_slot(t, jagged::positions(t.dev, layout))));
  rows_line("gather_indices", EACH(rows), ON(rows_of(t, layout)));
  rows_line("reversed_indices", EACH(model::reversed(rows)), ON(by_slot(t, jagged::reversed_indices(t.dev, layout))));
  rows_line("rolled_indices", EACH(model::rolled(rows, 5)), ON(by_slot(t, jagged::rolled_indices(t.dev, layout, 5))));
  rows_line("init_indices", set_within(0, -2), ON(set_of(t, jagged::init_indices(t.dev, layout, 2))));
  rows_line("tail_indices", set_within(2, INT64_MAX), ON(set_of(t, jagged::tail_indices(t.dev, layout, 2))));
  rows_line("head_indices", EACH(model::fitted(rows, 1, false)), ON(singly(t, jagged::head_indices(t.dev, layout))));
  rows_line("last_indices", EACH(model::fitted(rows, 1, true)), ON(singly(t, jagged::last_indices(t.dev, layout))));
  rows_line("pair_indices", EACH(pairs_of(rows, true)), ON(paired(t, jagged::pair_indices(t.dev, layout))));
  rows_line("product_indices", EACH(pairs_of(rows, false)), ON(paired(t, jagged::product_indices(t.dev, layout, layout))));
  rows_line("for_each_token", EACH(rows), ON(visited<true>(t, layout)));
  rows_line("for_each_sequence", EACH(rows), ON(visited<false>(t, layout)));
  rows_line("take_indices", EACH({rows.empty() ? -1 : nth(rows, len(rows) / 2)}), [](const listing& t, const auto& layout) {
    ints middles;
    for (const ints& rows : t.rows) middles.push_back(rows.empty() ? -1 : len(rows) / 2);
    return singly(t, jagged::take_indices(t.dev, layout, upload(t.dev, middles)));
  });
}

TEST_CASE("every edit takes every layout") {
  rows_line("select_sequences", [](const listing& t) { return nested(t.rows.rbegin(), t.rows.rend()); },
            ON(rows_of(t, jagged::select_sequences(t.dev, layout, model::reversed(model::iota(len(t.rows)))))));
  rows_line("slice_sequences", EACH(model::sliced(rows, 2, -1)),
            ON(rows_of(t, jagged::slice_sequences(t.dev, layout, ends_of(t, 2), ends_of(t, -1)))));
  rows_line("filter_sequences", odd_sequences,
            ON(rows_of(t, jagged::filter_sequences(t.dev, layout, t.cycle(len(t.rows), 2)))));
  rows_line("window_sequences", windows_of_7, ON(rows_of(t, jagged::window_sequences(t.dev, layout, 7, 7).layout)));
  rows_line("filter_indices", EACH(repeated(rows, 2)),
            ON(listed(t, jagged::filter_indices(t.dev, layout, cycling(t, layout, t.cycle(t.row_count, 2))))));
  rows_line("repeat_indices", EACH(repeated(rows, 3)),
            ON(listed(t, jagged::repeat_indices(t.dev, layout, jagged::with_capacity(
                cycling(t, layout, t.cycle(t.row_count, 3)), 2 * t.row_count)))));
}
// clang-format on

}  // namespace call_table

#undef EACH
#undef ON
