// Recurrences and windows of floats against native loops, on one thread. With a seed, the widths are drawn.
#include "../cells/cells.hpp"
#include "../cells/device.hpp"
#include "loops.hpp"

namespace {

using cells::i64;
using cells::ints;

class cell {
 public:
  cell(const jagged::cpu& dev, const ints& lengths, i64 columns, std::mt19937_64& random)
      : layout(jagged::catted_from_lengths(dev, lengths)),
        x(drawn(layout.total(), columns, random)),
        factors(drawn(std::max<i64>(layout.total(), 31), columns, random)),
        out(drawn(layout.total(), columns, random)),
        state(drawn(3 * layout.count(), columns, random)) {}

  /// The seconds of our call and of the loop, once their results agree.
  std::pair<double, double> race(const cells::call& ours, void (*loop)(const recurrences::work&), i64 window) {
    const recurrences::work work{layout.offsets().data(), layout.count(), x.extent(1), x.data(), out.data(),
                                 factors.data(),          window,         state.data()};
    const auto result_of = [&](const cells::call& call) {
      std::fill(state.begin(), state.end(), 0.5F);
      std::fill(out.begin(), out.end(), -1.0F);
      call();
      return std::vector<float>(out.begin(), out.end());
    };
    const auto got = result_of(ours), want = result_of([&] { loop(work); });
    if (!std::equal(got.begin(), got.end(), want.begin(),
                    [](float a, float b) { return std::abs(a - b) < 1e-3F * (1 + b); }))
      throw std::runtime_error("the results differ");
    return cells::time_both(ours, [&] { loop(work); });
  }

  jagged::catted<> layout;
  jagged::buffer<float, 2> x, factors, out, state;

 private:
  static jagged::buffer<float, 2> drawn(i64 rows, i64 columns, std::mt19937_64& random) {
    auto values = jagged::make_buffer<float>(jagged::cpu{}, rows, columns);
    for (float& value : values) value = static_cast<float>(random() % 999) / 1000;
    return values;
  }
};

void race_all(const jagged::cpu& dev, const cells::options& options, cell c, const std::string& lengths,
              cells::report& results) {
  const i64 columns = c.x.extent(1), total = c.layout.total(), count = c.layout.count();
  const auto x = c.layout.over(c.x);
  const auto rows = [&](i64 n) { return jagged::slice(c.factors.view(), 0, 0, n); };
  const auto add = [&](const char* call, const char* name, auto loop, i64 window, const cells::call& ours) {
    const std::vector<std::string> labels{call, name, "D=" + std::to_string(columns), lengths};
    if (!options.wants(labels)) return;
    const auto [mine, theirs] = c.race(ours, loop, window);
    results.add(labels, mine, theirs);
  };
  if (total == count) {
    const auto state = jagged::carry(jagged::view(c.state.data(), count, columns));
    const auto history = jagged::carry(jagged::view(c.state.data(), count, 3, columns));
    add("step", "gated step", recurrences::gate_step, 0,
        [&] { jagged::linear_scan(dev, x, rows(total), c.out, state); });
    add("step", "4 taps, step", recurrences::convolve_step, 4,
        [&] { jagged::convolve(dev, x, rows(4), c.out, history); });
    return;
  }
  const auto scan = [&](const char* name, auto loop, auto gates, auto... direction) {
    add("linear_scan", name, loop, 0, [&] { jagged::linear_scan(dev, x, gates, c.out, direction...); });
  };
  scan("gated", recurrences::gate_each, rows(total));
  scan("gated tokens", recurrences::gate_tokens, jagged::view(c.factors.data(), total, 1));
  scan("fixed gates", recurrences::gate_columns, jagged::expand(rows(1), 0, total));
  scan("discounted", recurrences::discount, c.factors(0, 0), jagged::reverse{});
  for (const i64 k : {4, 31})
    add("convolve", k == 4 ? "4 taps" : "31 taps", recurrences::convolve, k,
        [&] { jagged::convolve(dev, x, rows(k), c.out); });
  for (const i64 window : {7, 100}) {
    add("rolling", window == 7 ? "mean of 7" : "mean of 100", recurrences::rolling_mean, window,
        [&] { jagged::rolling_reduce(dev, x, window, c.out, jagged::mean{}); });
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const cells::options options(argc, argv);
  const jagged::cpu dev = cells::device_for(options["set"]);
  cells::report results({"call", "kind", "row", "lengths"});
  std::mt19937_64 random(options["seed"].empty() ? 0 : std::stoull(options["seed"]));
  ints widths{1, 2, 3, 8, 16, 40, 64, 200, 512, 2048};
  for (i64 k = 0; !options["seed"].empty() && k < 10; ++k)
    widths[static_cast<std::size_t>(k)] =
        std::lround(std::pow(2048, static_cast<double>(100 * k + static_cast<i64>(random() % 100)) / 1000));
  for (const i64 columns : widths) {
    const i64 tokens = std::max<i64>((1 << 18) / columns, 1000);
    for (const double median : {8.0, 200.0, cells::giant})
      race_all(dev, options, cell(dev, cells::draw_lengths(median, tokens, random), columns, random),
               cells::lengths_name(median), results);
    for (const std::size_t count : {32U, 256U})
      race_all(dev, options, cell(dev, ints(count, 1), columns, random), std::to_string(count) + "x1", results);
  }
  results.print_table(1, 2);
  results.print_table(0, 3);
  options.finish(results);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
