// Views, buffers, run-time types, errors, validation and device tags.
#include <jagged/jagged.hpp>

#include <sstream>

#include "checks.hpp"

// In here, a name that the library gains later cannot clash with one of ours.
namespace program {

using namespace jagged;

static const cpu dev;

template <class T>
static std::string text(const T& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

static void vocabulary() {
  static_assert(std::is_same_v<index_t, std::int64_t> && std::is_same_v<decltype(none), const std::int32_t> && none == -1);
  static_assert(std::is_same_v<dims<2>, std::array<index_t, 2>>);
  static_assert(JAGGED_VERSION == JAGGED_VERSION_MAJOR * 10000 + JAGGED_VERSION_MINOR * 100 + JAGGED_VERSION_PATCH);
  static_assert(JAGGED_VERSION >= 100 && memory::host != memory::pinned && memory::pinned != memory::device);
  static_assert(std::is_same_v<accumulator<float>::type, float> && std::is_same_v<accumulator<int>::type, int>);
}

static void views() {
  int x[] = {0, 1, 2, 3, 4, 5};
  using matrix = tensor_view<int, 2, memory::host>;
  static_assert(std::is_same_v<tensor_view<int>, tensor_view<int, 1, memory::host>>);
  static_assert(matrix::rank == 2 && matrix::space == memory::host && std::is_same_v<matrix::element_type, int>);
  static_assert(std::is_same_v<tensor_view<const int>::value_type, int>);
  const auto m = typed<matrix>(view(x, 2, 3));
  HOLDS(m.data() == x && m.extent(1) == 3 && m.stride(0) == 3 && typed<index_t>(m.size()) == 6 && !m.empty());
  HOLDS(m.is_contiguous() && m(1, 2) == 5 && matrix().empty());
  EQUAL(typed<dims<2>>(m.shape()), {2, 3});
  EQUAL(typed<dims<2>>(m.strides()), {3, 1});
  const tensor_view<const int, 2> fixed = m;
  HOLDS(fixed(1, 0) == 3 && matrix(x, {3, 2})(1, 0) == 2 && matrix(x, {3, 2}, {1, 3})(1, 1) == 4);
  HOLDS(view(x, {3, 2}, {1, 3})(2, 1) == 5 && view(x, 6)[4] == 4 && view(x, 6).end() - view(x, 6).begin() == 6);
  HOLDS(typed<tensor_view<int, 2, memory::device>>(device_view(x, 2, 3)).stride(0) == 3);
  HOLDS(device_view(x, {3, 2}, {1, 3}).stride(1) == 3);

  EQUAL(slice(view(x, 6), 0, 1, 4), {1, 2, 3});
  EQUAL(slice(view(x, 6), 0, 1, 6, 2), {1, 3, 5});
  EQUAL(typed<tensor_view<int>>(select(m, 1, 1)), {1, 4});
  EQUAL(to_host(dev, transpose(m, {1, 0})), {0, 3, 1, 4, 2, 5});
  EQUAL(to_host(dev, flip(m, 1)), {2, 1, 0, 5, 4, 3});
  EQUAL(unsqueeze(m, 1).shape(), {2, 1, 3});
  EQUAL(squeeze(unsqueeze(m, 2), 2).shape(), {2, 3});
  EQUAL(to_host(dev, expand(view(x, 2, 1), 1, 2)), {0, 0, 1, 1});
  EQUAL(to_host(dev, broadcast_to(view(x, 2), {2, 2})), {0, 1, 0, 1});
  EQUAL(broadcast_to(view(x, 2), dims<2>{3, 2}).strides(), {0, 1});
  EQUAL(reshape(m, {3, -1}).shape(), {3, 2});
  EQUAL(reshape(m, dims<1>{6}), {0, 1, 2, 3, 4, 5});
  REFUSED(reshape(transpose(m, {1, 0}), {6}));
  REFUSED(slice(m, 2, 0, 1));
  REFUSED(view(x, -1));
  HOLDS(text(m) == "[[0, 1, 2],\n [3, 4, 5]]" && text(device_view(x, 2, 3)) == "<device [2, 3]>");
  EQUAL(written<int>(6, [&](ints& out) { copy(dev, transpose(m, {1, 0}), view(out.data(), 3, 2)); }), {0, 3, 1, 4, 2, 5});
}

static void buffers() {
  using grid = buffer<int, 2, memory::host>;
  static_assert(std::is_same_v<buffer<int>, buffer<int, 1, memory::host>> && !std::is_copy_constructible_v<grid>);
  static_assert(grid::rank == 2 && grid::space == memory::host && std::is_same_v<grid::value_type, int>);
  auto a = typed<grid>(make_buffer<int>(dev, 2, 2));
  std::fill(a.begin(), a.end(), 3);
  a(1, 0) = 4;
  const grid b = std::move(a);
  HOLDS(a.empty() && grid().empty() && typed<std::size_t>(b.size()) == 4 && b.extent(0) == 2 && b.data()[2] == 4);
  HOLDS(b(1, 0) == 4 && typed<tensor_view<const int, 2>>(b.view())(1, 0) == 4 && text(b) == "[[3, 3],\n [4, 3]]");
  a = make_buffer<int>(dev, b.shape());
  HOLDS(typed<tensor_view<int, 2>>(a.view()).data() == a.data());
  auto c = typed<buffer<int>>(to_device(dev, ints{1, 2}));
  c[1] = 5;
  HOLDS(std::as_const(c)[1] == 5);
  EQUAL(typed<buffer<int>>(to_host(dev, c)), {1, 5});
}

static void run_time_types() {
  float x[] = {0, 1, 2, 3, 4, 5};
  const dtype type = dtype_of<float>();
  HOLDS(type.name == "float32" && type.size == 4 && type != dtype_of<int>() && dtype_of<long long>() == dtype_of<index_t>());
  const any_view a = view(x, 2, 3);
  HOLDS(a.data() == x && a.mutable_data() == x && a.type() == type && a.space() == memory::host && a.device() == 0);
  HOLDS(a.is_writable() && a.rank() == 2 && a.extent(1) == 3 && a.stride(0) == 3 && a.size() == 6 && a.bytes() == 24);
  HOLDS(a.is_contiguous() && a.as<float, 2>()(1, 1) == 4 && any_view().size() == 0);
  HOLDS(any_view(device_view(x, 6), 2).device() == 2 && any_view(device_view(x, 6)).as<float, 1, memory::device>().size() == 6);
  EQUAL(any_view(x, type, {3}).as<const float>(), {0, 1, 2});
  EQUAL(any_view(x, type, {3}, {2}).as<float>(), {0, 2, 4});
  HOLDS(any_view(x, type, {3}, {}, memory::device, 1).device() == 1);
  REFUSED(a.as<int, 2>());
  REFUSED(any_view(view<const float>(x, 6)).mutable_data());
  any_buffer owner = flatten_dense_tensors(dev, std::vector<any_view>{a});
  const any_buffer moved = std::move(owner);
  HOLDS(owner.view().size() == 0 && !moved.view().is_writable());
  EQUAL(moved.view().as<const float>(), {0, 1, 2, 3, 4, 5});
}

static void errors() {
  static_assert(std::is_base_of_v<std::runtime_error, error>);
  const error plain("why");
  HOLDS(plain.what() == std::string("jagged: why") && *plain.argument() == 0 && plain.position() == none);
  HOLDS(plain.value() == 0 && plain.limit() == 0 && error("why", "x", 1, 2, 3).limit() == 3);
  const auto found = typed<std::optional<error>>(validate_lengths(ints{1, 4}, 9, 3));
  HOLDS(found->argument() == std::string("lengths") && found->position() == 1 && found->value() == 4 && found->limit() == 3);
  HOLDS(!validate_lengths(ints{1, 4}) && validate_lengths(ints{1, 4}, 4) && validate_lengths(ints{-1}));
  HOLDS(!validate_offsets(ints{1, 4}) && validate_offsets(ints{1, 4}, 3) && validate_offsets(ints{}));
  HOLDS(!validate_batch_sizes(ints{2, 1}) && validate_batch_sizes(ints{2, 1}, 2) && validate_batch_sizes(ints{2, 1}, 3, 1));
  HOLDS(!validate_spans(ints{2}, ints{2}, 4) && validate_spans(ints{3}, ints{2}, 4));
  HOLDS(!validate_indices(ints{none, 1}, 2) && validate_indices(ints{2}, 2));
  HOLDS(!validate_keys(ints{1}, 2) && validate_keys(ints{none}, 2));
  HOLDS(!validate_row_ids(ints{0, 1}, 2) && validate_row_ids(ints{1, 0}, 2));
  HOLDS(!validate_permutation(ints{1, 0}) && validate_permutation(ints{1, 1}));
  const int cells[] = {0, 1};
  HOLDS(validate_mask(view(cells, 1, 2)) && !validate_mask(view(cells, 1, 2), align::back));
  HOLDS(!validate_mask(view(cells, 1, 2), align::front, 1));
}

struct in_reverse : executor {
  int concurrency() const override { return 2; }
  void run(index_t count, task_ref work) override {
    for (tasks += count; count > 0;) work(--count);
  }
  index_t tasks = 0;
};

struct counting : allocator {
  void* allocate(std::size_t bytes) override { return ++calls, ::operator new(bytes, std::align_val_t{64}); }
  void deallocate(void* data, std::size_t) noexcept override { ::operator delete(data, std::align_val_t{64}); }
  int calls = 0;
};

static void tags() {
  static_assert(cpu::space == memory::host && std::is_base_of_v<executor, thread_pool> && std::is_base_of_v<allocator, workspace>);
  thread_pool pool(2), all;
  workspace kept;
  in_reverse threads;
  counting memory;
  HOLDS(pool.concurrency() == 2 && all.concurrency() >= 1);
  EQUAL(WRITES(3, pool.run(3, [&](index_t i) { out[std::size_t(i)] = i; })), {0, 1, 2});
  kept.deallocate(kept.allocate(100), 100);
  REFUSED(thread_pool(0));
  for (const cpu& each : {cpu{}, cpu{pool}, cpu{kept}, cpu{threads}, cpu{memory}, cpu{threads, memory}}) {
    HOLDS(reversed_indices(each, catted_from_lengths(each, ints{1'000'000}))[0] == 999'999);
    HOLDS(invert_permutation(each, reversed_indices(each, catted_from_lengths(each, ints{100'000})))[0] == 99'999);
    each.wait();
  }
  HOLDS(threads.tasks > 0 && memory.calls > 0);
}

}  // namespace program

int main() {
  program::vocabulary();
  program::views();
  program::buffers();
  program::run_time_types();
  program::errors();
  program::tags();
}
