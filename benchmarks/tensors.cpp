// Flattening and concatenation against a memcpy of as many bytes, on all threads, and indexing of the last axis
// against its loop, on one.
#include "race.hpp"

namespace bench {
namespace {

/// Tensors of these sizes, which lie apart from each other.
void race_flatten(race& r, const ints& sizes) {
  std::vector<jagged::any_view> tensors;
  i64 total = 0;
  for (const i64 n : sizes) {
    tensors.emplace_back(jagged::view(input_array() + total + 16 * static_cast<i64>(tensors.size()), n));
    total += n;
  }
  r.run([&] { jagged::flatten_dense_tensors(all_threads(), tensors, jagged::view(output_array(), total)); },
        {{"memcpy", [&] { memcpy_on_all_threads(total); }}}, false);
}

void race_concat(race& r, i64 rows, i64 columns, int axis) {
  const auto parts = jagged::split(jagged::view(input_array(), 4 * rows, columns), {rows, rows, rows, rows});
  const auto out = jagged::view(output_array(), axis == 0 ? 4 * rows : rows, axis == 0 ? columns : 4 * columns);
  r.run([&] { jagged::concat(all_threads(), parts, out, axis); },
        {{"memcpy", [&] { memcpy_on_all_threads(out.size()); }}}, false);
}

/// `columns` random indices into the last axis of 2 MB.
template <bool Scatters>
void race_last_axis(race& r, i64 columns) {
  const i64 rows = (i64{1} << 19) / columns;
  std::mt19937_64 random(1);
  ints indices(static_cast<std::size_t>(columns));
  for (i64& index : indices) index = static_cast<i64>(random() % indices.size());
  const auto from = jagged::view(input_array(), rows, columns), to = jagged::view(output_array(), rows, columns);
  const call ours = [&] {
    Scatters ? jagged::scatter_along(one_thread(), from, indices, to, 1)
             : jagged::gather_along(one_thread(), from, indices, to, 1);
  };
  const call loop = [=, x = from.data(), out = to.data(), index = indices.data()] {
    if (Scatters) std::fill_n(out, rows * columns, 0.0F);
    for (i64 first = 0; first < rows * columns; first += columns) {
      for (i64 t = 0; t < columns; ++t)
        Scatters ? out[first + index[t]] += x[first + t] : out[first + t] = x[first + index[t]];
    }
  };
  r.agree_closely(ours, loop, to.data(), to.size());
  r.run(ours, {{"loop", loop}}, false);
}

}  // namespace

void add_tensor_races() {
  add_once("flatten 200 tensors, median 40 KB", [](race& r) { race_flatten(r, log_normal(200, 10'000, 2, 4 << 20)); });
  add_once("flatten 2,000 tensors, median 4 KB", [](race& r) { race_flatten(r, log_normal(2000, 1000, 1, 1 << 20)); });
  for (const i64 columns : {8, 64, 1024, 32768}) {
    const std::string last = " a last axis of " + std::to_string(columns);
    add_once("gather_along" + last, [=](race& r) { race_last_axis<false>(r, columns); });
    add_once("scatter_along" + last, [=](race& r) { race_last_axis<true>(r, columns); });
  }
  for (const int axis : {0, 1}) {
    const std::string along = " along axis " + std::to_string(axis);
    add_once("concat 4 x [1024, 256]" + along, [=](race& r) { race_concat(r, 1024, 256, axis); });
    add_once("concat 4 x [65536, 256]" + along, [=](race& r) { race_concat(r, 65536, 256, axis); });
  }
}

}  // namespace bench
