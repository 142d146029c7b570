// Layouts, batches, token maps and copies.
#include <jagged/jagged.hpp>

#include "checks.hpp"

// In here, a name that the library gains later cannot clash with one of ours.
namespace program {

using namespace jagged;

static const cpu dev;
static const ints lengths{3, 1, 2};
static const floats x{1, 2, 3, 4, 5, 6};

static void building() {
  static_assert(std::is_same_v<catted<>, catted<memory::host>> && catted<>::space == memory::host);
  auto cat = typed<catted<>>(catted_from_lengths(dev, lengths));
  HOLDS(cat.count() == 3 && cat.total() == 6 && cat.max_length() == 3 && cat.rows() == 6 && cat.slots() == 6);
  HOLDS(typed<index_t>(cat.length(2)) == 2 && catted<>().count() == 0);
  EQUAL(typed<tensor_view<const index_t>>(cat.offsets()), {0, 3, 4, 6});
  REFUSED(cat.length(3));
  REFUSED(catted_from_lengths(dev, ints{-1}));
  REFUSED(catted_from_lengths(dev, ints{INT32_MAX, 1}));
  REFUSED(catted_from_offsets(dev, ints{0, 3, 2}));
  HOLDS(typed<catted<>>(catted_from_offsets(dev, ints{2, 4, 6})).rows() == 6);
  catted_from_offsets(dev, ints{1, 2}, cat);
  EQUAL(cat.offsets(), {1, 2});
  catted_from_lengths(dev, lengths, cat);

  auto pack = typed<packed<>>(packed_from_lengths(dev, cat));
  EQUAL(pack.batch_sizes(), {3, 2, 1});
  EQUAL(pack.sorted_indices(), {0, 2, 1});
  EQUAL(pack.unsorted_indices(), {0, 2, 1});
  packed_from_lengths(dev, ints{1, 1, 2}, pack);
  EQUAL(pack.sorted_indices(), {2, 0, 1});
  EQUAL(lengths_of(dev, typed<packed<>>(packed_from_batch_sizes(dev, ints{2, 1}))), {2, 1});
  EQUAL(lengths_of(dev, packed_from_batch_sizes(dev, ints{2, 1}, ints{2, 0, 1})), {1, 0, 2});
  packed_from_batch_sizes(dev, ints{2, 2}, pack);
  EQUAL(lengths_of(dev, pack), {2, 2});
  packed_from_batch_sizes(dev, ints{2, 1}, ints{1, 0}, pack);
  EQUAL(lengths_of(dev, pack), {1, 2});
  REFUSED(packed_from_batch_sizes(dev, ints{1, 2}));

  auto pad = typed<padded<>>(padded_from_lengths(dev, lengths, 4));
  HOLDS(pad.width() == 4 && pad.alignment() == align::front && pad.slots() == 12 && pad.rows() == 12 && pad.total() == 6);
  HOLDS(padded_from_lengths(dev, lengths, 2, align::back, truncation::front).total() == 5);
  REFUSED(padded_from_lengths(dev, lengths, 2));
  REFUSED(padded_from_lengths(dev, lengths, 2, pad), 0);
  padded_from_lengths(dev, lengths, 3, pad);
  HOLDS(pad.width() == 3 && pad.alignment() == align::front);
  padded_from_lengths(dev, lengths, 1, pad, align::back, truncation::back);
  HOLDS(pad.total() == 3 && pad.alignment() == align::back);
  const int cells[] = {1, 0, 1, 1};
  EQUAL(lengths_of(dev, typed<padded<>>(padded_from_mask(dev, view(cells, 2, 2)))), {1, 2});
  EQUAL(lengths_of(dev, padded_from_mask(dev, view(cells, 2, 2), align::back, 1)), {1, 0});
  padded_from_mask(dev, view(cells, 2, 2), pad);
  HOLDS(pad.total() == 3);
  padded_from_mask(dev, view(cells, 2, 2), pad, align::back, 1);
  HOLDS(pad.total() == 1);

  auto gaps = typed<spans<>>(spans_from_starts(dev, ints{4, 0}, ints{2, 1}));
  EQUAL(gaps.starts(), {4, 0});
  spans_from_starts(dev, ints{1}, ints{2}, gaps);
  HOLDS(gaps.rows() == 3 && gaps.slots() == 2);

  HOLDS(catted_from_lengths(dev, with_total(lengths, 6)).max_length() == 6);
  HOLDS(catted_from_lengths(dev, with_total(lengths, 6, 4)).max_length() == 4);
  HOLDS(catted_from_lengths(dev, with_capacity(lengths, 9)).total() == 9);
  HOLDS(catted_from_lengths(dev, with_capacity(lengths, 9, 5)).max_length() == 5);
  HOLDS(catted_from_lengths(dev, read_back(lengths)).total() == 6);
  REFUSED(catted_from_lengths(dev, with_total(lengths, 7)));
  REFUSED(catted_from_lengths(dev, with_capacity(lengths, 5)));
  EQUAL(lengths_of(dev, catted_from_lengths(dev, lengths_after(cat, slice(1)))), {2, 0, 1});
}

static void batches() {
  using rows = batch<catted<>, const float, 1>;
  static_assert(rows::rank == 1 && rows::space == memory::host && std::is_same_v<rows::layout_type, catted<>>);
  static_assert(std::is_same_v<rows::element_type, const float> && std::is_same_v<rows::fill_type, float>);
  const auto cat = catted_from_lengths(dev, lengths);
  const auto b = typed<rows>(cat.over(x));
  HOLDS(b.size() == 3 && b.layout().total() == 6 && b.fill() == 0 && cat.over(x, 9).fill() == 9 && rows().size() == 0);
  HOLDS(cat.over(x).layout().count() == 3 && typed<tensor_view<const float>>(b.values()).data() == x.data());
  EQUAL(typed<tensor_view<const float>>(b[2]), {5, 6});
  floats firsts;
  for (const auto sequence : b) firsts.push_back(sequence[0]);
  EQUAL(firsts, {1, 4, 5});
  REFUSED(cat.over(view(x.data(), 5)));
  const auto steps = packed_from_lengths(dev, lengths).over(x).steps();
  HOLDS(steps.size() == 3 && steps.end() - steps.begin() == 3);
  EQUAL(steps[1], {4, 5});
  EQUAL(typed<batch<padded<>, const float, 1>>(padded_from_lengths(dev, ints{1, 2}, 3, align::back).over(view(x.data(), 2, 3)))[1], {5, 6});

  std::vector<floats> separate{{1, 2}, {3}};
  auto listed = typed<batch<list<>, float, 1>>(list_from_views(dev, separate));
  HOLDS(listed.fill() == 0 && list_from_views(dev, separate, 4).fill() == 4 && listed.layout().total() == 3);
  separate.pop_back();
  list_from_views(dev, separate, listed);
  HOLDS(listed.size() == 1);
  list_from_views(dev, separate, listed, 8);
  HOLDS(listed.fill() == 8);
  EQUAL(listed[0], {1, 2});
}

struct every_other {
  JAGGED_HOST_DEVICE index_t length(index_t n) const { return n; }
  JAGGED_HOST_DEVICE index_t source(index_t t, index_t) const { return t % 2 == 0 ? t : none; }
};

static void copies() {
  const auto cat = catted_from_lengths(dev, lengths);
  const auto pack = packed_from_lengths(dev, lengths);
  const auto two = catted_from_lengths(dev, ints{2, 2, 2});
  const auto b = cat.over(x);
  HOLDS(identity::length(3) == 3 && identity::source(1, 3) == 1 && reverse::length(3) == 3 && reverse::source(0, 3) == 2);
  HOLDS(roll{1}.shift == 1 && roll::length(3) == 3 && roll{1}.source(0, 3) == 2);
  HOLDS(slice(1, -1).length(5) == 3 && slice(-2).source(0, 5) == 3 && compose(reverse{}).source(0, 2) == 1);
  EQUAL(WRITES_FLOATS(6, copy(dev, b, pack.over(out))), {1, 5, 4, 2, 6, 3});
  EQUAL(WRITES_FLOATS(6, copy(dev, b, cat.over(out), roll{1})), {3, 1, 2, 4, 6, 5});
  EQUAL(WRITES_FLOATS(6, copy(dev, b, cat.over(out, 9), every_other{})), {1, 9, 3, 4, 5, 9});
  EQUAL(WRITES_FLOATS(6, copy(dev, b, two.over(out, 9), truncation::back)), {1, 2, 4, 9, 5, 6});
  EQUAL(WRITES_FLOATS(6, copy(dev, b, two.over(out), identity{}, truncation::front)), {2, 3, 0, 4, 5, 6});
  EQUAL(WRITES_FLOATS(6, copy(dev, b, two.over(out), compose(slice(1), reverse{}), truncation::back)), {3, 2, 0, 0, 6, 0});
  EQUAL(WRITES_FLOATS(9, copy(dev, b, padded_from_lengths(dev, cat, 3, align::back).over(view(out.data(), 3, 3), 9))), {1, 2, 3, 9, 9, 4, 9, 5, 6});
  EQUAL(WRITES_FLOATS(8, copy(dev, b, spans_from_starts(dev, ints{5, 0, 2}, cat).over(out))), {4, 77, 5, 6, 77, 1, 2, 3});
  floats y(6);
  REFUSED(copy(dev, b, two.over(y)), 0);
  REFUSED(copy(dev, cat.over(y), pack.over(y)), 0);
  REFUSED(copy(dev, b, spans_from_starts(dev, ints{0, 0, 0}, cat).over(y)), 0);

  EQUAL(typed<buffer<float>>(gather(dev, x, ints{5, none})), {6, 0});
  EQUAL(gather(dev, x, ints{5, none}, 9.0F), {6, 9});
  EQUAL(WRITES_FLOATS(2, gather(dev, x, ints{5, none}, out)), {6, 0});
  EQUAL(WRITES_FLOATS(2, gather(dev, x, ints{5, none}, out, 9)), {6, 9});
  REFUSED(gather(dev, x, ints{6}));
}

static void torch_style() {
  using sequence = packed_sequence<float, 1, memory::host>;
  static_assert(std::is_same_v<packed_sequence<float>, packed_sequence<float, 2, memory::host>> && sequence::rank == 1);
  static_assert(sequence::space == memory::host && std::is_same_v<sequence::layout_type, packed<>> && std::is_same_v<sequence::value_type, float>);
  const auto time_major = view(x.data(), 3, 2);
  auto p = typed<sequence>(pack_padded_sequence(dev, time_major, ints{3, 1}));
  EQUAL(typed<tensor_view<float>>(p.data()), {1, 2, 3, 5});
  EQUAL(typed<tensor_view<const float>>(std::as_const(p).data()), {1, 2, 3, 5});
  EQUAL(p.batch_sizes(), {2, 1, 1});
  REFUSED(pack_padded_sequence(dev, time_major, ints{1, 3}));
  p = pack_padded_sequence(dev, view(x.data(), 2, 3), ints{1, 2}, true, false);
  EQUAL(p.sorted_indices(), {1, 0});
  EQUAL(p.unsorted_indices(), {1, 0});
  EQUAL(typed<batch<packed<>, float, 1>>(p.batch()).values(), {4, 1, 5});
  HOLDS(std::as_const(p).batch().size() == 2 && p.layout().total() == 3 && sequence().layout().count() == 0);
  const auto whole = typed<packed_sequence<int, 1>>(p.to<int>(dev));
  EQUAL(whole.data(), {4, 1, 5});
  const auto copied = typed<sequence>(to_host(dev, typed<sequence>(to_device(dev, p))));
  EQUAL(copied.data(), {4, 1, 5});
  const sequence made(to_host(dev, floats{7}), packed_from_lengths(dev, ints{1}));
  EQUAL(made.data(), {7});

  packed<> layout;
  EQUAL(WRITES_FLOATS(4, pack_padded_sequence(dev, time_major, ints{3, 1}, out, layout)), {1, 2, 3, 5});
  EQUAL(WRITES_FLOATS(3, pack_padded_sequence(dev, view(x.data(), 2, 3), ints{1, 2}, out, layout, true, false)), {4, 1, 5});
  const std::vector<floats> falling{{1, 2}, {3}}, rising{{3}, {1, 2}};
  EQUAL(WRITES_FLOATS(3, pack_sequence(dev, falling, out, layout)), {1, 3, 2});
  EQUAL(WRITES_FLOATS(3, pack_sequence(dev, rising, out, layout, false)), {1, 3, 2});
  HOLDS(typed<sequence>(pack_sequence(dev, falling)).layout().length(0) == 2 && pack_sequence(dev, rising, false).layout().length(0) == 1);
  REFUSED(pack_sequence(dev, rising));

  const auto cells = typed<padded_sequence<float, 2, memory::host>>(pad_packed_sequence(dev, p));
  EQUAL(cells.data, {1, 4, 0, 5});
  EQUAL(typed<buffer<index_t>>(cells.lengths), {1, 2});
  EQUAL(pad_packed_sequence(dev, p.batch(), true, 9, 3).data, {1, 9, 9, 4, 5, 9});
  REFUSED(pad_packed_sequence(dev, p, true, 0, 1));
  ints sizes(2);
  EQUAL(WRITES_FLOATS(4, pad_packed_sequence(dev, p, view(out.data(), 2, 2), sizes)), {1, 4, 0, 5});
  EQUAL(WRITES_FLOATS(4, pad_packed_sequence(dev, p, view(out.data(), 2, 2), sizes, true, 9)), {1, 9, 4, 5});
  EQUAL(sizes, {1, 2});
  EQUAL(typed<buffer<float, 2>>(pad_sequence(dev, falling)), {1, 3, 2, 0});
  EQUAL(pad_sequence(dev, falling, true, 9, align::back), {1, 2, 9, 3});
  EQUAL(WRITES_FLOATS(4, pad_sequence(dev, falling, view(out.data(), 2, 2))), {1, 3, 2, 0});
  EQUAL(WRITES_FLOATS(4, pad_sequence(dev, falling, view(out.data(), 2, 2), true, 9, align::back)), {1, 2, 9, 3});

  EQUAL(typed<std::vector<buffer<float>>>(unpack_sequence(dev, p))[1], {4, 5});
  EQUAL(typed<std::vector<buffer<float>>>(unpad_sequence(dev, time_major, ints{1, 2}))[1], {2, 4});
  EQUAL(unpad_sequence(dev, view(x.data(), 2, 3), ints{1, 2}, true)[1], {4, 5});
  auto parts = rising;
  unpack_sequence(dev, p, parts);
  EQUAL(parts[1], {4, 5});
  unpad_sequence(dev, time_major, ints{1, 2}, parts);
  EQUAL(parts[1], {2, 4});
  unpad_sequence(dev, view(x.data(), 2, 3), ints{1, 2}, parts, true);
  EQUAL(parts[1], {4, 5});
}

}  // namespace program

int main() {
  program::building();
  program::batches();
  program::copies();
  program::torch_style();
}
