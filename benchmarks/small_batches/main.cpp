// Eight jobs on batches of a few sequences of single floats, against the loop, on one thread. Every call has other
// lengths, and rebuilds its layouts from them. The "threaded" cells come after the process has started a thread, as
// reference counts are atomic from then on.
#include <thread>

#include "../cells/cells.hpp"
#include "../cells/device.hpp"

namespace {

using cells::i64;
using cells::ints;

constexpr i64 sequences = 200'000;  // in all, which is more than a branch predictor can learn
constexpr int longest = 64;
constexpr i64 k = 4;

/// The inputs, and what either side keeps from call to call.
struct jobs {
  jagged::cpu dev;
  i64 count;
  std::size_t room = static_cast<std::size_t>(2 * count * longest + 1);
  std::vector<float> x_memory = std::vector<float>(room), out_memory = x_memory;
  std::vector<std::uint8_t> mask = std::vector<std::uint8_t>(room);
  ints offset_memory = ints(room), other_memory = offset_memory, index_memory = offset_memory,
       picks = ints(static_cast<std::size_t>(count));
  const float* x = x_memory.data();
  float* out = out_memory.data();
  i64* offsets = offset_memory.data();
  i64* others = other_memory.data();
  i64* indices = index_memory.data();
  jagged::catted<> catted{}, second{}, result{};
  jagged::padded<> padded{};
  jagged::packed<> packed{};
  jagged::spans<> picked{};

  auto input(const int* lengths) {
    jagged::catted_from_lengths(dev, jagged::view(lengths, count), catted);
    return catted.over(jagged::view(x, catted.total()));
  }
  void running(const int* lengths, i64* to) const {
    for (i64 b = 0; b < count; ++b) to[b + 1] = to[b] + lengths[b];
  }

  void pad(const int* lengths) {
    const auto batch = input(lengths);
    jagged::padded_from_lengths(dev, catted, catted.max_length(), padded);
    jagged::copy(dev, batch, padded.over(jagged::view(out, count, padded.width())));
  }
  void pad_loop(const int* lengths) const {
    running(lengths, offsets);
    const i64 width = *std::max_element(lengths, lengths + count);
    for (i64 b = 0; b < count; ++b)
      std::fill(std::copy_n(x + offsets[b], lengths[b], out + b * width), out + (b + 1) * width, 0.0F);
  }

  void pack(const int* lengths) {
    const auto batch = input(lengths);
    jagged::packed_from_lengths(dev, catted, packed);
    jagged::copy(dev, batch, packed.over(jagged::view(out, packed.total())));
  }
  void pack_loop(const int* lengths) const {
    running(lengths, offsets);
    std::iota(indices, indices + count, 0);
    std::sort(indices, indices + count,
              [=](i64 a, i64 b) { return lengths[a] != lengths[b] ? lengths[a] > lengths[b] : a < b; });
    for (i64 t = 0, at = 0; t < lengths[indices[0]]; ++t) {
      for (i64 rank = 0; rank < count && lengths[indices[rank]] > t; ++rank) out[at++] = x[offsets[indices[rank]] + t];
    }
  }

  void sum(const int* lengths) { jagged::reduce(dev, input(lengths), jagged::view(out, count), jagged::sum{}); }
  void sum_loop(const int* lengths) const {
    running(lengths, offsets);
    for (i64 b = 0; b < count; ++b) out[b] = std::accumulate(x + offsets[b], x + offsets[b + 1], 0.0F);
  }

  void select(const int* lengths) {
    const auto batch = input(lengths);
    jagged::select_sequences(dev, catted, picks, picked);
    jagged::catted_from_lengths(dev, picked, result);
    jagged::copy(dev, picked.over(batch.values()), result.over(jagged::view(out, result.total())));
  }
  void select_loop(const int* lengths) const {
    running(lengths, offsets);
    const i64* pick = picks.data();
    for (i64 i = 0; i < count; ++i)
      others[i + 1] = std::copy_n(x + offsets[pick[i]], lengths[pick[i]], out + others[i]) - out;
  }

  void concat(const int* lengths) {
    const auto first = input(lengths);
    jagged::catted_from_lengths(dev, jagged::view(lengths + count, count), second);
    const std::array parts{first, second.over(jagged::view(x, second.total()))};
    jagged::concat_layouts(dev, parts, result);
    jagged::concat_sequences(dev, parts, result.over(jagged::view(out, result.total())));
  }
  void concat_loop(const int* lengths) const {
    running(lengths, offsets);
    running(lengths + count, others);
    for (i64 b = 0; b < count; ++b) {
      indices[b] = offsets[b] + others[b];
      std::copy_n(x + others[b], lengths[count + b], std::copy_n(x + offsets[b], lengths[b], out + indices[b]));
    }
  }

  void append(const int* lengths) {
    const auto parts = std::make_tuple(input(lengths), jagged::view(x, count));
    jagged::concat_layouts(dev, parts, result);
    jagged::concat_sequences(dev, parts, result.over(jagged::view(out, result.total())));
  }
  void append_loop(const int* lengths) const {
    running(lengths, offsets);
    for (i64 b = 0; b < count; ++b) {
      indices[b] = offsets[b] + b;
      *std::copy_n(x + offsets[b], lengths[b], out + indices[b]) = x[b];
    }
  }

  void filter(const int* lengths) {
    const auto batch = input(lengths);
    jagged::filter_indices(dev, catted, jagged::view(mask.data(), catted.total()),
                           jagged::view(indices, catted.total()), result);
    jagged::gather(dev, batch.values(), jagged::view(indices, result.total()), jagged::view(out, result.total()));
  }
  void filter_loop(const int* lengths) const {
    running(lengths, offsets);
    const std::uint8_t* keep = mask.data();
    for (i64 b = 0, kept = 0; b < count; others[++b] = kept) {
      for (i64 i = offsets[b]; i < offsets[b + 1]; ++i) {
        if (keep[i] != 0) out[kept++] = x[i];
      }
    }
  }

  void top_k(const int* lengths) {
    jagged::top_k(dev, input(lengths), jagged::view(out, count, k), jagged::view(indices, count, k));
  }
  void top_k_loop(const int* lengths) const {
    running(lengths, offsets);
    for (i64 b = 0; b < count; ++b) {
      const float* values = x + offsets[b];
      const i64 n = lengths[b];
      i64 order[longest];
      std::iota(order, order + n, 0);
      std::partial_sort(order, order + std::min(k, n), order + n, [=](i64 s, i64 t) { return values[s] > values[t]; });
      for (i64 i = 0; i < k; ++i) {
        indices[b * k + i] = i < n ? order[i] : -1;
        out[b * k + i] = i < n ? values[order[i]] : 0;
      }
    }
  }
};

struct race {
  const char* name;
  void (jobs::*ours)(const int*);
  void (jobs::*loop)(const int*) const;
};

constexpr race races[] = {{"pad", &jobs::pad, &jobs::pad_loop},          {"pack", &jobs::pack, &jobs::pack_loop},
                          {"sum", &jobs::sum, &jobs::sum_loop},          {"select", &jobs::select, &jobs::select_loop},
                          {"concat", &jobs::concat, &jobs::concat_loop}, {"filter", &jobs::filter, &jobs::filter_loop},
                          {"top_k", &jobs::top_k, &jobs::top_k_loop},    {"append", &jobs::append, &jobs::append_loop}};

}  // namespace

int main(int argc, char** argv) try {
  const cells::options options(argc, argv);
  cells::report results({"job", "sequences"});
  std::mt19937_64 random(options["seed"].empty() ? 0 : std::stoull(options["seed"]));
  for (const auto& setting :
       {std::pair<i64, bool>{1, false}, {4, false}, {32, false}, {64, false}, {4, true}, {32, true}}) {
    const i64 count = setting.first;
    const bool threaded = setting.second;
    if (threaded) std::thread([] {}).join();
    const i64 batches = sequences / count;
    jobs state{cells::device_for(options["set"]), count};
    for (float& value : state.x_memory) value = static_cast<float>(random() % 100'000);
    for (std::uint8_t& keep : state.mask) keep = random() % 4 != 0;
    std::iota(state.picks.begin(), state.picks.end(), 0);
    std::shuffle(state.picks.begin(), state.picks.end(), random);
    std::vector<int> lengths;
    for (const i64 n : cells::draw_lengths(12, 20 * count * (batches + 50), random))
      lengths.push_back(static_cast<int>(std::min<i64>(n, longest)));
    for (const race& each : races) {
      const std::vector<std::string> labels{each.name, std::to_string(count) + (threaded ? " threaded" : "")};
      if (!options.wants(labels)) continue;
      const auto result_of = [&](auto side) {
        std::fill_n(state.out, state.room, 0.0F);
        (state.*side)(lengths.data());
        return state.out_memory;
      };
      if (result_of(each.ours) != result_of(each.loop))
        throw std::runtime_error(std::string("the results differ: ") + each.name);
      const auto all_of = [&](auto side) -> cells::call {
        return [&, side] {
          for (i64 i = 0; i < batches; ++i) (state.*side)(lengths.data() + i * count);
        };
      };
      const auto [ours, theirs] = cells::time_both(all_of(each.ours), all_of(each.loop));
      results.add(labels, ours / static_cast<double>(batches), theirs / static_cast<double>(batches));
    }
  }
  results.print_table(0, 1);
  options.finish(results);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
