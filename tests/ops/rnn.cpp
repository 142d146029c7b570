// The PyTorch-style calls against the model.
#include "../support/harness.hpp"

namespace {

/// The values `[rows, 2]` whose row i holds `(ids[i], -ids[i])`, or `padding` where the id is -1.
ints rows_of(const ints& ids, i64 padding = 0) {
  ints out;
  for (const i64 id : ids) out.insert(out.end(), {id < 0 ? padding : id, id < 0 ? padding : -id});
  return out;
}

ints padded_rows(const nested& tokens, i64 width, bool batch_first, i64 padding, bool to_back = false) {
  nested cells = model::padded(model::lengths_of(tokens), width, to_back);
  for (ints& sequence : cells) {
    for (i64& cell : sequence) cell = batch_first ? cell : cell % width * len(tokens) + cell / width;
  }
  return rows_of(model::arranged(tokens, cells, len(tokens) * width), padding);
}

}  // namespace

TEST_CASE("the PyTorch-style calls match the model") {
  for_seeds(70, [](const device& dev, dice& roll) {
    ints lengths = model::random_lengths(roll);
    lengths.resize(std::clamp<std::size_t>(lengths.size(), 1, 30));
    const nested tokens = model::catted(lengths, 1);
    const i64 longest = model::longest(lengths);
    const i64 total = model::sum(lengths);
    const bool batch_first = roll(2) == 0;
    const auto memory = upload(dev, rows_of(model::iota(total, 1)));
    const auto catted = jagged::catted_from_lengths(dev, lengths).over(jagged::reshape(memory.view(), {total, 2}));
    const std::vector<view<const i64, 2>> views(catted.begin(), catted.end());
    const ints packed =
        rows_of(model::arranged(tokens, model::packed(lengths, model::by_falling_length(lengths)), total));

    const auto padded = jagged::pad_sequence(dev, views, batch_first, 9);
    REQUIRE(padded.extent(batch_first ? 1 : 0) == longest);
    require_equal(fetch(dev, padded), padded_rows(tokens, longest, batch_first, 9));
    auto cells = jagged::to_device(dev, padded);
    jagged::pad_sequence(dev, views, cells, batch_first, 3, jagged::align::back);
    require_equal(fetch(dev, cells), padded_rows(tokens, longest, batch_first, 3, true));

    const auto from_list = jagged::pack_sequence(dev, views, false);
    const auto sequence = jagged::pack_padded_sequence(dev, padded, lengths, batch_first, false);
    require_equal(fetch(dev, from_list.data()), packed);
    require_equal(fetch(dev, sequence.data()), packed);
    require_equal(fetch(dev, sequence.batch_sizes()), model::count_above(lengths));
    require_equal(fetch(dev, sequence.unsorted_indices()), model::inverse(fetch(dev, sequence.sorted_indices())));
    guarded out(dev, 2 * total);
    jagged::packed<space> layout;
    jagged::pack_padded_sequence(dev, padded, lengths, jagged::reshape(out.out(), {total, 2}), layout, batch_first,
                                 false);
    require_equal(out.read(), packed);

    const auto [data, sizes] = jagged::pad_packed_sequence(dev, sequence, batch_first, -7, longest + 2);
    require_equal(fetch(dev, data), padded_rows(tokens, longest + 2, batch_first, -7));
    require_equal(fetch(dev, sizes), lengths);
    require_equal(fetch(dev, jagged::pad_packed_sequence(dev, sequence).data), padded_rows(tokens, longest, false, 0));

    const auto require_sequences = [&](const auto& buffers) {
      REQUIRE(len(buffers) == len(tokens));
      for (i64 b = 0; b < len(tokens); ++b) require_equal(fetch(dev, nth(buffers, b)), rows_of(nth(tokens, b)));
    };
    require_sequences(jagged::unpack_sequence(dev, sequence));
    require_sequences(jagged::unpad_sequence(dev, padded, lengths, batch_first));
    auto separate = jagged::unpad_sequence(dev, cells, lengths, batch_first);
    jagged::unpack_sequence(dev, sequence, separate);
    require_sequences(separate);
    separate = jagged::unpad_sequence(dev, cells, lengths, batch_first);
    jagged::unpad_sequence(dev, padded, lengths, separate, batch_first);
    require_sequences(separate);
  });
}

TEST_CASE("a packed_sequence converts its elements and moves between memory spaces") {
  on_each_device([](const device& dev) {
    const auto values = upload(dev, {1, 2, 3});
    const jagged::packed_sequence sequence(jagged::to_device(dev, values),
                                           jagged::packed_from_batch_sizes(dev, ints{2, 1}, ints{2, 0, 1}));
    const auto on_host = jagged::to_host(dev, sequence.to<float>(dev));
    static_assert(decltype(on_host)::space == jagged::memory::host);
    REQUIRE(std::vector<float>(on_host.data().begin(), on_host.data().end()) == std::vector<float>{1, 2, 3});
    const auto back = jagged::to_device(dev, on_host);
    REQUIRE(fetch(dev, back.sorted_indices()) == ints{2, 0, 1});
    REQUIRE(fetch(dev, back.batch_sizes()) == ints{2, 1});
    REQUIRE(fetch(dev, jagged::pad_packed_sequence(dev, back, true).data) == ints{2, 0, 0, 0, 1, 3});
  });
}

TEST_CASE("the PyTorch-style calls refuse what PyTorch refuses, but take an empty list") {
  on_each_device([](const device& dev) {
    const auto memory = upload(dev, model::iota(6));
    const auto input = jagged::reshape(memory.view(), {3, 2});
    require_error(dev, "enforce_sorted", [&] { (void)jagged::pack_padded_sequence(dev, input, ints{1, 2}); });
    require_error(dev, "above the width 3", [&] { (void)jagged::pack_padded_sequence(dev, input, ints{4, 2}); });
    require_error(dev, "extent 2, but 3", [&] { (void)jagged::pack_padded_sequence(dev, input, ints{1, 1, 1}); });
    const auto sequence = jagged::pack_padded_sequence(dev, input, ints{3, 0});
    require_error(dev, "total_length is 2, below the minimum 3",
                  [&] { (void)jagged::pad_packed_sequence(dev, sequence, false, 0, 2); });
    const std::vector<view<float, 2>> nothing;
    REQUIRE(jagged::pad_sequence(dev, nothing).empty());
    REQUIRE(jagged::unpack_sequence(dev, jagged::pack_sequence(dev, nothing)).empty());
  });
}
