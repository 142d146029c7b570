// Every computation, element type, width, layout and shape of lengths, against the user's own loop, on one thread.
// Without a seed it runs a fixed grid. `--set=portable` races the loops that were built without -march.
#include <Eigen/Core>
#include <cstring>

#include "../cells/cells.hpp"
#include "../cells/device.hpp"
#include "problem.hpp"

namespace computations {

template <class T>
call ours_for(const jagged::cpu& dev, const problem& p);

namespace {

using cells::ints;

constexpr i64 array_bytes = i64{96} << 20;

struct cell {
  operation what;
  element type;
  layout kind;
  i64 columns;
  double median;
  i64 bytes;  // of the tokens
  i64 k = 8;
};

struct typed {
  i64 size;
  call (*ours)(const jagged::cpu&, const problem&);
  void (*set)(void*, i64, double);
  double (*get)(const void*, i64);
};

template <element Type, class T>
constexpr typed typed_for() {
  decltype(typed::ours) ours = nullptr;
  if constexpr (is_built(Type)) ours = ours_for<T>;
  using through = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
  return {sizeof(T), ours,
          [](void* data, i64 i, double x) {
            static_cast<T*>(data)[i] =
                static_cast<T>(static_cast<through>(std::is_integral_v<T> ? x * (sizeof(T) == 1 ? 25 : 5000) : x));
          },
          [](const void* data, i64 i) {
            return static_cast<double>(static_cast<through>(static_cast<const T*>(data)[i]));
          }};
}

constexpr typed types[] = {typed_for<element::f32, float>(),        typed_for<element::f64, double>(),
                           typed_for<element::f16, Eigen::half>(),  typed_for<element::bf16, Eigen::bfloat16>(),
                           typed_for<element::s8, std::int8_t>(),   typed_for<element::s16, std::int16_t>(),
                           typed_for<element::s32, std::int32_t>(), typed_for<element::s64, i64>()};

class runner {
 public:
  explicit runner(const cells::options& given) : options_(given), dev_(cells::device_for(given["set"])) {}

  cells::report results{{"operation", "type", "layout", "width", "lengths", "size"}};
  bool failed = false;

  void run(cell c) {
    const bool sorts = c.what >= operation::sort;
    const bool scatters = c.what == operation::scatter || c.what == operation::weighted_scatter;
    if ((sorts && (c.columns > 1 || c.kind == layout::packed || c.kind == layout::padded)) ||
        (scatters && c.kind != layout::catted))
      return;
    if (c.kind == layout::padded && c.median < 0) return;  // nearly all padding
    const auto name = [](const char* const* names, auto value) { return names[static_cast<int>(value)]; };
    const std::vector<std::string> labels{
        name(operation_names, c.what),
        name(element_names, c.type),
        name(layout_names, c.kind),
        "D=" + std::to_string(c.columns),
        cells::lengths_name(c.median),
        std::to_string(c.bytes >> 10) + "KB" + (c.what == operation::top_k ? ",k=" + std::to_string(c.k) : "")};
    if (!is_built(c.type) || !options_.wants(labels)) return;
    const typed& type = types[static_cast<int>(c.type)];
    std::mt19937_64 random(static_cast<std::uint64_t>(c.columns));
    const ints lengths = cells::draw_lengths(
        c.median, std::clamp<i64>(c.bytes / (c.columns * type.size), 2000, sorts ? 200'000 : 1'000'000), random);
    problem p{c.what,
              c.type,
              c.kind,
              c.columns,
              static_cast<i64>(lengths.size()),
              std::accumulate(lengths.begin(), lengths.end(), i64{0}),
              *std::max_element(lengths.begin(), lengths.end()),
              0,
              c.k,
              lengths.data(),
              {},
              {},
              {},
              {},
              {},
              {},
              {},
              {},
              {},
              {}};
    ints starts;
    for (const i64 n : lengths) {
      starts.push_back(p.rows);
      p.rows += c.kind == layout::padded ? p.longest : n + (c.kind == layout::spans);
    }
    if (std::max(p.rows, p.count * (sorts ? p.k : 1)) * c.columns * 8 > array_bytes ||
        p.count * c.columns * 16 + 256 > array_bytes)
      return;
    const cells::ranking ranks(c.kind == layout::packed ? lengths : ints{});
    ints ids(static_cast<std::size_t>(p.rows));
    if (scatters) {
      for (std::size_t b = 0; b < starts.size(); ++b)
        std::fill_n(ids.begin() + starts[b], lengths[b], static_cast<i64>(b));
      std::shuffle(ids.begin(), ids.end(), random);
    } else if (c.what == operation::bag || c.what == operation::weighted_bag) {
      for (i64& id : ids) id = static_cast<i64>(random() % static_cast<std::uint64_t>(std::min<i64>(p.total, 50'000)));
    }
    p.starts = starts.data();
    p.sorted = ranks.sorted.data();
    p.steps = ranks.steps.data();
    p.ids = ids.data();
    p.weights = static_cast<const float*>(numbers(element::f32, false));
    p.x = numbers(c.type, c.what == operation::prod);
    p.y = static_cast<const char*>(numbers(c.type, false)) + 1000 * type.size;
    p.out = out_.data();
    p.positions = positions_.data();
    p.scratch = scratch_.data();
    const call loop = options_["set"] == "portable" ? generic::loop_for(p) : native::loop_for(p);
    if (!loop) return;
    const call ours = type.ours(dev_, p);
    if (!agree(p, ours, loop)) {
      failed = true;
      std::printf("the results differ: %s\n", cells::report::name_of(labels).c_str());
    }
    const auto [mine, theirs] = cells::time_both(ours, loop);
    results.add(labels, mine, theirs);
  }

 private:
  /// Normal numbers or, for products, signs.
  const void* numbers(element kind, bool signs) {
    ints& memory = inputs_[{kind, signs}];
    if (memory.empty()) {
      const typed& type = types[static_cast<int>(kind)];
      const i64 count = array_bytes / 8 + 1000;
      memory.resize(static_cast<std::size_t>(count * type.size / 8 + 1));
      std::mt19937 random(1);
      std::normal_distribution<float> draw;
      for (i64 i = 0; i < count; ++i)
        type.set(memory.data(), i, signs ? (random() % 2 == 0 ? 1.0F : -1.0F) : std::clamp(draw(random), -5.0F, 5.0F));
    }
    return memory.data();
  }

  /// Compares the first results. The loops round more than we do.
  bool agree(const problem& p, const call& ours, const call& loop) {
    const bool integers = p.type >= element::s8;
    const element as = p.what == operation::argmax || p.what == operation::argsort                ? element::s64
                       : integers && (p.what == operation::mean || p.what == operation::variance) ? element::f64
                                                                                                  : p.type;
    const typed& type = types[static_cast<int>(as)];
    const bool per_token = (p.what >= operation::scan && p.what <= operation::combine_functor) ||
                           p.what == operation::sort || p.what == operation::argsort;
    const i64 count = std::min<i64>((per_token ? p.rows : p.count) * p.columns, 20'000);
    const auto result_of = [&](const call& body) {
      std::memset(p.out, 0, static_cast<std::size_t>(count * type.size));
      body();
      std::vector<double> values(static_cast<std::size_t>(count));
      for (i64 i = 0; i < count; ++i) values[static_cast<std::size_t>(i)] = type.get(p.out, i);
      return values;
    };
    const auto mine = result_of(ours), theirs = result_of(loop);
    const double slack = as >= element::s8 ? 0 : 0.03;
    return std::equal(mine.begin(), mine.end(), theirs.begin(), [&](double a, double b) {
      return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= slack * (1 + std::abs(b));
    });
  }

  const cells::options& options_;
  jagged::cpu dev_;
  std::map<std::pair<element, bool>, ints> inputs_;
  ints out_ = ints(array_bytes / 8), positions_ = out_, scratch_ = out_;
};

constexpr int operations = static_cast<int>(operation::top_k) + 1;

void run_grid(runner& cells) {
  for (int what = 0; what < operations; ++what) {
    for (int type = 0; type < 8; ++type) {
      const auto run = [&](layout kind, i64 columns, double median, i64 k = 8) {
        cells.run({static_cast<operation>(what), static_cast<element>(type), kind, columns, median, 1 << 20, k});
      };
      for (const i64 columns : {1, 3, 8, 16, 40, 64, 300}) {
        for (const double median : {2.0, 12.0, 150.0, cells::giant, cells::sparse})
          run(layout::catted, columns, median);
        for (const layout kind : {layout::packed, layout::padded, layout::spans}) run(kind, columns, 12);
      }
      for (const i64 k : {1, 8, 64}) {
        if (static_cast<operation>(what) == operation::top_k)
          run(layout::catted, 1, 2000, k), run(layout::catted, 1, 50'000, k);
      }
    }
  }
}

void run_drawn(runner& cells, std::uint64_t seed, int count) {
  std::mt19937_64 random(seed);
  const auto below = [&](int end) { return static_cast<int>(random() % static_cast<std::uint64_t>(end)); };
  const auto between = [&](double low, double high) {
    return std::exp(std::uniform_real_distribution<>(std::log(low), std::log(high))(random));
  };
  for (int i = 0; i < count; ++i) {
    cell c{static_cast<operation>(below(operations)),
           static_cast<element>(below(8)),
           static_cast<layout>(std::max(below(6) - 2, 0)),
           static_cast<i64>(between(1, 1024)),
           std::round(between(2, 1000)),
           i64{128} << (10 + below(7)),
           static_cast<i64>(between(1, 65))};
    if (const int shape = below(10); shape < 2) c.median = shape == 0 ? cells::giant : cells::sparse;
    if (c.what >= operation::sort) c.columns = 1;
    if (c.what == operation::top_k && below(2) == 0) c.median = std::round(between(2000, 130'000));
    cells.run(c);
  }
}

}  // namespace
}  // namespace computations

int main(int argc, char** argv) try {
  const cells::options options(argc, argv);
  computations::runner runner(options);
  if (options["seed"].empty()) {
    computations::run_grid(runner);
    runner.results.print_table(0, 3);
    runner.results.print_table(0, 4);
  } else {
    computations::run_drawn(runner, std::stoull(options["seed"]), std::stoi(options["cells"]));
  }
  runner.results.print_table(0, 1);
  runner.results.print_table(0, 2);
  options.finish(runner.results);
  return runner.failed ? 1 : 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
