#include <experimental/mdspan>
#include <jagged/interop/mdspan.hpp>

#include "../support/harness.hpp"

namespace md = std::experimental;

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
  REQUIRE(jagged::to_mdspan<right>(v)(1, 2) == 5);
  REQUIRE(jagged::to_mdspan<left>(jagged::transpose(v, {1, 0}))(2, 0) == 2);
  const auto columns = jagged::to_mdspan<strided>(jagged::slice(v, 1, 0, 3, 2));
  REQUIRE(fetch(dev, jagged::from_mdspan(columns)) == ints{0, 2, 3, 5});

  require_error(dev, "layout_stride", [&] { jagged::to_mdspan<left>(v); });
  require_error(dev, "axis 0 has extent 3, but 2", [&] { jagged::to_mdspan<right>(jagged::reshape(v, {3, 2})); });
  require_error(dev, "strides[1] is -1", [&] { jagged::to_mdspan<strided>(jagged::flip(v, 1)); });
  require_error(dev, "integer type's limit",
                [&] { jagged::to_mdspan<strided>(jagged::view(values.data(), 1 << 20, 1 << 20)); });
}
