#if defined(JAGGED_TEST_STD_MDSPAN)
#include <mdspan>
namespace md = std;
#else
#include <experimental/mdspan>
namespace md = std::experimental;
#endif

#include <jagged/interop/mdspan.hpp>

#include "../support/harness.hpp"

namespace {

/// Strided, with its first element at offset 2.
struct skip_two {
  template <class Extents>
  struct mapping : md::layout_right::mapping<Extents> {
    using base = md::layout_right::mapping<Extents>;
    using layout_type = skip_two;
    using base::base;

    int operator()(int i) const { return 2 + i; }
    int required_span_size() const { return 2 + base::required_span_size(); }
  };
};

}  // namespace

TEST_CASE("mdspans go both ways, in every strided layout") {
  const device dev;
  ints values = model::iota(6);
  using shape = md::dextents<int, 2>;
  using right = md::mdspan<i64, md::extents<int, 2, md::dynamic_extent>>;
  using left = md::mdspan<const i64, shape, md::layout_left>;
  using strided = md::mdspan<i64, shape, md::layout_stride>;
  const auto v = jagged::from_mdspan(right(values.data(), 3));
  REQUIRE(fetch(dev, v) == values);
  REQUIRE(fetch(dev, jagged::from_mdspan(left(values.data(), 2, 3))) == ints{0, 2, 4, 1, 3, 5});
  REQUIRE(jagged::to_mdspan<right>(v)[std::array{1, 2}] == 5);
  REQUIRE(jagged::to_mdspan<left>(jagged::transpose(v, {1, 0}))[std::array{2, 0}] == 2);
  const auto columns = jagged::to_mdspan<strided>(jagged::slice(v, 1, 0, 3, 2));
  REQUIRE(fetch(dev, jagged::from_mdspan(columns)) == ints{0, 2, 3, 5});

  require_error(dev, "layout_stride", [&] { jagged::to_mdspan<left>(v); });
  require_error(dev, "axis 0 has extent 3, but 2", [&] { jagged::to_mdspan<right>(jagged::reshape(v, {3, 2})); });
  require_error(dev, "strides[1] is -1", [&] { jagged::to_mdspan<strided>(jagged::flip(v, 1)); });
  require_error(dev, "integer type's limit",
                [&] { jagged::to_mdspan<strided>(jagged::view(values.data(), 1 << 20, 1 << 20)); });
}

TEST_CASE("an mdspan may start past its pointer, and must have unique elements") {
  const device dev;
  ints values = model::iota(15);
  REQUIRE(fetch(dev, jagged::from_mdspan(md::mdspan<i64, md::dextents<int, 1>, skip_two>(values.data(), 3))) ==
          ints{2, 3, 4});
  using strided = md::mdspan<i64, md::dextents<int, 3>, md::layout_stride>;
  for (const auto& v : {jagged::view(values.data(), 3, 1, 4), jagged::view(values.data(), 0, 3, 4),
                        jagged::slice(jagged::view(values.data(), 1, 3, 5), 2, 0, 5, 2)}) {
    REQUIRE(fetch(dev, jagged::from_mdspan(jagged::to_mdspan<strided>(v))) == fetch(dev, v));
  }
  require_error(dev, "share memory", [&] {
    jagged::to_mdspan<strided>(jagged::view(values.data(), {1, 5, 3}, {1, 1, 1}));
  });
}
