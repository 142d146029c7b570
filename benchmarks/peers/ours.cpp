// Our side of the race against the Python peers, as a library for race.py. Each call starts from the arrays that the
// peers get, so it builds and checks its layouts, and allocates its results.
#include <Eigen/Core>
#include <functional>
#include <jagged/attention.hpp>
#include <map>
#include <memory>

namespace {

using jagged::index_t;

std::map<std::string, jagged::any_view> inputs;
std::unique_ptr<jagged::thread_pool> pool;

/// Takes a call's results. They are copied only when they are to be compared.
struct results {
  bool wanted = false;
  std::string bytes;

  template <class... Array>
  void operator()(const Array&... arrays) {
    if (wanted) (append(jagged::to_host(jagged::cpu{}, arrays)), ...);
    (escape(arrays.data()), ...);
  }
  template <class Buffer>
  void append(const Buffer& values) {
    bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof *values.data());
  }
  static void escape(const void* data) { asm volatile("" : : "r"(data) : "memory"); }
};

using call = std::function<void(results&)>;

template <class T = index_t, int Rank = 1>
auto input(const char* name) {
  return inputs.at(name).as<const T, Rank>();
}

std::map<std::string, call> index_calls(const jagged::cpu& dev) {
  const auto lengths = input("lengths"), batch_sizes = input("batch_sizes"), sorted = input("sorted_indices");
  const auto pack = [=] { return jagged::packed_from_batch_sizes(dev, batch_sizes, sorted); };
  const auto sorted_pack = [=] { return jagged::packed_from_batch_sizes(dev, batch_sizes); };
  const auto keep_plan = [](results& keep, const jagged::tree_plan<>& plan) {
    keep(plan.leaves(), plan.roots());
    for (index_t k = 0; k < plan.level_count(); ++k) keep(plan.level(k).xs, plan.level(k).ys, plan.level(k).zs);
  };
  return {
      {"pack_catted_indices", [=](results& keep) { keep(jagged::pack_catted_indices(dev, lengths).indices); }},
      {"cat_packed_indices", [=](results& keep) { keep(jagged::cat_packed_indices(dev, pack()).indices); }},
      {"reversed_indices", [=](results& keep) { keep(jagged::reversed_indices(dev, sorted_pack())); }},
      {"rolled_indices", [=](results& keep) { keep(jagged::rolled_indices(dev, sorted_pack(), 1)); }},
      {"last_indices", [=](results& keep) { keep(jagged::last_indices(dev, pack())); }},
      {"tree_reduce_catted_indices",
       [=](results& keep) { keep_plan(keep, jagged::tree_reduce_catted_indices(dev, lengths)); }},
      {"tree_reduce_packed_indices",
       [=](results& keep) { keep_plan(keep, jagged::tree_reduce_packed_indices(dev, sorted_pack())); }},
      {"lengths_to_offsets", [=](results& keep) { keep(jagged::lengths_to_offsets(dev, lengths)); }},
      {"row_ids", [=](results& keep) { keep(jagged::row_ids(dev, jagged::catted_from_lengths(dev, lengths))); }},
  };
}

std::map<std::string, call> value_calls(const jagged::cpu& dev) {
  const auto lengths = input("lengths"), offsets = input("offsets"), order = input("order"), ids = input("ids");
  const auto x = input<float, 2>("x"), table = input<float, 2>("table");
  const auto cells = input<float, 3>("padded");
  const auto weights = input<float>("weights");
  const auto cat = [=] { return jagged::catted_from_offsets(dev, offsets); };
  const auto singles = [=] { return cat().over(jagged::select(x, 1, 0)); };
  const auto copied = [=](const auto& source, const auto& layout, auto shape) {
    auto out = jagged::make_buffer<typename std::decay_t<decltype(source)>::fill_type>(dev, shape);
    jagged::copy(dev, source, layout.over(out));
    return out;
  };
  const auto bag_of = [=](const auto& rows) -> call {
    return [=](results& keep) {
      keep(jagged::weighted_gather_reduce(dev, rows, cat().over(ids), weights, jagged::sum{}));
    };
  };
  const auto rolling = [=](auto op) -> call {
    return [=](results& keep) { keep(jagged::rolling_reduce(dev, cat().over(weights), 10, op)); };
  };
  const auto reducing = [=](auto op) -> call {
    return [=](results& keep) { keep(jagged::reduce(dev, cat().over(x), op)); };
  };
  const auto attend = [=](bool biased) -> call {
    jagged::attention_options options;
    if (biased) options.bias = input<float, 4>("bias");
    return [=](results& keep) {
      const auto layout = cat();
      const auto part = [&](index_t k) {
        return layout.over(jagged::select(jagged::reshape(x, {x.extent(0), 3, 4, -1}), 1, k));
      };
      keep(jagged::attention(dev, part(0), part(1), part(2), options));
    };
  };
  return {
      {"catted to padded",
       [=](results& keep) {
         const auto from = cat();
         keep(copied(from.over(x), jagged::padded_from_lengths(dev, from, cells.extent(1)), cells.shape()));
       }},
      {"padded to catted",
       [=](results& keep) {
         const auto to = cat();
         keep(copied(jagged::padded_from_lengths(dev, to, cells.extent(1)).over(cells), to, x.shape()));
       }},
      {"catted to packed",
       [=](results& keep) {
         const auto from = cat();
         keep(copied(from.over(x), jagged::packed_from_lengths(dev, from), x.shape()));
       }},
      {"pack_padded_sequence",
       [=](results& keep) {
         const auto packed = jagged::pack_padded_sequence(dev, cells, lengths, true, false);
         keep(packed.data());
       }},
      {"pad_packed_sequence",
       [=, sizes = input("batch_sizes"), sorted = input("sorted_indices"),
        data = input<float, 2>("packed")](results& keep) {
         keep(jagged::pad_packed_sequence(dev, jagged::packed_from_batch_sizes(dev, sizes, sorted).over(data), true)
                  .data);
       }},
      {"select_sequences",
       [=](results& keep) {
         const auto picked = jagged::select_sequences(dev, cat(), order);
         keep(copied(picked.over(x), jagged::catted_from_lengths(dev, picked), x.shape()));
       }},
      {"permute ids and weights",
       [=](results& keep) {
         const auto picked = jagged::select_sequences(dev, jagged::catted_from_lengths(dev, lengths), order);
         const auto to = jagged::catted_from_lengths(dev, picked);
         keep(jagged::lengths_of(dev, to), copied(picked.over(ids), to, ids.shape()),
              copied(picked.over(weights), to, weights.shape()));
       }},
      {"sum", reducing(jagged::sum{})},
      {"mean", reducing(jagged::mean{})},
      {"max", reducing(jagged::max{})},
      {"argmax", reducing(jagged::argmax{})},
      {"variance", reducing(jagged::variance{})},
      {"running sum", [=](results& keep) { keep(jagged::inclusive_scan(dev, cat().over(weights), jagged::sum{})); }},
      {"sort", [=](results& keep) { keep(jagged::sort(dev, singles())); }},
      {"argsort", [=](results& keep) { keep(jagged::argsort(dev, singles())); }},
      {"top 4",
       [=](results& keep) {
         const auto best = jagged::top_k(dev, singles(), 4, jagged::direction::descending, -INFINITY);
         keep(best.values);
       }},
      {"attention", attend(false)},
      {"long attention", attend(false)},
      {"long attention with a bias", attend(true)},
      {"weighted running mean",
       [=](results& keep) {
         const auto layout = cat();
         const float one = 1;
         const auto totals = jagged::linear_scan(dev, layout.over(weights), 0.75F);
         auto all =
             jagged::linear_scan(dev, layout.over(jagged::expand(jagged::view(&one, 1), 0, layout.total())), 0.75F);
         jagged::combine(dev, layout.over(totals), layout.over(all), all, std::divides<>{});
         keep(all);
       }},
      {"rolling mean", rolling(jagged::mean{})},
      {"rolling max", rolling(jagged::max{})},
      {"rolling variance", rolling(jagged::variance{})},
      {"convolution", [=](results& keep) { keep(jagged::convolve(dev, cat().over(x), input<float, 2>("taps"))); }},
      {"softmax", [=](results& keep) { keep(jagged::softmax(dev, cat().over(x))); }},
      {"embedding bag", bag_of(table)},
      {"8-bit embedding bag", bag_of(jagged::quantized_from_rowwise<8>(input<std::uint8_t, 2>("table8")))},
      {"4-bit embedding bag", bag_of(jagged::quantized_from_rowwise<4>(input<std::uint8_t, 2>("table4")))},
      {"scatter_add", [=](results& keep) { keep(jagged::scatter_add(dev, x, ids, table.extent(0))); }},
  };
}

call half_bag(const jagged::cpu& dev) {
  const auto floats = input<float, 2>("table");
  const auto factors = input<float>("weights");
  const auto table =
      std::make_shared<jagged::buffer<Eigen::half, 2>>(jagged::make_buffer<Eigen::half>(dev, floats.shape()));
  std::transform(floats.data(), floats.data() + floats.size(), table->begin(), [](float x) { return Eigen::half(x); });
  const std::vector<Eigen::half> weights(factors.data(), factors.data() + factors.size());
  return [=, offsets = input("offsets"), ids = input("ids")](results& keep) {
    keep(jagged::weighted_gather_reduce(dev, *table, jagged::catted_from_offsets(dev, offsets).over(ids), weights,
                                        jagged::sum{}));
  };
}

call call_named(const char* name) {
  const jagged::cpu dev{*pool};
  if (std::string(name) == "fp16 embedding bag") return half_bag(dev);
  auto calls = index_calls(dev);
  calls.merge(value_calls(dev));
  return calls.at(name);
}

}  // namespace

extern "C" {

void use_threads(int threads) { pool = std::make_unique<jagged::thread_pool>(threads); }

void set_input(const char* name, const void* data, int bytes, int rank, const index_t* shape) {
  const auto type = bytes == 1   ? jagged::dtype_of<std::uint8_t>()
                    : bytes == 4 ? jagged::dtype_of<float>()
                                 : jagged::dtype_of<index_t>();
  inputs[name] = {data, type, {shape, shape + rank}};
}

/// The call's results, one after another. They last until this is called again.
const char* result_of(const char* name, index_t* size) {
  static results kept;
  kept = {true, {}};
  call_named(name)(kept);
  *size = static_cast<index_t>(kept.bytes.size());
  return kept.bytes.data();
}

double seconds_per_call(const char* name, int repeats) {
  const call timed = call_named(name);
  results dropped;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) timed(dropped);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repeats;
}
}
