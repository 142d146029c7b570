// Joining, splitting, concatenating and binning against the model, between every two layouts.
#include "../support/random_batches.hpp"

namespace {

using word = std::uint32_t;

/// Calls `use` with the batches of `parts`, which are all of kind `kind`, in a vector.
template <class Use>
void with_batches(const std::vector<stored_batch<word>>& parts, const Use& use) {
  const auto collect = [&](const auto& first) {
    std::vector<std::decay_t<decltype(first)>> batches;
    batches.reserve(parts.size());
    for (const auto& part : parts) batches.push_back(std::get<std::decay_t<decltype(first)>>(part.any));
    use(batches);
  };
  std::visit(collect, parts.front().any);
}

stored_batch<word> source_batch(const device& dev, dice& roll, i64 kind, const ints& lengths, i64 width) {
  return batch_maker<word>(dev, roll, {kind, lengths, 1, width, true}, source_value<word>, 0).make();
}

}  // namespace

TEST_CASE("join_batches and split_batch match the model") {
  for_seeds(350, [](const device& dev, dice& roll) {
    const i64 part_kind = roll(5), whole_kind = roll(5), width = roll.pick({0, 1, 1, 1, 4, 16});
    CAPTURE(part_kind, whole_kind, width);
    std::vector<stored_batch<word>> sources, targets;
    batch_elements<word> elements;
    ints lengths;
    for (i64 k = 1 + roll(3); k > 0; --k) {
      const ints own = model::sliced(model::random_lengths(roll), 0, 60);
      sources.push_back(source_batch(dev, roll, part_kind, own, width));
      targets.push_back(poisoned_batch<word>(dev, roll, {part_kind, own, 1, width, false}));
      for (const auto& sequence : elements_of(sources.back(), sources.back().tokens)) elements.push_back(sequence);
      lengths.insert(lengths.end(), own.begin(), own.end());
    }
    const auto whole = poisoned_batch<word>(dev, roll, {whole_kind, lengths, 1, width, false});
    with_batches(sources, [&](const auto& parts) {
      require_equal(fetch(dev, jagged::lengths_of(dev, jagged::join_layouts(dev, parts))), lengths);
      std::visit([&](const auto& to) { jagged::join_batches(dev, parts, to); }, whole.any);
    });
    require_equal(fetch<word>(dev, whole.memory), memory_after(whole, elements));

    with_batches(targets, [&](const auto& parts) {
      std::visit([&](const auto& from) { jagged::split_batch(dev, from, parts); }, whole.any);
    });
    for (std::size_t k = 0; k < targets.size(); ++k) {
      require_equal(fetch<word>(dev, targets[k].memory),
                    memory_after(targets[k], elements_of(sources[k], sources[k].tokens)));
    }
  });
}

TEST_CASE("concat_sequences matches the model") {
  for_seeds(350, [](const device& dev, dice& roll) {
    const i64 part_kind = roll(5), whole_kind = roll(5), width = roll.pick({0, 1, 1, 1, 4, 16});
    CAPTURE(part_kind, whole_kind, width);
    ints own = model::random_lengths(roll), lengths = filled(len(own));
    std::vector<stored_batch<word>> sources;
    batch_elements<word> elements(own.size());
    for (i64 k = 1 + roll(3); k > 0; --k) {
      sources.push_back(source_batch(dev, roll, part_kind, own, width));
      const auto more = elements_of(sources.back(), sources.back().tokens);
      for (std::size_t b = 0; b < own.size(); ++b) {
        elements[b].insert(elements[b].end(), more[b].begin(), more[b].end());
        lengths[b] += std::exchange(own[b], roll(9));
      }
    }
    const auto whole = poisoned_batch<word>(dev, roll, {whole_kind, lengths, 1, width, false});
    with_batches(sources, [&](const auto& parts) {
      require_equal(fetch(dev, jagged::lengths_of(dev, jagged::concat_layouts(dev, parts))), lengths);
      std::visit([&](const auto& to) { jagged::concat_sequences(dev, parts, to); }, whole.any);
    });
    require_equal(fetch<word>(dev, whole.memory), memory_after(whole, elements));
  });
}

TEST_CASE("a class token is prepended and a separator appended, and parts that do not fit are refused") {
  on_each_device([](const device& dev) {
    const auto values = upload(dev, {1, 3, 2});
    const auto token = upload(dev, {9});
    const auto batch = jagged::packed_from_lengths(dev, ints{2, 0, 1}).over(values);
    const auto tokens = jagged::broadcast_to(token.view(), {3});
    const std::tuple parts{tokens, batch, tokens};
    const auto cat = jagged::concat_layouts(dev, parts);
    guarded out(dev, 9);
    const auto to = cat.over(out.out());
    require_error(dev, "destination[0] has length 4, but the source gives 3",
                  [&] { jagged::concat_sequences(dev, std::tie(tokens, batch), to); });
    require_error(dev, "destination[0] has length 4, but the source gives 2",
                  [&] { jagged::join_batches(dev, std::tie(batch), to); });
    require_error(dev, "destination has size 3, but 6 is needed",
                  [&] { jagged::join_batches(dev, std::tie(batch, batch), to); });
    require_error(dev, "overlaps", [&] { jagged::concat_sequences(dev, std::tie(to), to); });
    require_error(dev, "parts has size 1, but 3 is needed",
                  [&] { (void)jagged::concat_layouts(dev, std::tie(batch, token)); });
    const auto one = jagged::catted_from_lengths(dev, ints{1}).over(out.out());
    const auto three = jagged::catted_from_lengths(dev, ints{1, 1, 1}).over(values);
    require_error(dev, "overlaps", [&] { jagged::split_batch(dev, three, std::tie(one, one, one)); });
    REQUIRE(out.untouched());
    jagged::concat_sequences(dev, parts, to);
    REQUIRE(out.read() == ints{9, 1, 2, 9, 9, 9, 9, 3, 9});

    const std::vector<std::decay_t<decltype(batch)>> nothing;
    const auto empty = jagged::join_layouts(dev, nothing);
    REQUIRE(empty.count() + jagged::concat_layouts(dev, nothing).count() == 0);
    jagged::join_batches(dev, nothing, empty.over(out.out()));
  });
}

TEST_CASE("a wrong length is refused wherever it is among many") {
  for_seeds(20, [](const device& dev, dice& roll) {
    constexpr i64 count = 150;
    const i64 wrong = roll(count - 1);
    const auto values = upload(dev, filled(2 * count));
    const auto part = jagged::catted_from_lengths(dev, filled(count, i64{2})).over(values);
    guarded out(dev, 4 * count);
    const auto moved_by_one = [&](ints lengths, i64 b) {
      ++nth(lengths, b), --nth(lengths, b + 1);
      return jagged::catted_from_lengths(dev, lengths).over(out.out());
    };
    require_error(dev, "destination[" + std::to_string(wrong) + "] has length 5", [&] {
      jagged::concat_sequences(dev, std::tie(part, part), moved_by_one(filled(count, i64{4}), wrong));
    });
    require_error(dev, "destination[" + std::to_string(count + wrong) + "] has length 3", [&] {
      jagged::join_batches(dev, std::tie(part, part), moved_by_one(filled(2 * count, i64{2}), count + wrong));
    });
    REQUIRE(out.untouched());
  });
}

TEST_CASE("a binned layout holds its plan's cells, and its padding is written") {
  for_seeds(140, [](const device& dev, dice& roll) {
    const ints lengths = model::random_lengths(roll);
    const i64 capacity = model::longest(lengths) + 1 + roll(20);
    const jagged::bin_plan plan = jagged::pack_bins(lengths, capacity);
    const i64 cells = plan.count * capacity;
    ints starts, segments = filled(plan.count);
    nested ids, places;
    for (i64 b = 0; b < len(lengths); ++b) {
      starts.push_back(plan.bin_of[b] * capacity + plan.start_of[b]);
      nth(segments, plan.bin_of[b]) = std::max(nth(segments, plan.bin_of[b]), starts.back() + nth(lengths, b));
      ids.push_back(filled(nth(lengths, b), b));
      places.push_back(model::iota(nth(lengths, b)));
    }
    const nested rows = model::from_starts(starts, lengths);
    segments.insert(segments.end(), starts.begin(), starts.end());
    segments.push_back(cells);
    std::sort(segments.begin(), segments.end());

    const auto bins = jagged::binned_from_plan(dev, plan);
    require_both_forms(dev, model::arranged(ids, rows, cells),
                       [&](auto... out) { return jagged::row_ids(dev, bins, out...); });
    require_both_forms(
        dev, model::arranged(places, rows, cells), [&](auto... out) { return jagged::positions(dev, bins, out...); },
        2);
    require_both_forms<std::int32_t>(dev, segments,
                                     [&](auto... out) { return jagged::segment_offsets(dev, bins, out...); });

    const auto source = random_packed(dev, roll, lengths);
    const auto values = upload(dev, model::iota(source.row_count));
    const auto batch = source.layout.over(values);
    guarded out(dev, cells);
    const auto to = bins.over(out.out(), -1);
    switch (roll(4)) {
      case 0: jagged::copy(dev, batch, to); break;
      case 1: jagged::join_batches(dev, std::tie(batch), to); break;
      case 2: jagged::split_batch(dev, batch, std::tie(to)); break;
      default: jagged::concat_sequences(dev, std::tie(batch), to);
    }
    require_equal(out.read(), model::arranged(source.rows, rows, cells));
    const auto numbers = upload(dev, model::iota(len(lengths)));
    guarded spread(dev, cells);
    jagged::broadcast(dev, numbers, bins.over(spread.out(), -1));
    require_equal(spread.read(), model::arranged(ids, rows, cells));
    require_equal(fetch(dev, jagged::gather_indices(dev, bins, source.layout)),
                  model::arranged(rows, source.rows, source.row_count));
  });
}
