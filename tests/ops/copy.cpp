// `copy` against the model: every pair of layouts, every map, any strides and row sizes, with and without truncation.
#include "../support/random_batches.hpp"
#include "../support/random_maps.hpp"

namespace {

template <class T, class Map>
void try_copy(const device& dev, dice& roll, i64 from_kind, i64 to_kind, const Map& map,
              const sequence_map& model_map) {
  const ints lengths = model::random_lengths(roll);
  const bool large = len(lengths) * model::longest(lengths) > 4000;
  const i64 height = large ? 1 : roll.pick({1, 1, 1, 2, 3});
  const i64 bytes = large ? roll.pick({4, 4, 4, 8, 16, 64}) : roll.pick({0, 1, 2, 4, 4, 4, 8, 12, 16, 24, 64, 68, 128});
  const i64 width = (bytes + i64{sizeof(T)} - 1) / i64{sizeof(T)};
  const auto from =
      batch_maker<T, kinds_with_paged>(dev, roll, {from_kind, lengths, height, width, true}, source_value<T>, 0).make();

  nested sources = model::each(from.tokens, model_map);
  const auto cut =
      roll(4) > 0 ? jagged::truncation::never : roll.pick({jagged::truncation::front, jagged::truncation::back});
  if (cut != jagged::truncation::never) {
    sources = model::each(
        sources, [&](const ints& s) { return model::fitted(s, roll(len(s) + 4), cut == jagged::truncation::front); });
  }
  const auto to =
      poisoned_batch<T, kinds_with_paged>(dev, roll, {to_kind, model::lengths_of(sources), height, width, false});
  CAPTURE(from_kind, to_kind, height, width, cut, len(lengths), model::longest(lengths));
  std::visit([&](const auto& a, const auto& b) { jagged::copy(dev, a, b, map, cut); }, from.any, to.any);
  require_equal(fetch<T>(dev, to.memory), memory_after(to, elements_of(from, sources)));
}

template <class T, class Map>
void try_all_pairs(const device& dev, dice& roll, const Map& map, const sequence_map& model_map) {
  for (i64 from = 0; from < kinds_with_paged; ++from) {
    for (i64 to = 0; to < kinds_with_paged; ++to) try_copy<T>(dev, roll, from, to, map, model_map);
  }
}

}  // namespace

TEST_CASE("copy matches the model for every layout pair and map") {
  for (i64 kind = 0; kind < map_kinds; ++kind) {
    CAPTURE(kind);
    for_seeds(kind == 0 ? 77 : 28, [&](const device& dev, dice& roll) {
      with_map(kind, roll,
               [&](const auto& map, const sequence_map& f) { try_all_pairs<std::uint32_t>(dev, roll, map, f); });
    });
  }
}

TEST_CASE("copy matches the model at any alignment") {
  for_seeds(35, [](const device& dev, dice& roll) {
    try_all_pairs<std::uint8_t>(dev, roll, jagged::identity{}, [](const ints& s) { return s; });
    try_all_pairs<std::uint8_t>(dev, roll, jagged::reverse{}, model::reversed);
  });
}
