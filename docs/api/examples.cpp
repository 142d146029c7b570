// The reference's examples of the core. Doxygen shows the lines between each pair of marks.
#include <cstdint>
#include <iostream>
#include <optional>
#include <vector>

#include <jagged/jagged.hpp>

#include "prints.hpp"

namespace {

void show_devices() {
  // [devices]
  jagged::thread_pool pool(4);  // with a workspace, so that warm calls allocate nothing
  const jagged::cpu threads(pool);
  prints(jagged::lengths_to_offsets(threads, {2, 0, 1}), "[0, 2, 2, 3]");

  jagged::workspace scratch;  // the same reuse on one thread
  const jagged::cpu serial(scratch);
  prints(jagged::lengths_to_offsets(serial, {2, 0, 1}), "[0, 2, 2, 3]");
  // [devices]
}

void show_views(const jagged::cpu& dev) {
  // [views]
  const std::vector<float> mine{1, 2, 3, 4, 5, 6};
  const auto matrix = jagged::view(mine.data(), 2, 3);
  prints(jagged::transpose(matrix, {1, 0}), "[[1, 4], [2, 5], [3, 6]]");
  prints(jagged::to_host(dev, jagged::select(matrix, 1, 2)), "[3, 6]");  // a buffer with a copy of column 2
  // [views]
}

void show_layouts(const jagged::cpu& dev) {
  // [layouts]
  const std::vector<float> values{1, 2, 3};
  const auto layout = jagged::catted_from_lengths(dev, {2, 0, 1});
  const auto batch = layout.over(values);
  prints(batch, "[[1, 2], [], [3]]");
  const auto padded = jagged::to_padded(dev, batch);
  prints(padded.values(), "[[1, 2], [0, 0], [3, 0]]");
  // [layouts]
}

void show_errors() {
  // [errors]
  const std::vector<int> offsets{0, 4, 3};
  const std::optional<jagged::error> fault = jagged::validate_offsets(offsets);  // catted_from_offsets would throw it
  prints(fault ? fault->position() : jagged::none, "2");
  // [errors]
}

void show_moves(const jagged::cpu& dev) {
  // [moves]
  const std::vector<float> values{1, 2, 3};
  std::vector<float> out(3);
  const auto layout = jagged::catted_from_lengths(dev, {2, 0, 1});
  jagged::copy(dev, layout.over(values), layout.over(out), jagged::reverse{});
  prints(layout.over(out), "[[2, 1], [], [3]]");
  prints(jagged::gather(dev, values, std::vector<jagged::index_t>{2, jagged::none, 0}), "[3, 0, 1]");
  // [moves]
}

void show_reductions(const jagged::cpu& dev) {
  // [reductions]
  const std::vector<float> values{1, 2, 3};
  const auto layout = jagged::catted_from_lengths(dev, {2, 0, 1});
  prints(jagged::reduce(dev, layout.over(values), jagged::sum{}), "[3, 0, 3]");

  const std::vector<float> table{10, 20};
  const std::vector<int> ids{1, 1, 0};
  prints(jagged::gather_reduce(dev, table, layout.over(ids), jagged::sum{}), "[40, 0, 10]");
  // [reductions]
}

void show_codes(const jagged::cpu& dev) {
  // [codes]
  const std::vector<std::uint8_t> codes{10, 20, 200, 0};
  const std::vector<float> scales{0.5F, 2}, biases{-1, 3};
  const auto table = jagged::quantized(jagged::view(codes.data(), 2, 2), scales, biases);
  prints(jagged::gather(dev, table, std::vector<jagged::index_t>{1, 0}), "[[403, 3], [4, 9]]");
  // [codes]
}

void show_tokenwise(const jagged::cpu& dev) {
  // [tokenwise]
  const std::vector<float> values{2, 2, 3};
  const auto layout = jagged::catted_from_lengths(dev, {2, 0, 1});
  prints(layout.over(values), "[[2, 2], [], [3]]");
  prints(jagged::softmax(dev, layout.over(values)), "[0.5, 0.5, 1]");
  prints(jagged::inclusive_scan(dev, layout.over(values), jagged::sum{}), "[2, 4, 3]");
  // [tokenwise]
}

void show_recurrences(const jagged::cpu& dev) {
  // [recurrences]
  const std::vector<float> values{1, 2, 3, 4, 5};
  const auto batch = jagged::catted_from_lengths(dev, {3, 2}).over(values);
  prints(jagged::linear_scan(dev, batch, 0.5F), "[1, 2.5, 4.25, 4, 7]");

  std::vector<float> states{2, 0};
  prints(jagged::linear_scan(dev, batch, 0.5F, jagged::carry(states)), "[2, 3, 4.5, 4, 7]");
  prints(jagged::view(states.data(), 2), "[4.5, 7]");
  // [recurrences]
}

void show_sorts(const jagged::cpu& dev) {
  // [sorts]
  const std::vector<float> scores{3, 9, 5, 7};
  const auto best = jagged::top_k(dev, jagged::catted_from_lengths(dev, {3, 1}).over(scores), 2);
  prints(best.values, "[[9, 5], [7, 0]]");
  prints(best.positions, "[[1, 2], [0, -1]]");
  // [sorts]
}

void show_functors(const jagged::cpu& dev) {
  // [functors]
  const auto layout = jagged::catted_from_lengths(dev, {2, 0, 1});
  auto out = jagged::make_buffer<jagged::index_t>(dev, layout.rows());
  const auto label = [&](jagged::index_t b, jagged::index_t t, jagged::index_t row) { out[row] = 10 * b + t; };
  jagged::for_each_token(dev, layout, label);
  prints(layout.over(out), "[[0, 1], [], [20]]");
  // [functors]
}

void show_trees(const jagged::cpu& dev) {
  // [trees]
  const std::vector<float> values{8, 4, 2, 1, 5};
  const auto plan = jagged::tree_reduce_catted_indices(dev, jagged::catted_from_lengths(dev, {4, 1}));
  auto out = jagged::make_buffer<float>(dev, 2, 1);
  const auto subtract = [](auto x, auto y, auto z) { z[0] = x[0] - y[0]; };
  jagged::tree_reduce(dev, plan, jagged::view(values.data(), 5, 1), out, subtract);
  prints(out, "[[3], [5]]");  // (8 - 4) - (2 - 1), and 5 alone
  // [trees]
}

void show_index_math(const jagged::cpu& dev) {
  // [index_math]
  const auto layout = jagged::catted_from_lengths(dev, {2, 0, 1});
  prints(jagged::row_ids(dev, layout), "[0, 0, 2]");
  prints(jagged::last_indices(dev, layout), "[1, -1, 2]");

  const auto packing = jagged::pack_catted_indices(dev, layout);
  prints(packing.indices, "[0, 2, 1]");
  prints(packing.layout.batch_sizes(), "[2, 1]");
  // [index_math]
}

void show_edits(const jagged::cpu& dev) {
  // [edits]
  const std::vector<float> values{1, 2, 3};
  const auto layout = jagged::catted_from_lengths(dev, {2, 0, 1});
  prints(jagged::select_sequences(dev, layout, std::vector<int>{2, 0}).over(values), "[[3], [1, 2]]");

  const auto kept = jagged::filter_indices(dev, layout, std::vector<int>{0, 1, 1});
  const auto rows = jagged::gather(dev, values, kept.indices);
  prints(kept.layout.over(rows), "[[2], [], [3]]");
  // [edits]
}

void show_nesting(const jagged::cpu& dev) {
  // [nesting]
  const std::vector<float> values{1, 2, 3, 4};
  const auto documents = jagged::catted_from_lengths(dev, {2, 1});
  const auto sentences = jagged::catted_from_lengths(dev, {2, 1, 1});
  const auto layout = jagged::nest(dev, documents, sentences);
  prints(layout.over(values), "[[[1, 2], [3]], [[4]]]");
  prints(jagged::merge_levels(dev, layout).over(values), "[[1, 2, 3], [4]]");
  // [nesting]
}

void show_planners(const jagged::cpu& dev) {
  // [planners]
  const jagged::bin_plan plan = jagged::pack_bins(std::vector<int>{2, 3, 1}, 4);
  prints(plan.bin_of, "[1, 0, 0]");
  prints(jagged::row_ids(dev, jagged::binned_from_plan(dev, plan)), "[1, 1, 1, 2, 0, 0, -1, -1]");
  // [planners]
}

void show_tensors(const jagged::cpu& dev) {
  // [tensors]
  const std::vector<std::vector<float>> tensors{{1, 2}, {3}};
  const jagged::any_buffer flat = jagged::flatten_dense_tensors(dev, tensors);
  prints(flat.view().as<const float, 1>(), "[1, 2, 3]");
  // [tensors]
}

void show_rnn(const jagged::cpu& dev) {
  // [rnn]
  const std::vector<std::vector<float>> sequences{{1, 2}, {3}};
  const auto packed = jagged::pack_sequence(dev, sequences);
  prints(packed.data(), "[1, 3, 2]");
  prints(jagged::pad_packed_sequence(dev, packed, /*batch_first=*/true).data, "[[1, 2], [3, 0]]");
  // [rnn]
}

}  // namespace

int main() try {
  const jagged::cpu dev;
  show_devices();
  show_views(dev);
  show_layouts(dev);
  show_errors();
  show_moves(dev);
  show_reductions(dev);
  show_codes(dev);
  show_tokenwise(dev);
  show_recurrences(dev);
  show_sorts(dev);
  show_functors(dev);
  show_trees(dev);
  show_index_math(dev);
  show_edits(dev);
  show_nesting(dev);
  show_planners(dev);
  show_tensors(dev);
  show_rnn(dev);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
