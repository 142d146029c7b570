// Each kind of job reaches the kernel that was written for it. The other tests would pass on the slowest path too.
#include <numeric>

#include "../support/harness.hpp"

namespace {

namespace inside = jagged::detail;
using inside::move_strategy;

struct mirror {
  static i64 length(i64 n) { return n; }
  static i64 source(i64 t, i64 n) { return n - 1 - t; }
};

/// Layouts of the same lengths, over memory that is never touched.
struct shapes {
  jagged::cpu dev;
  jagged::catted<> catted;
  jagged::packed<> packed = jagged::packed_from_lengths(dev, catted);
  jagged::padded<> padded = jagged::padded_from_lengths(dev, catted, catted.max_length());
  std::vector<float> memory = std::vector<float>(1 << 21);

  shapes(const jagged::cpu& given, i64 count, i64 length)
      : dev(given), catted(jagged::catted_from_lengths(dev, filled(count, length))) {}

  template <class Layout>
  auto over(const Layout& layout, i64 columns) {
    if constexpr (std::is_same_v<Layout, jagged::padded<>>) {
      return layout.over(jagged::view(memory.data(), catted.count(), layout.max_length(), columns));
    } else {
      return layout.over(jagged::view(memory.data(), layout.total(), columns));
    }
  }
  template <class Map = jagged::identity, class From, class To>
  move_strategy of_batches(const From& from, const To& to, const Map& map = {}) const {
    const float fill = 0;
    const inside::move_job job =
        inside::batch_job(inside::batch_input(dev, from), inside::batch_input(dev, to), &fill, {});
    return inside::plan_move<inside::payload::rows>({dev, job, inside::map_traits<Map>::direction}, map).strategy;
  }
  template <inside::payload What>
  move_strategy of_rows(const inside::token_rows& from, const inside::token_rows& to) const {
    const float fill = 0;
    const inside::move_job job{to, from, inside::number_row(sizeof fill), &fill, sizeof fill, {}};
    return inside::plan_move<What>({dev, job, 1}, jagged::identity{}).strategy;
  }
  template <class Layout>
  inside::token_rows rows_of(const Layout& layout) {
    return inside::batch_input(dev, over(layout, 1)).rows();
  }
  template <class Map = jagged::identity, class From, class To>
  move_strategy of_copy(const From& from, const To& to, i64 columns, const Map& map = {}) {
    return of_batches(over(from, columns), over(to, columns), map);
  }
};

}  // namespace

TEST_CASE("each kind of copy takes its own strategy") {
  for (const named_device& each : devices()) {
    if (settings_of(each.dev).threads != nullptr) continue;
    INFO(each.name);
    shapes s(each.dev, 500, 20);
    REQUIRE(s.of_copy(s.catted, s.catted, 3) == move_strategy::one_block);
    REQUIRE(s.of_copy(s.packed, s.packed, 3) == move_strategy::one_block);
    REQUIRE(s.of_copy(s.catted, s.padded, 1) == move_strategy::vectors);
    REQUIRE(s.of_copy(s.catted, s.padded, 3) == move_strategy::vectors);
    REQUIRE(s.of_copy(s.packed, s.catted, 4, jagged::roll{1}) == move_strategy::by_step);
    REQUIRE(s.of_copy<jagged::reverse>(s.padded, s.catted, 2) == move_strategy::vectors);
    REQUIRE(s.of_copy<jagged::reverse>(s.catted, s.catted, 3) == move_strategy::row_by_row);
    REQUIRE(s.of_copy<mirror>(s.catted, s.catted, 1) == move_strategy::row_by_row);
    REQUIRE(s.of_copy<mirror>(s.catted, s.catted, 64) == move_strategy::queue);
    REQUIRE(s.of_copy<jagged::reverse>(s.packed, s.packed, 1) == move_strategy::bands);
    REQUIRE(s.of_copy(s.catted, s.packed, 1) ==
            (each.name == "avx512" ? move_strategy::transposes : move_strategy::by_step));
    REQUIRE(s.of_copy(s.catted, s.packed, 4) == move_strategy::by_step);
    REQUIRE(s.of_copy(s.catted, s.packed, 64) == move_strategy::wide_steps);
    REQUIRE(s.of_copy(s.catted, s.packed, 4, jagged::roll{1}) == move_strategy::by_step);
    REQUIRE(s.of_copy(s.catted, s.packed, 4, jagged::roll{-1}) == move_strategy::row_by_row);
    REQUIRE(s.of_copy(s.packed, s.padded, 1) == move_strategy::by_sequence);
    const auto time_major = s.padded.over(jagged::transpose(jagged::view(s.memory.data(), 20, 500, 1), {1, 0, 2}));
    REQUIRE(s.of_batches(s.over(s.catted, 1), time_major) == move_strategy::tiles);
    REQUIRE(s.of_copy(s.packed, s.packed, 1, jagged::roll{1}) == move_strategy::shifted_steps);

    std::vector<i64> table(1000);
    std::iota(table.begin(), table.end(), 0);
    const auto paged = jagged::paged_from_table(s.dev, jagged::view(table.data(), 500, 2), filled(500, 20), 16);
    const auto cache = paged.over(jagged::view(s.memory.data(), 1000, 16, 1));
    REQUIRE(s.of_batches(cache, s.over(s.catted, 1)) == move_strategy::pages);
    REQUIRE(s.of_batches(s.over(s.padded, 1), cache) == move_strategy::pages);
    REQUIRE(s.of_batches(cache, cache) == move_strategy::queue);

    const auto passes = [&](const auto& from, const auto& to) {
      const float fill = 0;
      return inside::gains_by_scratch(
          inside::batch_job(inside::batch_input(s.dev, from), inside::batch_input(s.dev, to), &fill, {}), false);
    };
    REQUIRE(passes(cache, s.over(s.packed, 1)));
    REQUIRE_FALSE(passes(cache, s.over(s.catted, 1)));

    constexpr auto rows = inside::payload::rows;
    constexpr auto numbers = inside::payload::numbers;
    const auto one_each = inside::counting(inside::state_of(s.catted), 0, sizeof(float), 0);
    REQUIRE(s.of_rows<rows>(one_each, s.rows_of(s.catted)) == move_strategy::repeats);
    REQUIRE(s.of_rows<rows>(one_each, s.rows_of(s.packed)) == move_strategy::repeated_steps);
    REQUIRE(s.of_rows<numbers>(s.rows_of(s.packed), s.rows_of(s.catted)) == move_strategy::step_table);
    REQUIRE(s.of_rows<numbers>(s.rows_of(s.catted), s.rows_of(s.packed)) == move_strategy::number_steps);
    REQUIRE(s.of_rows<numbers>(inside::batch_input(s.dev, cache).rows(), s.rows_of(s.catted)) == move_strategy::pages);
    inside::token_rows part = s.rows_of(s.packed);
    part.sorted = part.sorted_offsets = nullptr;
    REQUIRE(s.of_rows<rows>(s.rows_of(s.packed), part) == move_strategy::by_step);

    shapes tiny(each.dev, 4, 20);
    REQUIRE(tiny.of_copy(tiny.catted, tiny.packed, 1) == move_strategy::by_sequence);
  }
}

TEST_CASE("each kind of reduction takes its own loop shape") {
  shapes s({}, 50, 20);
  const auto shape_of = [&](const auto& batch) {
    const inside::reducing<jagged::sum, float, float> op{};
    const inside::operand x = inside::batch_input(s.dev, batch);
    const inside::column_job job = inside::job_of(x.rows(), {}, {}, x, 0, 1000);
    using op_type = std::decay_t<decltype(op)>;
    constexpr auto set = inside::kernel_set_for<op_type>(inside::batch_reach<std::decay_t<decltype(batch)>>);
    return inside::choose_fold(job, inside::with_kernels<op_type, set>(inside::isa::portable, job, op));
  };
  REQUIRE(shape_of(s.over(s.catted, 1)) == inside::fold_strategy::narrow_rows);
  REQUIRE(shape_of(s.over(s.padded, 1)) == inside::fold_strategy::narrow_rows);
  REQUIRE(shape_of(s.over(s.catted, 40)) == inside::fold_strategy::held_rows);
  REQUIRE(shape_of(s.over(s.catted, 400)) == inside::fold_strategy::wide_rows);
  REQUIRE(shape_of(s.over(s.packed, 1)) == inside::fold_strategy::packed_tiles);
  REQUIRE(shape_of(s.over(s.catted, 3)) == inside::fold_strategy::few_columns);
  const auto groups = jagged::scatter_index_to_ptr(s.dev, ints{1, 0, 1}, 2);
  REQUIRE(shape_of(s.over(groups, 1)) == inside::fold_strategy::bag_rows);
  REQUIRE(shape_of(s.over(groups, 400)) == inside::fold_strategy::bag_rows);
  const auto pages = jagged::paged_from_offsets(s.dev, {0, 2}, {1, 0}, {20}, 16);
  REQUIRE(shape_of(pages.over(jagged::view(s.memory.data(), 2, 16))) == inside::fold_strategy::narrow_rows);
  REQUIRE(shape_of(pages.over(jagged::view(s.memory.data(), 2, 16, 40))) == inside::fold_strategy::held_rows);
}

TEST_CASE("a scan of strided rows is swept") {
  shapes s({}, 50, 20);
  const auto shape_of = [&](const auto& batch) {
    const inside::scanning<jagged::sum, float, float> op{};
    const inside::operand x = inside::batch_input(s.dev, batch);
    const inside::column_job job = inside::job_of(x.rows(), {}, x.rows(), x, 0, 1000);
    return inside::choose_fold(job, inside::with_kernels<std::decay_t<decltype(op)>, inside::kernel_set::general>(
                                        inside::isa::portable, job, op));
  };
  REQUIRE(shape_of(s.over(s.catted, 400)) == inside::fold_strategy::swept_scan);
  REQUIRE(shape_of(s.over(jagged::grouping_from_keys(s.dev, ints{1, 0, 1}, 2), 400)) ==
          inside::fold_strategy::wide_rows);
}

TEST_CASE("small batches take their shortcuts, and large ones do not") {
  for (const i64 count : {4, 500}) {
    const bool small = count == 4;
    shapes from({}, count, 20);
    shapes to({}, count, 20);
    std::iota(from.memory.begin(), from.memory.end(), 0.F);
    const jagged::cpu& dev = from.dev;
    const auto x = from.over(from.catted, 1);
    const auto wrote = [&](std::size_t at, float value) { return std::exchange(to.memory[at], -1.F) == value; };

    REQUIRE(inside::copy_if_small(dev, x, to.over(to.padded, 1)) == small);
    REQUIRE(wrote(21, 21) == small);
    REQUIRE(inside::copy_if_small(dev, x, to.over(to.packed, 1)) == small);
    REQUIRE(wrote(1, 20) == small);
    REQUIRE_FALSE(inside::copy_if_small(dev, from.over(from.catted, 17), to.over(to.packed, 17)));

    const auto doubled = jagged::catted_from_lengths(dev, filled(count, 40));
    REQUIRE(inside::concat_if_small(dev, std::vector{x, x}, to.over(doubled, 1)) == small);
    REQUIRE(wrote(23, 3) == small);

    const i64 picked = small ? 80 : 10000;
    const std::vector<i64> picks = filled(picked, i64{7});
    REQUIRE(inside::gather_if_small(dev, x.values(), jagged::view(picks.data(), picked),
                                    jagged::view(to.memory.data(), picked, 1)) == small);
    REQUIRE(wrote(2, 7) == small);

    REQUIRE(inside::reduce_if_small(dev, x, jagged::view(to.memory.data(), count, 1), jagged::sum{}, 0.F) == small);
    REQUIRE(wrote(0, 190) == small);
  }
}
