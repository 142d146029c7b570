// Selections, token edits, joins, planners, and indexing and lists of tensors.
#include <jagged/jagged.hpp>

#include <tuple>

#include "checks.hpp"

// In here, a name that the library gains later cannot clash with one of ours.
namespace program {

using namespace jagged;

static const cpu dev;
static const ints lengths{3, 1, 2};
static const auto cat = catted_from_lengths(dev, lengths);
static const longs x{10, 11, 12, 20, 30, 31};

template <class Layout>
static auto rows_in(const Layout& layout) {
  return gather_indices(dev, layout, catted_from_lengths(dev, layout));
}

static void selections() {
  spans<> out;
  EQUAL(rows_in(typed<spans<>>(select_sequences(dev, cat, ints{2, none, 0}))), {4, 5, 0, 1, 2});
  EQUAL(rows_in(typed<packed_spans<>>(select_sequences(dev, packed_from_lengths(dev, cat), ints{2}))), {1, 4});
  EQUAL(rows_in(select_sequences(dev, cat, 1, 3)), {3, 4, 5});
  EQUAL(rows_in(typed<spans<>>(slice_sequences(dev, cat, ints{1, 0, -1}, ints{9, 0, 2}))), {1, 2, 5});
  select_sequences(dev, cat, ints{1, 1}, out);
  EQUAL(rows_in(out), {3, 3});
  select_sequences(dev, cat, 2, 3, out);
  EQUAL(rows_in(out), {4, 5});
  slice_sequences(dev, cat, ints{0, 0, 0}, ints{1, 1, 1}, out);
  EQUAL(rows_in(out), {0, 3, 4});
  REFUSED(select_sequences(dev, cat, ints{3}));
  auto cut = typed<windows<spans<>>>(window_sequences(dev, cat, 2, 1));
  EQUAL(rows_in(cut.layout), {0, 1, 1, 2, 3, 4, 5});
  window_sequences(dev, cat, 2, 2, cut);
  const auto& [layout, by_sequence] = cut;
  EQUAL(lengths_of(dev, layout), {2, 1, 1, 2});
  EQUAL(lengths_of(dev, typed<catted<>>(by_sequence)), {2, 1, 1});
}

static void token_edits() {
  using result = conversion<index_t, catted<>>;
  using narrow = conversion<int, catted<>>;
  catted<> layout;
  const ints mask{1, 0, 2, 0, 0, 1};
  EQUAL(typed<result>(filter_indices(dev, cat, mask)).indices, {0, 2, 5});
  EQUAL(lengths_of(dev, typed<narrow>(filter_indices<int>(dev, cat, mask)).layout), {2, 0, 1});
  EQUAL(WRITES(4, filter_indices(dev, cat, mask, out, layout)), {0, 2, 5, -1});
  EQUAL(typed<result>(filter_indices(dev, view(mask.data(), 2, 3))).indices, {0, 2, 5});
  EQUAL(lengths_of(dev, typed<narrow>(filter_indices<int>(dev, view(mask.data(), 2, 3))).layout), {2, 1});
  EQUAL(WRITES(3, filter_indices(dev, view(mask.data(), 2, 3), out, layout)), {0, 2, 5});
  EQUAL(typed<result>(repeat_indices(dev, cat, mask)).indices, {0, 2, 2, 5});
  EQUAL(lengths_of(dev, typed<narrow>(repeat_indices<int>(dev, cat, mask)).layout), {3, 0, 1});
  EQUAL(WRITES(5, repeat_indices(dev, cat, mask, out, layout)), {0, 2, 2, 5, -1});
  EQUAL(typed<result>(group_indices(dev, mask, 3, 2)).indices, {1, 3, 4, -1, 0, 5, 2, -1});
  EQUAL(lengths_of(dev, typed<narrow>(group_indices<int>(dev, mask, 3, 2)).layout), {4, 2, 2});
  EQUAL(WRITES(7, group_indices(dev, mask, 3, 1, out, layout)), {1, 3, 4, 0, 5, 2, -1});
  EQUAL(lengths_of(dev, layout), {3, 2, 1});
  REFUSED(group_indices(dev, ints{none}, 1, 1));
}

static void joins() {
  const auto one = catted_from_lengths(dev, ints{1});
  const longs marks{7, 8, 9};
  catted<> layout;
  const auto joined = typed<catted<>>(join_layouts(dev, std::vector{cat, one}));
  EQUAL(lengths_of(dev, joined), {3, 1, 2, 1});
  join_layouts(dev, std::tuple{one, cat.over(x)}, layout);
  EQUAL(lengths_of(dev, layout), {1, 3, 1, 2});
  const auto all = WRITES(7, join_batches(dev, std::vector{cat.over(x), one.over(marks)}, joined.over(out)));
  EQUAL(all, {10, 11, 12, 20, 30, 31, 7});
  longs last(1);
  EQUAL(WRITES(6, split_batch(dev, joined.over(all), std::tuple{cat.over(out), one.over(last)})), {10, 11, 12, 20, 30, 31});
  EQUAL(last, {7});
  const auto parts = std::tuple{view(marks.data(), 3), cat.over(x)};
  EQUAL(lengths_of(dev, typed<catted<>>(concat_layouts(dev, parts))), {4, 2, 3});
  concat_layouts(dev, parts, layout);
  EQUAL(WRITES(9, concat_sequences(dev, parts, layout.over(out))), {7, 10, 11, 12, 8, 20, 9, 30, 31});
}

static void planners() {
  const auto plan = typed<bin_plan>(pack_bins(lengths, 4));
  HOLDS(plan.count == 2 && plan.capacity == 4);
  EQUAL(typed<buffer<index_t>>(plan.bin_of), {0, 0, 1});
  EQUAL(plan.start_of, {0, 3, 0});
  EQUAL(plan.lengths, {3, 1, 2});
  REFUSED(pack_bins(lengths, 2));
  auto bins = typed<binned<>>(binned_from_plan(dev, plan));
  HOLDS(bins.bins() == 2 && bins.slots() == 8);
  EQUAL(bins.starts(), {0, 3, 4});
  EQUAL(WRITES(8, copy(dev, cat.over(x), bins.over(out))), {10, 11, 12, 20, 30, 31, 0, 0});
  EQUAL(typed<buffer<index_t>>(segment_offsets(dev, bins)), {0, 3, 4, 4, 6, 8});
  EQUAL(typed<buffer<int>>(segment_offsets<int>(dev, bins)), {0, 3, 4, 4, 6, 8});
  const bin_plan own{1, 3, to_host(dev, longs{0}), to_host(dev, longs{0}), to_host(dev, longs{2})};
  binned_from_plan(dev, own, bins);
  EQUAL(WRITES(3, segment_offsets(dev, bins, out)), {0, 2, 3});
  const auto& [count, capacity, bin_of, start_of, sizes] = own;
  HOLDS(count == 1 && capacity == 3 && bin_of[0] == 0 && start_of[0] == 0 && sizes[0] == 2);

  const auto batches = typed<batch_plan>(batch_by_length(cat, 6));
  HOLDS(typed<index_t>(batches.count) == 2 && batches.padding == 1 && batches.padding_saved == 1 && batch_plan().count == 0);
  EQUAL(typed<buffer<index_t>>(batches.order), {0, 2, 1});
  EQUAL(typed<longs>(batches.offsets), {0, 2, 3});
  EQUAL(typed<longs>(batches.widths), {3, 1});
  EQUAL(typed<tensor_view<const index_t>>(batches.sequences(0)), {0, 2});
  HOLDS(batch_by_length(lengths, 6, 1).count == 3);

  const auto shards = typed<shard_plan<>>(shard_by_tokens(lengths, 2));
  EQUAL(typed<longs>(shards.sequence_counts), {1, 2});
  EQUAL(shards.sequence_displacements, {0, 1});
  EQUAL(shards.counts, {3, 3});
  EQUAL(typed<shard_plan<int>>(shard_by_tokens<int>(cat, 2, 4)).displacements, {0, 12});
}

static void along_axes() {
  using grid = buffer<index_t, 2>;
  const auto m = view(x.data(), 2, 3);
  const std::vector pair{m, m};
  EQUAL(typed<grid>(concat(dev, pair)).shape(), {4, 3});
  EQUAL(concat(dev, std::tuple{slice(m, 1, 2, 3), m}, 1), {12, 10, 11, 12, 31, 20, 30, 31});
  EQUAL(WRITES(6, concat(dev, std::vector{m}, view(out.data(), 2, 3))), {10, 11, 12, 20, 30, 31});
  EQUAL(WRITES(8, concat(dev, std::tuple{slice(m, 1, 2, 3), m}, view(out.data(), 2, 4), 1)), {12, 10, 11, 12, 31, 20, 30, 31});
  EQUAL(split(view(x.data(), 6), {4, 2})[1], {30, 31});
  EQUAL(typed<std::vector<tensor_view<const index_t, 2>>>(split(m, ints{1, 2}, 1))[1].shape(), {2, 2});
  longs head(4);
  EQUAL(WRITES(2, split(dev, x, std::tie(head, out))), {30, 31});
  EQUAL(WRITES(2, split(dev, m, std::tuple{view(head.data(), 2, 2), view(out.data(), 2, 1)}, 1)), {12, 31});

  const ints picks{2, none, 2};
  EQUAL(typed<grid>(gather_along(dev, m, picks, 1)), {12, 0, 12, 31, 0, 31});
  EQUAL(gather_along(dev, m, ints{0, 2}, 1, 2), {10, 0, 20, 0});
  EQUAL(WRITES(6, gather_along(dev, m, picks, view(out.data(), 2, 3), 1)), {12, 0, 12, 31, 0, 31});
  EQUAL(WRITES(2, gather_along(dev, x, ints{0, 2}, out, 0, 2)), {10, 0});
  EQUAL(typed<grid>(scatter_along(dev, m, picks, 3, 1)), {0, 0, 22, 0, 0, 51});
  EQUAL(scatter_along(dev, m, ints{0, 1, 1}, 2, 1, 0), {0, 23, 0, 61});
  EQUAL(WRITES(6, scatter_along(dev, m, picks, view(out.data(), 2, 3), 1)), {0, 0, 22, 0, 0, 51});
  EQUAL(WRITES(4, scatter_along(dev, m, ints{0, 1, 1}, view(out.data(), 2, 2), 1, 0)), {0, 23, 0, 61});
  const int places[] = {1, 2, 0, 0};
  const auto tuples = view(places, 2, 2);
  EQUAL(typed<buffer<index_t>>(gather_at<2>(dev, m, tuples)), {31, 10});
  EQUAL(WRITES(2, gather_at(dev, m, tuples, out)), {31, 10});
  REFUSED(gather_at<2>(dev, transpose(m, {1, 0}), tuples));
  EQUAL(typed<grid>(scatter_at(dev, longs{5, 6}, tuples, {2, 3})), {6, 0, 0, 0, 0, 5});
  EQUAL(WRITES(6, scatter_at(dev, longs{5, 6}, tuples, view(out.data(), 2, 3))), {6, 0, 0, 0, 0, 5});
  const ints rows{9, 2, 9, none, 4, 4};
  const auto sparse = typed<sparse_rows<index_t, index_t, 1, memory::host>>(scatter_sparse(dev, x, rows, 10));
  EQUAL(sparse.ids, {2, 4, 9});
  EQUAL(sparse.sums, {11, 61, 22});
  EQUAL(typed<buffer<int>>(scatter_sparse<int>(dev, x, rows, 10, 4).ids), {2, 9});
  EQUAL(WRITES(4, scatter_sparse(dev, x, rows, 10, head, out)), {11, 61, 22, 0});
  EQUAL(WRITES(4, scatter_sparse(dev, x, rows, 10, out, head, 4)), {2, 9, -1, -1});
}

static void tensor_lists() {
  const floats f{1, 2, 3};
  const std::vector<any_view> two{view(f.data(), 3), view(f.data(), 1, 2)};
  HOLDS(flat_size(two) == 5 && flat_size(two, 16) == 6);
  const auto flat = typed<any_buffer>(flatten_dense_tensors(dev, two)), aligned = flatten_dense_tensors(dev, two, 16);
  EQUAL(flat.view().as<const float>(), {1, 2, 3, 1, 2});
  EQUAL(aligned.view().as<const float>(), {1, 2, 3, 0, 1, 2});
  EQUAL(WRITES_FLOATS(5, flatten_dense_tensors(dev, two, out)), {1, 2, 3, 1, 2});
  EQUAL(WRITES_FLOATS(6, flatten_dense_tensors(dev, two, out, 16)), {1, 2, 3, 0, 1, 2});
  HOLDS(typed<std::vector<any_view>>(unflatten_dense_tensors(flat, two))[1].as<const float, 2>()(0, 1) == 2);
  HOLDS(unflatten_dense_tensors(aligned, two, 16)[1].as<const float, 2>()(0, 0) == 1);

  const std::vector<coo_view> coo(2, coo_view{view(x.data(), 1, 3), view(f.data(), 3), {20}});
  const auto both = typed<flat_sparse>(flatten_sparse_tensors(dev, coo)), apart = flatten_sparse_tensors(dev, coo, 16);
  EQUAL(both.indices.view().as<const index_t>(), {10, 11, 12, 10, 11, 12});
  EQUAL(apart.values.view().as<const float>(), {1, 2, 3, 0, 1, 2, 3});
  longs six(6), seven(7);
  EQUAL(WRITES_FLOATS(6, flatten_sparse_tensors(dev, coo, six, out)), {1, 2, 3, 1, 2, 3});
  EQUAL(WRITES_FLOATS(7, flatten_sparse_tensors(dev, coo, seven, out, 16)), {1, 2, 3, 0, 1, 2, 3});
  const auto back = typed<std::vector<coo_view>>(unflatten_sparse_tensors(both.indices, both.values, coo));
  HOLDS(back[1].indices.extent(1) == 3 && back[1].values.size() == 3 && back[1].shape == longs{20});
  EQUAL(unflatten_sparse_tensors(apart.indices, apart.values, coo, 16)[1].values.as<const float>(), {1, 2, 3});

  const tensor_type type = type_id(f);
  HOLDS(type.element == dtype_of<float>() && type.space == memory::host && type.device == 0 && !type.sparse);
  HOLDS(type == type_id(two[0]) && type != type_id(coo[0]) && type < type_id(coo[0]));
  const std::vector<any_view> mixed{view(f.data(), 2), view(x.data(), 2), view(f.data(), 2)};
  const auto groups = typed<std::vector<tensor_group>>(take_tensors(mixed, 16));
  HOLDS(groups.size() == 2 && groups[0].type == type && groups[0].bytes == 16 && take_tensors(mixed, 16, true).size() == 3);
  EQUAL(groups[0].indices, {0, 2});
  const std::vector<any_view> grouped{mixed[0], mixed[2], mixed[1]};
  HOLDS(typed<std::vector<any_view>>(reorder_tensors_like(grouped, mixed))[1].data() == x.data());
  REFUSED(flatten_dense_tensors(dev, mixed));
}

}  // namespace program

int main() {
  program::selections();
  program::token_edits();
  program::joins();
  program::planners();
  program::along_axes();
  program::tensor_lists();
}
