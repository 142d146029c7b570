#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/json/from_string.h>

#include <jagged/interop/arrow.hpp>
#include <sstream>

#include "../support/harness.hpp"

namespace {

using array_pointer = std::shared_ptr<arrow::Array>;
constexpr auto as_empty = jagged::null_lists::as_empty;

array_pointer parsed(const std::shared_ptr<arrow::DataType>& type, const std::string& json) {
  return arrow::json::ArrayFromJSONString(type, json).ValueOrDie();
}

struct c_array {
  ArrowSchema schema{};
  ArrowArray array{};

  explicit c_array(const array_pointer& given) { REQUIRE(arrow::ExportArray(*given, &array, &schema).ok()); }
  c_array(const c_array&) = delete;
  ~c_array() {
    schema.release(&schema);
    if (array.release != nullptr) array.release(&array);
  }

  template <class T = i64, int Rank = 1, class... Nulls>
  nested catted(Nulls... nulls) const {
    return contents(jagged::catted_from_arrow<T, Rank>(device{}, schema, array, nulls...));
  }
  template <class T = i64, int Rank = 1, class... Nulls>
  nested spans(Nulls... nulls) const {
    return contents(jagged::spans_from_arrow<T, Rank>(device{}, schema, array, nulls...));
  }
  template <class Batch>
  static nested contents(const Batch& batch) {
    nested out;
    for (const auto sequence : batch) out.push_back(fetch(device{}, sequence));
    return out;
  }
};

/// `depth` levels of lists over pairs of numbers, each level sliced. Null lists cover children as other lists do.
array_pointer random_lists(dice& roll, int depth, i64 length, bool null_values) {
  const i64 skipped = roll(3);
  if (depth == 0) {
    std::string json;
    for (i64 i = 0; i < skipped + length; ++i) {
      const std::string pair = "[" + std::to_string(i) + ", " + std::to_string(-i) + "]";
      json += (i > 0 ? ", " : "") + (null_values && roll(5) == 0 ? "null" : pair);
    }
    return parsed(arrow::fixed_size_list(arrow::int64(), 2), "[" + json + "]")->Slice(skipped);
  }
  std::vector<std::int32_t> offsets{static_cast<std::int32_t>(roll(2))};
  std::vector<std::uint8_t> bits(static_cast<std::size_t>(skipped + length) / 8 + 1);
  const bool has_nulls = roll(3) > 0;
  for (i64 b = 0; b < skipped + length; ++b) {
    offsets.push_back(offsets.back() + static_cast<std::int32_t>(roll(4)));
    if (!has_nulls || roll(4) > 0) nth(bits, b / 8) |= static_cast<std::uint8_t>(1 << b % 8);
  }
  const array_pointer child = random_lists(roll, depth - 1, offsets.back() + roll(2), null_values);
  return arrow::ListArray(arrow::list(child->type()), skipped + length, arrow::Buffer::FromVector(offsets), child,
                          arrow::Buffer::FromVector(bits))
      .Slice(skipped);
}

/// What Arrow's own accessors reach, with null lists as empty ones.
struct walked_lists {
  nested lengths = nested(3);
  ints valid, values;

  void walk(const arrow::Array& array, i64 i, int level) {
    if (level == 3) {
      valid.push_back(array.IsValid(i));
      const auto pair = static_cast<const arrow::FixedSizeListArray&>(array).value_slice(i);
      for (i64 c = 0; array.IsValid(i) && c < 2; ++c)
        values.push_back(static_cast<const arrow::Int64Array&>(*pair).Value(c));
      return;
    }
    const auto items = static_cast<const arrow::ListArray&>(array).value_slice(i);
    const i64 length = array.IsValid(i) ? items->length() : 0;
    nth(lengths, level).push_back(length);
    for (i64 t = 0; t < length; ++t) walk(*items, t, level + 1);
  }
};

}  // namespace

TEST_CASE("every kind of list is read, sliced or not, and nulls are refused by name") {
  const device dev;
  const auto& item = arrow::int64();
  for (const auto& type :
       {arrow::list(item), arrow::large_list(item), arrow::list_view(item), arrow::large_list_view(item)}) {
    INFO(type->ToString());
    const auto all = parsed(type, "[[null], [1, 2], [], [3], [], [], [], [], [4], null, [5, 6]]");
    REQUIRE(c_array(all->Slice(1, 3)).spans() == nested{{1, 2}, {}, {3}});
    REQUIRE(c_array(all->Slice(8)).spans(as_empty) == nested{{4}, {}, {5, 6}});
    REQUIRE(c_array(all->Slice(3, 0)).spans().empty());
    require_error(dev, "array[1] is a null list", [&] { c_array(all->Slice(8)).spans(); });
    require_error(dev, "array[0] holds a null value", [&] { c_array(all).spans(as_empty); });
    require_error(dev, "format \"l\", not that of float32", [&] { c_array(all->Slice(1, 1)).spans<float>(); });
    if (arrow::is_list_view(type->id())) {
      require_error(dev, "not a list or large list", [&] { c_array(all).catted(); });
      continue;
    }
    REQUIRE(c_array(all->Slice(1, 3)).catted() == nested{{1, 2}, {}, {3}});
    REQUIRE(c_array(all->Slice(8)).catted(as_empty) == nested{{4}, {}, {5, 6}});
    REQUIRE(c_array(parsed(type, "[]")).catted().empty());
    require_error(dev, "array[1] is a null list", [&] { c_array(all->Slice(8)).catted(); });
  }
}

TEST_CASE("sliced children, fixed-size rows, and null lists that cover values") {
  const device dev;
  const auto rows = parsed(arrow::fixed_size_list(arrow::float32(), 2), "[[0, null], [1, 2], [3, 4], [5, 6], null]");
  const auto offsets = parsed(arrow::int32(), "[0, 1, 3]");
  const c_array pairs(arrow::ListArray::FromArrays(*offsets, *rows->Slice(1)).ValueOrDie());
  REQUIRE(pairs.catted<float, 2>() == nested{{1, 2}, {3, 4, 5, 6}});
  require_error(dev, "format \"+w:2\"", [&] { pairs.catted<float>(); });
  const c_array holed(arrow::ListArray::FromArrays(*offsets, *rows->Slice(2)).ValueOrDie());
  require_error(dev, "array[1] holds a null", [&] { holed.catted<float, 2>(); });

  const auto only_second = arrow::Buffer::FromString("\x02");
  c_array covered(arrow::ListArray::FromArrays(*offsets, *parsed(arrow::int64(), "[null, 8, 9]"),
                                               arrow::default_memory_pool(), only_second)
                      .ValueOrDie());
  REQUIRE(covered.spans(as_empty) == nested{{}, {8, 9}});
  require_error(dev, "use spans_from_arrow", [&] { covered.catted(as_empty); });
  require_error(dev, "use spans_from_arrow with null_lists::as_empty", [&] { covered.catted(); });
  covered.array.children[0]->length = 2;
  require_error(dev, "values has 2 rows, but the layout needs 3", [&] { covered.spans(as_empty); });
  covered.array.release(&covered.array);
  require_error(dev, "released", [&] { covered.spans(); });
}

TEST_CASE("Arrow imports our batches") {
  const device dev;
  const ints values = model::iota(6);
  const auto require_import = [](auto batch, const array_pointer& want) {
    ArrowSchema schema;
    ArrowArray array;
    jagged::to_arrow(std::exchange(batch, {}), schema, array);
    const array_pointer got = arrow::ImportArray(&array, &schema).ValueOrDie();
    REQUIRE(got->ValidateFull().ok());
    REQUIRE(got->Equals(want));
  };
  const auto& item = arrow::int64();
  require_import(jagged::catted_from_offsets(dev, ints{1, 3, 3, 4}).over(values),
                 parsed(arrow::large_list(item), "[[1, 2], [], [3]]"));
  require_import(jagged::catted<>().over(values), parsed(arrow::large_list(item), "[]"));
  require_import(jagged::spans_from_starts(dev, ints{2, 1}, ints{1, 2}).over(jagged::view(values.data(), 3, 2)),
                 parsed(arrow::large_list_view(arrow::fixed_size_list(item, 2)), "[[[4, 5]], [[2, 3], [4, 5]]]"));
}

TEST_CASE("an export owns the values that are moved in, unless it is refused") {
  const device dev;
  ints values = model::iota(3);
  const i64* const data = values.data();
  ArrowSchema schema;
  ArrowArray array;
  const auto too_long = jagged::catted_from_lengths(dev, ints{4});
  require_error(dev, "values has 3 rows", [&] { jagged::to_arrow(too_long, std::move(values), schema, array); });
  jagged::to_arrow(jagged::catted_from_lengths(dev, ints{1, 2}), std::exchange(values, {}), schema, array);
  REQUIRE(array.children[0]->buffers[1] == data);
  const ints would_reuse_the_memory(3, poison);
  REQUIRE(arrow::ImportArray(&array, &schema)
              .ValueOrDie()
              ->Equals(parsed(arrow::large_list(arrow::int64()), "[[0], [1, 2]]")));
}

TEST_CASE("null values become a mask on request") {
  const device dev;
  const c_array lists(parsed(arrow::list(arrow::int64()), "[[9], [], [null, 4], [6, 5]]")->Slice(1));
  jagged::buffer<bool> valid;
  const auto batch = jagged::catted_from_arrow<i64>(dev, lists.schema, lists.array, as_empty, &valid);
  const auto kept = jagged::filter_indices(dev, batch.layout(), valid);
  const auto values = jagged::gather(dev, batch.values(), kept.indices);
  REQUIRE(fetch(dev, jagged::reduce(dev, kept.layout.over(values), jagged::max{}, -7)) == ints{-7, 4, 6});

  const c_array rows(
      parsed(arrow::list(arrow::fixed_size_list(arrow::int64(), 2)), "[[[1, 2], null], [[3, null], [5, 6]]]"));
  REQUIRE(jagged::spans_from_arrow<i64, 2>(dev, rows.schema, rows.array, as_empty, &valid).size() == 2);
  REQUIRE(fetch(dev, valid) == ints{1, 0, 0, 1});
}

TEST_CASE("lists of lists go in and out, also when sliced") {
  const device dev;
  const char* const json = "[[[9]], [[1, 2], []], null, [[3]], [[8, 8]]]";
  const c_array lists(parsed(arrow::list(arrow::large_list(arrow::int64())), json)->Slice(1, 3));
  require_error(dev, "null", [&] { (void)jagged::nested_from_arrow<i64>(dev, lists.schema, lists.array); });
  require_error(dev, "a list or large list",
                [&] { (void)jagged::nested_from_arrow<i64, 3>(dev, lists.schema, lists.array, as_empty); });
  const auto batch = jagged::nested_from_arrow<i64>(dev, lists.schema, lists.array, as_empty);
  std::ostringstream text;
  text << batch;
  REQUIRE(text.str() == "[[[1, 2], []], [], [[3]]]");

  ArrowSchema schema;
  ArrowArray array;
  jagged::to_arrow(jagged::to_catted(dev, batch), schema, array);
  const array_pointer got = arrow::ImportArray(&array, &schema).ValueOrDie();
  REQUIRE(got->ValidateFull().ok());
  REQUIRE(got->Equals(parsed(arrow::large_list(arrow::large_list(arrow::int64())), text.str())));
}

TEST_CASE("a null list that covers values is empty in a nested batch, which then owns its values") {
  const device dev;
  const auto first_and_last = arrow::Buffer::FromString("\x05");
  const auto inner =
      arrow::ListArray::FromArrays(*parsed(arrow::int32(), "[0, 1, 3, 4]"), *parsed(arrow::int64(), "[4, null, 7, 5]"),
                                   arrow::default_memory_pool(), first_and_last);
  c_array lists(arrow::ListArray::FromArrays(*parsed(arrow::int32(), "[0, 2, 3]"), **inner).ValueOrDie());
  require_error(dev, "array[1] is a null list; pass null_lists::as_empty",
                [&] { (void)jagged::nested_from_arrow<i64>(dev, lists.schema, lists.array); });
  const auto batch = jagged::nested_from_arrow<i64>(dev, lists.schema, lists.array, as_empty);
  REQUIRE(jagged::detail::access::memory_of(batch.leaves()) != nullptr);
  std::ostringstream text;
  text << batch;
  REQUIRE(text.str() == "[[[4], []], [[5]]]");

  // The calls for one level name the format, and give no advice that would fail.
  const c_array covering(arrow::ListArray::FromArrays(*parsed(arrow::int32(), "[0, 1, 2, 3]"), **inner,
                                                      arrow::default_memory_pool(), first_and_last)
                             .ValueOrDie());
  require_error(dev, "has the format \"+l\"", [&] { covering.catted(as_empty); });
  require_error(dev, "has the format \"+l\"", [&] { covering.spans(); });

  lists.array.children[0]->children[0]->length = 3;
  require_error(dev, "has 3 rows, but the layout needs 4",
                [&] { (void)jagged::nested_from_arrow<i64>(dev, lists.schema, lists.array, as_empty); });
}

TEST_CASE("null lists that cover children at any level are read as Arrow reads them") {
  for_seeds(700, [](const device& dev, dice& roll) {
    const bool masked = roll(2) == 0;
    const array_pointer given = random_lists(roll, 3, roll(6), masked);
    REQUIRE(given->ValidateFull().ok());
    walked_lists want;
    for (i64 b = 0; b < given->length(); ++b) want.walk(*given, b, 0);

    const c_array lists(given);
    jagged::buffer<bool> valid;
    const auto batch =
        jagged::nested_from_arrow<i64, 3, 2>(dev, lists.schema, lists.array, as_empty, masked ? &valid : nullptr);
    for (int k = 0; k < 3; ++k)
      require_equal(fetch(dev, jagged::lengths_of(dev, batch.layout().level(k))), nth(want.lengths, k));
    const auto& leaves = batch.leaves().layout();
    ints got_valid, got_values;
    for (i64 row = leaves.rows() - leaves.total(); row < leaves.rows(); ++row) {
      got_valid.push_back(!masked || valid[row]);
      for (i64 c = 0; got_valid.back() != 0 && c < 2; ++c) got_values.push_back(batch.values()(row, c));
    }
    require_equal(got_valid, want.valid);
    require_equal(got_values, want.values);
    if (masked) REQUIRE(valid.extent(0) == leaves.rows());
  });
}
