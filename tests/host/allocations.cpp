// Counts calls of the global operator new, so it has an executable of its own.
#include "../support/counted_new.hpp"
#include "../support/harness.hpp"

namespace {

using counted_new::bytes_asked;

ints workload(i64 count) {
  dice roll(1);
  ints lengths = filled(count);
  for (i64& n : lengths) n = roll(40);
  return lengths;
}

}  // namespace

TEST_CASE("copies, gathers and rebuilds allocate nothing, even without a workspace") {
  const device dev;
  const ints lengths = workload(3000);
  auto cat = jagged::catted_from_lengths(dev, lengths);
  auto pack = jagged::packed_from_lengths(dev, lengths);
  auto pad = jagged::padded_from_lengths(dev, lengths, 40);
  std::vector<float> x = filled<float>(cat.total()), y = x, cells = filled<float>(pad.slots());
  ints indices = filled(cat.total()), ends(lengths.size()), offsets(lengths.size() + 1);
  REQUIRE(counted_new::calls_during([&] { (void)jagged::reversed_indices(dev, pack); }) == 1);
  REQUIRE(counted_new::calls_during([&] {
            jagged::lengths_to_offsets(dev, lengths, offsets);
            jagged::catted_from_offsets(dev, offsets, cat);
            jagged::pack_catted_indices(dev, lengths, indices, pack);
            jagged::padded_from_lengths(dev, pack, 40, pad);
            jagged::copy(dev, cat.over(x), pack.over(y));
            jagged::copy(dev, pack.over(y), pad.over(jagged::view(cells.data(), 3000, 40)), jagged::reverse{});
            jagged::rolled_indices(dev, pack, 3, indices);
            jagged::gather(dev, x, indices, y);
            jagged::last_indices(dev, pack, ends);
            jagged::row_ids(dev, cat, indices);
            jagged::scatter_index_to_ptr(dev, lengths, 3000, ends, offsets);
          }) == 0);
}

TEST_CASE("with a pool or workspace, every output-view call allocates nothing once warm") {
  jagged::thread_pool pool(2);
  jagged::workspace scratch;
  for (const device& dev : {device{pool}, device{scratch}}) {
    const ints lengths = workload(9000);
    auto pack = jagged::packed_from_lengths(dev, lengths);
    const ints batch_sizes = fetch(dev, pack.batch_sizes());
    const i64 shorter = len(jagged::init_indices(dev, pack, 1));
    ints a = filled(pack.total()), b = a, c(lengths.size()), d = c;
    auto cells = jagged::make_buffer<i64>(dev, 40, 9000);
    auto views = jagged::unpack_sequence(dev, pack.over(a));
    auto listed = jagged::list_from_views(dev, views);
    jagged::tree_plan<> plan;
    jagged::grouping<> groups;
    jagged::catted<> cat, other;
    jagged::packed_spans<> picked;
    jagged::windows<jagged::packed_spans<>> windows;
    const ints ones = filled<i64>(pack.total(), 1);
    ints longer = filled(pack.total() + 9000 * 4);
    jagged::owned_batch<jagged::catted<>, i64> flat;
    jagged::owned_batch<jagged::packed<>, i64> steps;
    jagged::owned_batch<jagged::padded<>, i64> square;
    auto full = jagged::full_sequences(dev, cells);
    const nested rows = model::catted(lengths);
    const ints zeros = filled(pack.total());
    const std::vector<std::uint8_t> codes(360);
    std::vector<float> widened(9000), reals = filled<float>(pack.total()), taps(2);
    const ints slots = model::iota(9000);
    ints firsts = filled(40 * pack.total()), seconds = firsts;
    const auto everything = [&] {
      jagged::to_catted(dev, rows, flat);
      jagged::to_packed(dev, rows, steps);
      jagged::to_padded(dev, flat, square, jagged::slice(1));
      jagged::full_sequences(dev, cells, full);
      jagged::take_indices(dev, pack, pack.over(zeros), a);
      jagged::unique_consecutive_indices(dev, pack.over(ones), a, b, cat);
      jagged::catted_from_positions(dev, lengths, cat);
      jagged::pair_indices(dev, pack, firsts, seconds, cat);
      jagged::product_indices(dev, pack, pack, firsts, seconds, cat);
      jagged::scatter(dev, lengths, lengths, c);
      jagged::gather(dev, jagged::quantized_from_rowwise<8>(jagged::view(codes.data(), 40, 9)), lengths,
                     jagged::view(widened.data(), 9000, 1));
      jagged::gather_reduce(dev, lengths, jagged::skip_none(pack.over(ones)), c, jagged::argmax{});
      jagged::scatter_index_to_ptr(dev, jagged::skip_none(lengths), 9000, groups);
      jagged::to_padded(dev, groups.over(lengths), square, 2, 0, jagged::align::front, jagged::truncation::back);
      jagged::select_sequences(dev, pack, lengths, picked);
      jagged::slice_sequences(dev, pack, lengths, lengths, picked);
      jagged::window_sequences(dev, pack, 8, 4, windows);
      jagged::filter_indices(dev, pack, ones, a, cat);
      jagged::repeat_indices(dev, pack, ones, a, cat);
      jagged::group_indices(dev, lengths, 9000, 4, longer, cat);
      jagged::join_layouts(dev, std::tie(pack), cat);
      jagged::join_batches(dev, std::tuple{pack.over(a)}, cat.over(b));
      jagged::split_batch(dev, cat.over(b), std::tuple{pack.over(a)});
      jagged::concat_layouts(dev, std::tie(c, pack), other);
      jagged::concat_sequences(dev, std::tuple{jagged::view(c.data(), 9000), pack.over(a)}, other.over(longer));
      jagged::scatter_index_to_ptr(dev, lengths, 9000, groups);
      jagged::reduce(dev, groups.over(lengths), c, jagged::sum{});
      jagged::scatter_add(dev, lengths, lengths, c);
      jagged::scatter_sparse(dev, lengths, lengths, 9000, c, d);
      jagged::gather_along(dev, lengths, lengths, c, 0);
      jagged::scatter_at(dev, lengths, jagged::view(lengths.data(), 9000, 1), c);
      jagged::concat(dev, std::tie(lengths), c);
      jagged::flatten_dense_tensors(dev, std::tie(lengths), c, 64);
      jagged::inclusive_scan(dev, pack.over(a), b, jagged::max{});
      jagged::inclusive_scan(dev, pack.over(a), b, jagged::max{}, jagged::reverse{});
      jagged::rolling_reduce(dev, pack.over(a), 5, a, jagged::max{});
      jagged::linear_scan(dev, pack.over(reals), 0.5, reals, jagged::carry(widened, slots));
      jagged::convolve(dev, pack.over(reals), taps, reals, jagged::carry(jagged::view(widened.data(), 9000, 1)));
      jagged::argsort(dev, pack.over(a), b);
      jagged::init_indices(dev, pack, 1, jagged::view(a.data(), shorter));
      jagged::batch_sizes_to_ptr(dev, batch_sizes, a, b, c);
      jagged::token_sizes_to_ptr(dev, lengths, a, b, c);
      jagged::sizes_to_sorting_indices(dev, lengths, c, d);
      jagged::invert_permutation(dev, c, d);
      jagged::packed_from_batch_sizes(dev, batch_sizes, c, pack);
      jagged::tree_reduce_packed_indices(dev, pack, plan);
      jagged::lengths_to_mask(dev, lengths, jagged::transpose(cells.view(), {1, 0}));
      jagged::pack_padded_sequence(dev, cells, lengths, a, pack, false, false);
      jagged::pad_packed_sequence(dev, pack.over(a), cells, c);
      jagged::unpack_sequence(dev, pack.over(a), views);
      jagged::pack_sequence(dev, views, a, pack, false);
      jagged::pad_sequence(dev, views, cells);
      jagged::list_from_views(dev, views, listed);
    };
    everything();
    REQUIRE(counted_new::calls_during(everything) == 0);
  }
}

TEST_CASE("one long sequence among many short ones needs memory linear in tokens, sequences and steps") {
  const device dev;
  ints lengths = filled<i64>(100'000, 1);
  lengths[777] = 100'000;
  const i64 before = bytes_asked;
  const auto [indices, pack] = jagged::pack_catted_indices(dev, lengths);
  const auto plan = jagged::tree_reduce_packed_indices(dev, pack);
  REQUIRE(plan.level_count() == 17);
  REQUIRE(bytes_asked - before < 6 * 8 * (pack.total() + pack.count() + pack.max_length()));
}

TEST_CASE("sizes that cannot be addressed are refused before any large allocation") {
  const device dev;
  const i64 before = bytes_asked;
  require_error(dev, "addressable", [&] { (void)jagged::pack_catted_indices(dev, ints{i64{1} << 55}); });
  require_error(dev, "addressable", [&] { (void)jagged::tree_reduce_catted_indices(dev, ints{i64{1} << 55}); });
  require_error(dev, "use int64", [&] { (void)jagged::pack_catted_indices<std::int32_t>(dev, ints{i64{1} << 32}); });
  require_error(dev, "batch_sizes[1]", [&] {
    (void)jagged::packed_from_batch_sizes(dev, std::vector<int>{INT32_MAX, INT32_MAX});
  });
  ints four(4);
  require_error(dev, "out has size 4", [&] { jagged::token_sizes_to_batch_sizes(dev, ints{i64{1} << 40}, four); });
  REQUIRE(bytes_asked - before < 100'000);
}

TEST_CASE("whichever allocation fails, nothing leaks, and the pool and the layouts stay usable") {
  const ints lengths = workload(300);
  const ints values = model::iota(model::sum(lengths));
  const ints reversed = model::flattened(model::each(model::catted(lengths), model::reversed));
  bool failed = true;
  for (i64 fails = 0; failed; ++fails) {
    const i64 live = counted_new::live;
    bool usable = false;
    {
      jagged::thread_pool pool(2);
      jagged::workspace scratch;
      const device dev({&pool, &scratch, jagged::detail::best_isa(), 200});
      auto cat = jagged::catted_from_lengths(dev, ints{1});
      jagged::grouping<> groups;
      counted_new::failing_call = counted_new::calls + fails;
      try {
        jagged::catted_from_lengths(dev, lengths, cat);
        const auto [indices, pack] = jagged::pack_catted_indices(dev, cat);
        (void)jagged::unpack_sequence(dev, pack.over(values));
        (void)jagged::tree_reduce_packed_indices(dev, pack);
        (void)jagged::window_sequences(dev, pack, 8, 4);
        (void)jagged::filter_indices(dev, pack, values);
        (void)jagged::binned_from_plan(dev, jagged::pack_bins(cat, 64));
        (void)jagged::argsort(dev, cat.over(values));
        (void)jagged::flatten_dense_tensors(dev, std::tie(values, lengths));
        jagged::scatter_index_to_ptr(dev, lengths, 40, groups);
        const jagged::thread_pool another(3);
        failed = false;
      } catch (const std::bad_alloc&) {
      }
      counted_new::failing_call = -1;
      usable = fetch(dev, jagged::reversed_indices(dev, cat)) == (cat.count() == 1 ? ints{0} : reversed) &&
               len(groups.offsets) == groups.count() + 1;
    }
    const i64 leaked = counted_new::live - live;
    INFO("allocation " << fails);
    REQUIRE(ints{leaked, usable} == ints{0, 1});
    REQUIRE((failed || fails > 300));
  }
}

TEST_CASE("an operator that throws on any thread leaks nothing, and leaves the pool usable") {
  const ints lengths = filled<i64>(40, 5000), values = model::iota(200'000);
  const auto picky = [](i64 a, i64 b) { return b == 150'001 ? throw std::range_error("picky") : a + b; };
  const i64 live = counted_new::live;
  int thrown = 0;
  bool usable = false;
  {
    jagged::thread_pool pool(3);
    const device dev{pool};
    const auto batch = jagged::catted_from_lengths(dev, lengths).over(values);
    const auto count_throw = [&](const auto& call) {
      try {
        call();
      } catch (const std::range_error&) {
        ++thrown;
      }
    };
    ints out(40);
    count_throw([&] { (void)jagged::reduce(dev, batch, jagged::monoid{i64{0}, picky}); });
    count_throw([&] { (void)jagged::inclusive_scan(dev, batch, jagged::monoid{i64{0}, picky}); });
    count_throw([&] { (void)jagged::combine(dev, batch, batch, picky); });
    count_throw([&] {
      jagged::tree_reduce(dev, jagged::tree_reduce_catted_indices(dev, lengths), values, out,
                          [&](auto x, auto y, auto z) { z() = picky(x(), y()); });
    });
    usable = model::sum(fetch(dev, jagged::reduce(dev, batch, jagged::sum{}))) == model::sum(values);
  }
  const i64 leaked = counted_new::live - live;
  REQUIRE(ints{thrown, leaked, usable} == ints{4, 0, 1});
}

TEST_CASE("a layout that is rebuilt from itself allocates nothing once warm") {
  jagged::workspace scratch;
  const device dev{scratch};
  auto cat = jagged::catted_from_lengths(dev, ints{3, 1, 2});
  auto pack = jagged::packed_from_lengths(dev, cat);
  auto pad = jagged::padded_from_lengths(dev, cat, 3);
  auto cut = jagged::window_sequences(dev, cat, 3, 3);
  auto groups = jagged::scatter_index_to_ptr(dev, ints{1, 0}, 2);
  const ints ones(6, 1), all{0, 1, 2};
  ints out(6);
  const auto rebuild = [&] {
    jagged::filter_indices(dev, cat, ones, out, cat);
    jagged::repeat_indices(dev, cat, ones, out, cat);
    jagged::catted_from_offsets(dev, cat.offsets(), cat);
    jagged::catted_from_lengths(dev, cat, cat);
    jagged::packed_from_lengths(dev, jagged::lengths_after(pack, jagged::slice(0)), pack);
    jagged::padded_from_lengths(dev, pad, 3, pad);
    jagged::select_sequences(dev, cut.layout, all, cut.layout);
    jagged::window_sequences(dev, cut.layout, 3, 3, cut);
    jagged::scatter_index_to_ptr(dev, groups.sorted_indices, 2, groups);
  };
  for (int round = 0; round < 3; ++round) rebuild();
  REQUIRE(counted_new::calls_during(rebuild) == 0);
  REQUIRE(ints{cat.total(), pack.total(), pad.total(), cut.layout.total(), groups.total()} == ints{6, 6, 6, 6, 2});
}

TEST_CASE("paged and nested output forms allocate nothing once warm") {
  jagged::workspace scratch;
  const device dev{scratch};
  const ints lengths = workload(600), table = model::iota(600 * 5), order = model::reversed(model::iota(200));
  const ints zeros(600), mask(600, 1);
  const auto inner = jagged::catted_from_lengths(dev, lengths);
  const auto layout = jagged::nest(dev, jagged::catted_from_lengths(dev, ints(200, 3)), inner);
  ints tokens = filled(inner.total()), ids = tokens, memory(600 * 40), sums(600);
  const auto cache = jagged::view(memory.data(), 600 * 5, 8);
  const std::array parts{layout.over(tokens), layout.over(tokens)};
  jagged::paged<> pages, tails;
  jagged::catted<> merged;
  jagged::nested<2, jagged::spans<>> picked;
  jagged::nested_batch<jagged::nested<2>, i64> owned;
  jagged::equal_sequences<> equal;
  const auto step = [&] {
    jagged::paged_from_table(dev, jagged::view(table.data(), 600, 5), lengths, 8, pages);
    jagged::slice_sequences(dev, pages, zeros, lengths, tails);
    jagged::copy(dev, inner.over(tokens), tails.over(cache));
    jagged::reduce(dev, pages.over(cache), sums, jagged::sum{});
    jagged::last_indices(dev, pages, sums);
    jagged::merge_levels(dev, layout, merged);
    jagged::row_ids(dev, layout, ids);
    jagged::select_sequences(dev, layout, order, picked);
    jagged::slice_sequences(dev, layout, zeros, lengths, picked, 1);
    jagged::filter_sequences(dev, layout, mask, picked, 1);
    jagged::to_catted(dev, picked.over(tokens), owned);
    jagged::join_batches(dev, parts, owned, 1);
    jagged::copy(dev, parts[0], jagged::view(memory.data(), 200, 3, 40));
    jagged::group_equal_sequences(dev, parts[0], equal);
  };
  for (int round = 0; round < 3; ++round) step();
  REQUIRE(counted_new::calls_during(step) == 0);
  REQUIRE(owned.layout().total() == 2 * inner.total());
}
