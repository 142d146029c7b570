// Layouts of each kind, built in a random one of the possible ways, beside the model's account of them.
#pragma once

#include <tuple>

#include "harness.hpp"

/// The one list of layouts. A layout's kind is its place here. One that is added needs a `random_layout`, and is then
/// crossed with every call.
using every_layout = std::tuple<jagged::catted<space>, jagged::packed<space>, jagged::padded<space>,
                                jagged::spans<space>, jagged::list<space>, jagged::paged<space>, jagged::binned<space>,
                                jagged::grouping<space>, jagged::packed_spans<space>>;
inline constexpr i64 all_kinds = std::tuple_size_v<every_layout>;

template <class Layout, class... Each>
constexpr i64 place_among(const std::tuple<Each...>* /*list*/) {
  i64 place = 0, found = -1;
  ((found = std::is_same_v<Layout, Each> ? place : found, ++place), ...);
  return found;
}

template <template <jagged::memory> class Layout>
inline constexpr i64 kind_of = place_among<Layout<space>>(static_cast<const every_layout*>(nullptr));

template <class Layout, template <jagged::memory> class... Among>
inline constexpr bool is_among = (std::is_same_v<Layout, Among<space>> || ...);

template <class Layout>
struct placed {
  Layout layout;
  nested rows;    // the row of each token
  i64 row_count;  // of the values
  nested slots;   // the place of each token in an index array
  i64 slot_count;
};

/// Calls `build` with host `values` of a random integer type, or with device values and what is known of them.
template <class Build>
auto from_any_source(const device& dev, dice& roll, const ints& values, const ints& lengths, const Build& build) {
  const auto on_device = upload<std::int32_t>(dev, values);
  switch (roll(4)) {
    case 0: return build(values);
    case 1: return build(cast<std::int32_t>(values));
    case 2: return build(jagged::read_back(on_device));
    default: return build(jagged::with_total(on_device, model::sum(lengths), model::longest(lengths)));
  }
}

inline placed<jagged::catted<space>> random_catted(const device& dev, dice& roll, const ints& lengths) {
  const i64 first = roll.pick({0, 0, 3});
  const i64 total = model::sum(lengths);
  const auto from_lengths = [&](const auto& source) { return jagged::catted_from_lengths(dev, source); };
  auto layout = first > 0 ? jagged::catted_from_offsets(dev, model::offsets(lengths, first))
                          : from_any_source(dev, roll, lengths, lengths, from_lengths);
  return {layout, model::catted(lengths, first), first + total + roll(3), model::catted(lengths), total};
}

/// `order` is set to the sequence of each rank. Ties are sometimes in no particular order, as PyTorch leaves them.
inline placed<jagged::packed<space>> random_packed(const device& dev, dice& roll, const ints& lengths,
                                                   ints* order = nullptr) {
  ints sorted = model::iota(len(lengths));
  const bool stable = roll(3) > 0;
  if (!stable) roll.shuffle(sorted);
  std::stable_sort(sorted.begin(), sorted.end(), [&](i64 a, i64 b) { return nth(lengths, a) > nth(lengths, b); });
  auto layout =
      from_any_source(dev, roll, stable ? lengths : model::count_above(lengths), lengths, [&](const auto& source) {
        return stable ? jagged::packed_from_lengths(dev, source) : jagged::packed_from_batch_sizes(dev, source, sorted);
      });
  if (order != nullptr) *order = sorted;
  const nested rows = model::packed(lengths, sorted);
  return {layout, rows, model::sum(lengths), rows, model::sum(lengths)};
}

inline placed<jagged::padded<space>> random_padded(const device& dev, dice& roll, const ints& lengths) {
  const i64 width = model::longest(lengths) + roll.pick({0, 0, 1, 9});
  const bool to_back = roll(2) == 0;
  auto layout = from_any_source(dev, roll, lengths, lengths, [&](const auto& source) {
    return jagged::padded_from_lengths(dev, source, width, to_back ? jagged::align::back : jagged::align::front);
  });
  const nested rows = model::padded(lengths, width, to_back);
  return {layout, rows, len(lengths) * width, rows, len(lengths) * width};
}

/// Spans in a shuffled order with gaps or, if `may_overlap`, sometimes anywhere.
inline placed<jagged::spans<space>> random_spans(const device& dev, dice& roll, const ints& lengths,
                                                 bool may_overlap = false) {
  ints order = model::iota(len(lengths));
  if (roll(2) == 0) roll.shuffle(order);
  ints starts(lengths.size());
  i64 rows = roll(3);
  for (const i64 b : order) {
    nth(starts, b) = rows;
    rows += nth(lengths, b) + roll(3);
  }
  if (may_overlap && roll(2) == 0) {
    for (i64& start : starts) start = roll(start + 1);
  }
  const auto device_starts = upload(dev, starts);
  const auto device_lengths = upload(dev, lengths);
  const i64 total = model::sum(lengths);
  auto layout = roll(3) > 0 ? jagged::spans_from_starts(dev, starts, lengths)
                            : jagged::spans_from_starts(dev, jagged::with_capacity(device_starts, rows),
                                                        jagged::with_total(device_lengths, total));
  return {layout, model::from_starts(starts, lengths), rows, model::catted(lengths), total};
}

/// Pages in any order, from a table or a list, with junk wherever no token needs an entry. Sometimes the sequences
/// start within a page and, if `may_share`, have pages in common.
inline placed<jagged::paged<space>> random_paged(const device& dev, dice& roll, const ints& lengths,
                                                 bool may_share = false, i64 page_size = 0) {
  const i64 size = page_size > 0 ? page_size : roll.pick({1, 3, 4, 16, 100});
  const bool cut = roll(3) == 0;
  const bool shares = may_share && roll(2) == 0;
  ints skipped, whole, needed;
  for (const i64 n : lengths) {
    skipped.push_back(cut ? roll(2 * size) : 0);
    whole.push_back(skipped.back() + n);
    needed.push_back((whole.back() + size - 1) / size);
  }
  ints unused = model::iota(model::sum(needed) + roll(3));
  roll.shuffle(unused);
  const i64 pages = len(unused);
  const i64 width = model::longest(needed) + roll(2);
  ints table, list, offsets{0};
  nested rows;
  for (i64 b = 0; b < len(lengths); ++b) {
    ints own = filled<i64>(width, roll.pick({-1, INT32_MAX}));
    for (i64 k = 0; k < nth(needed, b); ++k) {
      nth(own, k) = shares ? roll(pages) : unused.back();
      unused.pop_back();
    }
    table.insert(table.end(), own.begin(), own.end());
    list.insert(list.end(), own.begin(), from_nth(own, std::min(width, nth(needed, b) + roll(2))));
    offsets.push_back(len(list));
    rows.push_back(model::iota(nth(lengths, b), nth(skipped, b)));
    for (i64& t : rows.back()) t = nth(own, t / size) * size + t % size;
  }
  const auto on_device = upload<std::int32_t>(dev, table);
  const view<const std::int32_t, 2> device_table(on_device.data(), {len(lengths), width});
  const auto device_list = upload(dev, list);
  const auto device_lengths = upload(dev, whole);
  const auto declared = jagged::with_total(device_lengths, model::sum(whole), model::longest(whole));
  jagged::paged<space> layout;
  switch (roll(5)) {
    case 0: jagged::paged_from_table(dev, jagged::view(table.data(), len(lengths), width), whole, size, layout); break;
    case 1: jagged::paged_from_offsets(dev, offsets, list, whole, size, layout); break;
    case 2: jagged::paged_from_table(dev, jagged::read_back(device_table), whole, size, layout); break;
    case 3: jagged::paged_from_table(dev, jagged::with_capacity(device_table, pages), declared, size, layout); break;
    default:
      jagged::paged_from_offsets(dev, offsets, jagged::with_capacity(device_list, pages), declared, size, layout);
  }
  const i64 total = model::sum(lengths);
  const auto device_skipped = upload(dev, skipped);
  if (cut) jagged::slice_sequences(dev, layout, jagged::with_total(device_skipped, total), whole, layout);
  return {layout, rows, pages * size, model::catted(lengths), total};
}

/// Bins that the sequences fill in a shuffled order. Every row that holds no token is padding.
inline placed<jagged::binned<space>> random_binned(const device& dev, dice& roll, const ints& lengths) {
  const i64 capacity = model::longest(lengths) + roll.pick({1, 1, 30});
  ints order = model::iota(len(lengths)), bin_of(lengths.size()), start_of(lengths.size()), starts(lengths.size());
  roll.shuffle(order);
  i64 bin = 0, used = 0;
  for (const i64 b : order) {
    if (used + nth(lengths, b) > capacity) ++bin, used = 0;
    nth(starts, b) = (nth(bin_of, b) = bin) * capacity + (nth(start_of, b) = used);
    used += nth(lengths, b);
  }
  const jagged::cpu host;
  const jagged::bin_plan plan{bin + 1, capacity, jagged::to_host(host, bin_of), jagged::to_host(host, start_of),
                              jagged::to_host(host, lengths)};
  const nested rows = model::from_starts(starts, lengths);
  return {jagged::binned_from_plan(dev, plan), rows, plan.count * capacity, rows, plan.count * capacity};
}

/// The groups of shuffled keys, sometimes with rows that are in no group.
inline placed<jagged::grouping<space>> random_grouping(const device& dev, dice& roll, const ints& lengths) {
  ints keys = filled<i64>(roll.pick({0, 0, 3}), -1);
  const bool skips = !keys.empty();
  for (i64 b = 0; b < len(lengths); ++b) keys.insert(keys.end(), static_cast<std::size_t>(nth(lengths, b)), b);
  roll.shuffle(keys);
  nested rows(lengths.size());
  for (i64 row = 0; row < len(keys); ++row) {
    if (nth(keys, row) >= 0) nth(rows, nth(keys, row)).push_back(row);
  }
  const auto on_device = upload(dev, keys);
  auto layout = skips ? jagged::grouping_from_keys(dev, jagged::skip_none(on_device), len(lengths))
                      : jagged::grouping_from_keys(dev, on_device, len(lengths));
  return {layout, rows, len(keys), model::catted(lengths), model::sum(lengths)};
}

/// The ends of the sequences of a packed layout.
inline placed<jagged::packed_spans<space>> random_packed_spans(const device& dev, dice& roll, const ints& lengths) {
  ints skipped, whole;
  for (const i64 n : lengths) {
    skipped.push_back(roll(3));
    whole.push_back(skipped.back() + n);
  }
  auto parent = random_packed(dev, roll, whole);
  for (i64 b = 0; b < len(lengths); ++b)
    nth(parent.rows, b) = model::sliced(nth(parent.rows, b), nth(skipped, b), INT64_MAX);
  const auto device_skipped = upload(dev, skipped);
  const i64 total = model::sum(lengths);
  return {jagged::slice_sequences(dev, parent.layout, jagged::with_total(device_skipped, total), whole), parent.rows,
          parent.row_count, model::catted(lengths), total};
}

/// A list's layout alone. It has no rows, so these are as if it were catted.
inline placed<jagged::list<space>> random_list(const device& dev, const ints& lengths) {
  const auto values = upload(dev, model::iota(model::longest(lengths)));
  std::vector<view<const i64>> views;
  for (const i64 n : lengths) views.push_back(jagged::slice(values.view(), 0, 0, n));
  const nested rows = model::catted(lengths);
  return {jagged::list_from_views(dev, views).layout(), rows, model::sum(lengths), rows, model::sum(lengths)};
}

/// If it is `read_only`, its sequences may share rows. A `page_size` of 0 is any.
template <class Layout>
placed<Layout> random_layout(const device& dev, dice& roll, const ints& lengths, [[maybe_unused]] bool read_only,
                             [[maybe_unused]] i64 page_size = 0) {
  if constexpr (is_among<Layout, jagged::catted>) return random_catted(dev, roll, lengths);
  if constexpr (is_among<Layout, jagged::packed>) return random_packed(dev, roll, lengths);
  if constexpr (is_among<Layout, jagged::padded>) return random_padded(dev, roll, lengths);
  if constexpr (is_among<Layout, jagged::spans>) return random_spans(dev, roll, lengths, read_only);
  if constexpr (is_among<Layout, jagged::list>) return random_list(dev, lengths);
  if constexpr (is_among<Layout, jagged::paged>) return random_paged(dev, roll, lengths, read_only, page_size);
  if constexpr (is_among<Layout, jagged::binned>) return random_binned(dev, roll, lengths);
  if constexpr (is_among<Layout, jagged::grouping>) return random_grouping(dev, roll, lengths);
  if constexpr (is_among<Layout, jagged::packed_spans>) return random_packed_spans(dev, roll, lengths);
}

/// Calls `use` with a layout of one of the kinds that have rows.
template <class Use>
void with_random_layout(const device& dev, dice& roll, const ints& lengths, const Use& use) {
  switch (roll(4)) {
    case 0: return use(random_catted(dev, roll, lengths));
    case 1: return use(random_packed(dev, roll, lengths));
    case 2: return use(random_padded(dev, roll, lengths));
    default: return use(random_spans(dev, roll, lengths, true));
  }
}

/// Flat `values`, which have one element or so many `columns` for each row, in the shape that `layout` takes.
template <class Layout, class View, class... Columns>
auto shaped_for(const Layout& layout, const View& values, Columns... columns) {
  if constexpr (std::is_same_v<Layout, jagged::padded<space>>) {
    return jagged::reshape(values, {layout.count(), layout.width(), columns...});
  } else if constexpr (is_among<Layout, jagged::paged>) {
    return jagged::reshape(values,
                           {values.size() / (columns * ... * layout.page_size()), layout.page_size(), columns...});
  } else {
    return jagged::reshape(values, {values.size() / (columns * ... * 1), columns...});
  }
}
