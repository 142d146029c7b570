// any_view, and flattening and bucketing lists of tensors.
#include "../support/tensors.hpp"

using jagged::any_view;

TEST_CASE("flatten copies any strides in row-major order, and unflatten finds each tensor again") {
  for_seeds(200, [](const device& dev, dice& roll) {
    using T = std::int16_t;
    const i64 alignment = roll.pick({1, 1, 3, 16, 256});
    const i64 step = alignment % 2 == 0 ? alignment / 2 : alignment;
    std::vector<random_tensor<T, 3>> tensors;
    std::vector<any_view> views;
    std::vector<T> want;
    ints starts;
    for (i64 k = roll.pick({1, 2, 5, 20}); k > 0; --k) {
      views.emplace_back(tensors.emplace_back(dev, roll, random_shape(roll, 3), source_value<T>).v);
      while (len(want) % step != 0) want.push_back(0);
      starts.push_back(len(want));
      for (const T x : tensors.back().read()) want.push_back(x);
    }
    REQUIRE(jagged::flat_size(views, alignment) == len(want));
    guarded<T> out(dev, len(want));
    jagged::flatten_dense_tensors(dev, views, out.out(), alignment);
    require_equal(cast<T>(out.read()), want);

    auto flat = jagged::flatten_dense_tensors(dev, views, alignment);
    const auto all = flat.view().as<T, 1, space>();
    require_equal(fetch<T>(dev, all), want);
    const auto found = jagged::unflatten_dense_tensors(flat, views, alignment);
    REQUIRE(found.size() == views.size());
    for (i64 k = 0; k < len(found); ++k) {
      const auto v = nth(found, k).as<T, 3, space>();
      REQUIRE(v.shape() == nth(tensors, k).v.shape());
      REQUIRE(v.data() - all.data() == nth(starts, k));
      require_equal(fetch<T>(dev, v), nth(tensors, k).read());
    }
  });
}

TEST_CASE("sparse tensors flatten into indices and values") {
  on_each_device([](const device& dev) {
    const auto places = upload(dev, {0, 1, 2, 3, 4, 5});
    const auto entries = upload<float>(dev, {7, 8, 9, 6});
    const auto by_entry = jagged::transpose(jagged::reshape(places.view(), {3, 2}), {1, 0});
    const std::vector<jagged::coo_view> tensors{
        {by_entry, jagged::slice(entries.view(), 0, 0, 3), {5, 6}},
        {jagged::slice(by_entry, 1, 0, 0), jagged::slice(entries.view(), 0, 0, 0), {1, 1}},
        {jagged::slice(by_entry, 1, 2, 3), jagged::reshape(entries.view(), {1, 4}), {9, 9, 4}}};
    const auto flat = jagged::flatten_sparse_tensors(dev, tensors);
    REQUIRE(fetch(dev, flat.indices.view().as<const i64, 1, space>()) == ints{0, 2, 4, 1, 3, 5, 4, 5});
    REQUIRE(fetch(dev, flat.values.view().as<const float, 1, space>()) == ints{7, 8, 9, 7, 8, 9, 6});
    const auto found = jagged::unflatten_sparse_tensors(flat.indices, flat.values, tensors);
    REQUIRE(found[2].shape == ints{9, 9, 4});
    REQUIRE(fetch(dev, found[2].indices.as<const i64, 2, space>()) == ints{4, 5});
    REQUIRE(fetch(dev, found[2].values.as<const float, 2, space>()) == ints{7, 8, 9, 6});
    require_error(dev, "indices has shape [2, 3], and values [4]", [&] {
      (void)jagged::flatten_sparse_tensors(dev, std::vector<jagged::coo_view>{{by_entry, entries.view(), {}}});
    });
  });
}

TEST_CASE("flatten refuses mixed types, a wrong total and a bad output") {
  const device& dev = devices().front().dev;
  const auto a = upload<float>(dev, {1, 2, 3});
  const auto b = upload<std::int32_t>(dev, {4});
  guarded<float> out(dev, 4), gaps(dev, 3, 2);
  const auto flatten = [&](const auto& tensors, const any_view& to) {
    jagged::flatten_dense_tensors(dev, tensors, to);
  };
  require_error(dev, "tensors[1] is int32 on", [&] { flatten(std::tie(a, b), out.out()); });
  require_error(dev, "out has size 4, but 3", [&] { flatten(std::tie(a), out.out()); });
  require_error(dev, "out is float32", [&] { flatten(std::tie(b), out.out()); });
  require_error(dev, "contiguous", [&] { flatten(std::tie(a), gaps.out()); });
  require_error(dev, "writable", [&] { flatten(std::tie(a), a.view()); });
  require_error(dev, "overlaps", [&] { flatten(std::tuple{out.out()}, out.out()); });
  require_error(dev, "flat has size 4, but 6",
                [&] { (void)jagged::unflatten_dense_tensors(out.out(), std::tie(a, a)); });
  constexpr auto elsewhere = on_cpu ? jagged::memory::device : jagged::memory::host;
  const std::vector<any_view> foreign{any_view(a.data(), jagged::dtype_of<float>(), {3}, {}, elsewhere)};
  require_error(dev, "memory of the device tag", [&] { (void)jagged::flatten_dense_tensors(dev, foreign); });
  REQUIRE(out.untouched());
  const auto nothing = jagged::flatten_dense_tensors(dev, std::vector<any_view>{});
  REQUIRE(nothing.view().size() == 0);
}

TEST_CASE("any_view casts back only to what it is") {
  const device& dev = devices().front().dev;
  struct point {
    float x, y;
  };
  ints values = model::iota(6);
  const any_view v = jagged::flip(jagged::view(values.data(), 2, 3), 1);
  REQUIRE(ints{v.rank(), v.extent(1), v.stride(1), v.size(), v.bytes()} == ints{2, 3, -1, 6, 48});
  REQUIRE(v.as<const long long, 2>()(1, 0) == 5);
  require_error(dev, "is int64 of rank 2 on the host, not float64 of rank 2", [&] { v.as<double, 2>(); });
  require_error(dev, "not uint64", [&] { v.as<std::uint64_t, 2>(); });
  require_error(dev, "point of rank 2", [&] { v.as<point, 2>(); });
  require_error(dev, "rank 1", [&] { v.as<i64>(); });
  require_error(dev, "on a device", [&] { v.as<i64, 2, jagged::memory::device>(); });
  require_error(dev, "axis is 2", [&] { v.extent(2); });
  const auto type = jagged::dtype_of<i64>();
  const any_view fixed(static_cast<const void*>(values.data()), type, {3, 2});
  REQUIRE(fixed.as<const i64, 2>()(2, 0) == 4);
  require_error(dev, "is const int64", [&] { fixed.as<i64, 2>(); });
  require_error(dev, "aligned", [&] { any_view(reinterpret_cast<char*>(values.data()) + 1, type, {1}).as<i64>(); });
  require_error(dev, "shape[1] is -2", [&] { (void)any_view(values.data(), type, {3, -2}); });
  require_error(dev, "rank is 9", [&] { (void)any_view(values.data(), type, filled<i64>(9, 1)); });
  require_error(dev, "strides has size 1", [&] { (void)any_view(values.data(), type, {3, 2}, {1}); });
  require_error(dev, "strides[0]", [&] { (void)any_view(values.data(), type, {3}, {INT64_MIN}); });
}

TEST_CASE("any_view keeps the type and constness of a pointer") {
  const device& dev = devices().front().dev;
  float x = 0;
  REQUIRE(jagged::any_view(&x, jagged::dtype_of<float>(), {1}).mutable_data() == &x);
  require_error(dev, "is read-only",
                [&] { jagged::any_view(&std::as_const(x), jagged::dtype_of<float>(), {1}).mutable_data(); });
  require_error(dev, "is not that of the pointer",
                [&] { (void)jagged::any_view(&x, jagged::dtype_of<double>(), {1}); });
}

TEST_CASE("take_tensors closes groups at the limit, and reorder_tensors_like undoes the grouping") {
  const device& dev = devices().front().dev;
  std::vector<std::int16_t> halves(64);
  std::vector<float> floats(64);
  const any_view a = jagged::view(halves.data(), 64), b = jagged::view(floats.data(), 64);
  const auto members = [](const std::vector<jagged::tensor_group>& groups) {
    nested out;
    for (const auto& group : groups) out.push_back(group.indices);
    return out;
  };
  REQUIRE(members(jagged::take_tensors(std::vector{a, b, a}, 256)) == nested{{0, 2}, {1}});
  REQUIRE(members(jagged::take_tensors(std::vector{a, b, a}, 256, true)) == nested{{0}, {1}, {2}});
  REQUIRE(members(jagged::take_tensors(std::vector{a, a, a, b, a, b}, 300)) == nested{{0, 1, 2}, {3, 5}, {4}});
  REQUIRE(members(jagged::take_tensors(std::vector{a, b, a, a, a, b}, 500, true)) == nested{{0, 2}, {1}, {3, 4}, {5}});
  REQUIRE(members(jagged::take_tensors(std::vector{a, a}, 0)) == nested{{0}, {1}});
  REQUIRE(jagged::take_tensors(std::vector<any_view>{}, 1).empty());

  using tensor = std::variant<any_view, jagged::coo_view>;
  const jagged::coo_view sparse{jagged::view(halves.data(), 1, 64), b, {100}};
  const auto on_device = [&](int number) { return any_view(jagged::device_view(floats.data(), 2), number); };
  const std::vector<tensor> mixed{b, sparse, on_device(0), on_device(1), jagged::view(floats.data(), 3), sparse};
  const auto groups = jagged::take_tensors(mixed, 1 << 20);
  REQUIRE(members(groups) == nested{{0, 4}, {1, 5}, {2}, {3}});
  REQUIRE(ints{groups[0].bytes, groups[1].bytes} == ints{268, 768});
  std::vector<tensor> grouped;
  for (const i64 i : model::flattened(members(groups))) grouped.push_back(nth(mixed, i));
  const auto back = jagged::reorder_tensors_like(grouped, mixed);
  for (i64 i = 0; i < len(mixed); ++i) REQUIRE(jagged::type_id(nth(back, i)) == jagged::type_id(nth(mixed, i)));
  REQUIRE(std::get<any_view>(back[4]).size() == 3);
  require_error(dev, "order[1] is int16 on the host, but tensors has only 1", [&] {
    (void)jagged::reorder_tensors_like(std::vector{a, b}, std::vector{a, a});
  });
  require_error(dev, "size_limit is -1", [&] { (void)jagged::take_tensors(mixed, -1); });
}
