// Copies and index arrays between any two layouts, for rows of 1 to 64 bytes, against the user's own loop on one
// thread. The cells are drawn from a seed, by default 0.
#include <cstring>
#include <variant>

#include "../cells/cells.hpp"
#include "../cells/device.hpp"
#include "problem.hpp"

namespace moves {
namespace {

using cells::ints;
using any_layout = std::variant<jagged::catted<>, jagged::packed<>, jagged::padded<>, jagged::spans<>>;

constexpr i64 array_bytes = i64{64} << 20;

struct mirror {
  static i64 length(i64 n) { return n; }
  static i64 source(i64 t, i64 n) { return n - 1 - t; }
};

any_layout layout_of(const jagged::cpu& dev, const problem& p, const side& s) {
  const auto lengths = jagged::view(p.lengths, p.count);
  if (s.kind == layout::catted) return jagged::catted_from_lengths(dev, lengths);
  if (s.kind == layout::packed) return jagged::packed_from_lengths(dev, lengths);
  if (s.kind == layout::padded) return jagged::padded_from_lengths(dev, lengths, p.longest);
  return jagged::spans_from_starts(dev, jagged::view(s.starts, p.count), lengths);
}

/// The library sees only the bytes of a row, so one element type serves for all.
call ours_for(const jagged::cpu& dev, const problem& p) {
  const auto batch_of = [&](const auto& layout, auto* data, const side& s) {
    if constexpr (std::is_same_v<decltype(layout), const jagged::padded<>&>) {
      return layout.over(jagged::view(data, p.count, p.longest, p.columns * p.element));
    } else {
      return layout.over(jagged::view(data, s.rows, p.columns * p.element));
    }
  };
  return std::visit(
      [&](const auto& from, const auto& to) -> call {
        const auto indices = [&](auto map) -> call {
          if (p.element == 4)
            return [=] {
              jagged::gather_indices(dev, from, to, jagged::view(static_cast<std::int32_t*>(p.out), p.to.rows), map);
            };
          return [=] { jagged::gather_indices(dev, from, to, jagged::view(static_cast<i64*>(p.out), p.to.rows), map); };
        };
        const auto copy = [&](auto map) -> call {
          return [=, x = batch_of(from, static_cast<const char*>(p.x), p.from),
                  out = batch_of(to, static_cast<char*>(p.out), p.to)] { jagged::copy(dev, x, out, map); };
        };
        switch (p.what) {
          case operation::copy: return copy(jagged::identity{});
          case operation::reverse: return copy(jagged::reverse{});
          case operation::roll: return copy(jagged::roll{1});
          case operation::own_map: return copy(mirror{});
          case operation::indices: return indices(jagged::identity{});
          case operation::reversed_indices: return indices(jagged::reverse{});
          default: return indices(jagged::roll{1});
        }
      },
      layout_of(dev, p, p.from), layout_of(dev, p, p.to));
}

class runner {
 public:
  explicit runner(const cells::options& given) : options_(given), dev_(cells::device_for(given["set"])) {
    std::generate(x_.begin(), x_.end(), std::mt19937_64(1));
  }

  cells::report results{{"operation", "from", "to", "row", "lengths", "tokens"}};
  bool failed = false;

  void run_drawn(std::uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto below = [&](int end) { return static_cast<int>(random() % static_cast<std::uint64_t>(end)); };
    const auto between = [&](double low, double high) {
      return std::exp(std::uniform_real_distribution<>(std::log(low), std::log(high))(random));
    };
    problem p{};
    p.what = static_cast<operation>(std::max(below(10) - 3, 0));
    p.from.kind = static_cast<layout>(below(4));
    p.to.kind = static_cast<layout>(below(p.what >= operation::indices ? 3 : 4));
    p.element = p.what >= operation::indices ? 4 << below(2) : 1 << below(4);
    p.columns =
        p.what >= operation::indices ? 1 : static_cast<i64>(between(1, 64 / static_cast<double>(p.element) + 1));
    const double median = std::round(between(2, 200));
    const i64 tokens = i64{10'000} << below(6);
    const std::vector<std::string> labels{operation_names[static_cast<int>(p.what)],
                                          layout_names[static_cast<int>(p.from.kind)],
                                          layout_names[static_cast<int>(p.to.kind)],
                                          "B=" + std::to_string(p.element * p.columns),
                                          cells::lengths_name(median),
                                          std::to_string(tokens) + "x" + std::to_string(p.columns)};
    if (options_.wants(labels)) run(p, cells::draw_lengths(median, tokens, random), labels);
  }

 private:
  void run(problem p, const ints& lengths, const std::vector<std::string>& labels) {
    const cells::ranking ranks(lengths);
    p.count = static_cast<i64>(lengths.size());
    p.longest = *std::max_element(lengths.begin(), lengths.end());
    p.lengths = lengths.data();
    p.sorted = ranks.sorted.data();
    p.steps = ranks.steps.data();
    p.x = x_.data();
    p.out = out_.data();
    ints starts[2];
    for (side* s : {&p.from, &p.to}) {
      ints& own = starts[s == &p.to];
      for (const i64 n : lengths) {
        own.push_back(s->rows);
        s->rows += s->kind == layout::padded ? p.longest : n + (s->kind == layout::spans);
      }
      s->starts = s->kind == layout::packed ? ranks.ranks.data() : own.data();
      if (s->rows * p.columns * p.element > array_bytes) return;
    }
    const call ours = ours_for(dev_, p);
    call loop = native::loop_for(p, false);
    if (p.from.kind == layout::packed || p.to.kind == layout::packed) {
      const call by_step = native::loop_for(p, true);
      if (const auto [one, other] = cells::time_both(loop, by_step); other < one) loop = by_step;
    }
    const auto result_of = [&](const call& body) {
      const auto bytes = static_cast<std::size_t>(p.to.rows * p.columns * p.element);
      std::memset(p.out, 7, bytes);
      body();
      return std::string(static_cast<const char*>(p.out), bytes);
    };
    if (result_of(ours) != result_of(loop)) {
      failed = true;
      std::printf("the results differ: %s\n", cells::report::name_of(labels).c_str());
    }
    const auto [mine, theirs] = cells::time_both(ours, loop);
    results.add(labels, mine, theirs);
  }

  const cells::options& options_;
  jagged::cpu dev_;
  ints x_ = ints(array_bytes / 8), out_ = x_;
};

}  // namespace
}  // namespace moves

int main(int argc, char** argv) try {
  const cells::options options(argc, argv);
  moves::runner runner(options);
  std::mt19937_64 seeds(options["seed"].empty() ? 0 : std::stoull(options["seed"]));
  for (int left = std::stoi(options["cells"]); left > 0; --left) runner.run_drawn(seeds());
  runner.results.print_table(0, 2);
  runner.results.print_table(1, 2);
  options.finish(runner.results);
  return runner.failed ? 1 : 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
