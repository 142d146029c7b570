// What version 0.2 adds to the Arrow adapter: nested lists, null values, and exports that own their values.
#include <jagged/interop/arrow.hpp>

#include <arrow/c/abi.h>

#include "../checks.hpp"

namespace program {
using namespace jagged;

const cpu dev;

struct exported {
  exported() = default;
  exported(const exported&) = delete;
  exported& operator=(const exported&) = delete;
  ~exported() {
    array.release(&array);
    schema.release(&schema);
  }

  ArrowSchema schema{};
  ArrowArray array{};
};

static void set_nulls(ArrowArray& array, const std::uint8_t& valid_bits) {
  array.buffers[0] = &valid_bits;
  array.null_count = 1;
}

static void levels() {
  const floats x{1, 2, 3};
  const auto tree = nest(dev, catted_from_lengths(dev, {2, 0}), catted_from_lengths(dev, {2, 1}));
  exported lists;
  to_arrow(tree.over(x), lists.schema, lists.array);
  using read = nested_batch<nested<2>, const float, 1>;
  const read back = typed<read>(nested_from_arrow<float>(dev, lists.schema, lists.array));
  EQUAL(back.values(), {1, 2, 3});
  EQUAL(back.leaves()[1], {3});

  const std::uint8_t first_only = 0b01, not_second = 0b101;
  set_nulls(lists.array, first_only);
  REFUSED(nested_from_arrow<float>(dev, lists.schema, lists.array));
  HOLDS(nested_from_arrow<float, 2, 1>(dev, lists.schema, lists.array, null_lists::as_empty).size() == 2);
  set_nulls(*lists.array.children[0]->children[0], not_second);
  REFUSED(nested_from_arrow<float>(dev, lists.schema, lists.array, null_lists::as_empty));
  buffer<bool> valid;
  HOLDS(nested_from_arrow<float>(dev, lists.schema, lists.array, null_lists::as_empty, &valid).size() == 2);
  EQUAL(valid, {1, 0, 1});
}

static void null_values() {
  exported lists;
  to_arrow(catted_from_lengths(dev, {2, 1}), floats{1, 2, 3}, lists.schema, lists.array);
  const std::uint8_t not_second = 0b101;
  set_nulls(*lists.array.children[0], not_second);
  REFUSED(catted_from_arrow<float>(dev, lists.schema, lists.array));
  REFUSED(spans_from_arrow<float>(dev, lists.schema, lists.array));
  buffer<bool> of_catted, of_spans;
  EQUAL(catted_from_arrow<float>(dev, lists.schema, lists.array, null_lists::refuse, &of_catted)[1], {3});
  EQUAL(spans_from_arrow<float>(dev, lists.schema, lists.array, null_lists::refuse, &of_spans)[1], {3});
  EQUAL(of_catted, {1, 0, 1});
  EQUAL(of_spans, {1, 0, 1});
}

static void owned_values() {
  exported lists;
  to_arrow(to_catted(dev, std::vector<floats>{{1, 2}, {3}}), lists.schema, lists.array);
  EQUAL(catted_from_arrow<float>(dev, lists.schema, lists.array)[0], {1, 2});
}

}  // namespace program

int main() {
  program::levels();
  program::null_values();
  program::owned_values();
}
