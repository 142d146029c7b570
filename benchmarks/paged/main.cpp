// A paged layout with shuffled pages against spans of the same lengths, on one thread: the spans' time over the pages'.
// Then the time of building and appending, which must follow the pages and not the tokens.
#include "../cells/cells.hpp"
#include "../cells/device.hpp"

namespace {

using cells::i64;
using cells::ints;

constexpr i64 floats = i64{1} << 21;

struct cache {
  ints lengths, page_offsets{0}, pages, starts;
  i64 page_size;

  cache(ints given, i64 size, std::mt19937_64& random) : lengths(std::move(given)), page_size(size) {
    for (const i64 n : lengths) {
      starts.push_back(page_offsets.back() * size);
      page_offsets.push_back(page_offsets.back() + (n + size - 1) / size);
    }
    pages.resize(static_cast<std::size_t>(page_offsets.back()));
    std::iota(pages.begin(), pages.end(), 0);
    std::shuffle(pages.begin(), pages.end(), random);
  }
  void build(const jagged::cpu& dev, jagged::paged<>& out) const {
    jagged::paged_from_offsets(dev, page_offsets, pages, lengths, page_size, out);
  }
};

void race(const jagged::cpu& dev, const cells::options& options, const cache& c, i64 columns, double median,
          cells::report& results) {
  jagged::paged<> paged;
  c.build(dev, paged);
  const auto spans = jagged::spans_from_starts(dev, c.starts, c.lengths);
  const auto catted = jagged::catted_from_lengths(dev, c.lengths);
  const i64 rows = c.page_offsets.back() * c.page_size;
  std::vector<float> page_memory(static_cast<std::size_t>(rows * columns)), span_memory = page_memory;
  std::vector<float> tokens(static_cast<std::size_t>(catted.total() * columns)), out = tokens;
  for (std::size_t i = 0; i < tokens.size(); ++i) tokens[i] = static_cast<float>(i % 7);
  ints indices(static_cast<std::size_t>(catted.total()));
  const auto in_pages = paged.over(jagged::view(page_memory.data(), c.page_offsets.back(), c.page_size, columns));
  const auto in_spans = spans.over(jagged::view(span_memory.data(), rows, columns));
  const auto over = [&](std::vector<float>& x) { return catted.over(jagged::view(x.data(), catted.total(), columns)); };
  const auto both = [&](const char* name, auto call) {
    const std::vector<std::string> labels{name, "D=" + std::to_string(columns), "page=" + std::to_string(c.page_size),
                                          cells::lengths_name(median)};
    const auto result_of = [&](const auto& batch) {
      std::fill(out.begin(), out.end(), -1.0F);
      call(batch);
      return out;
    };
    if (result_of(in_pages) != result_of(in_spans)) throw std::runtime_error("the results differ: " + labels[0]);
    if (!options.wants(labels)) return;
    const auto [ours, theirs] = cells::time_both([&] { call(in_pages); }, [&] { call(in_spans); });
    results.add(labels, ours, theirs);
  };
  both("write", [&](const auto& batch) { jagged::copy(dev, over(tokens), batch); });
  both("read", [&](const auto& batch) { jagged::copy(dev, batch, over(out)); });
  both("sum", [&](const auto& batch) {
    jagged::reduce(dev, batch, jagged::view(out.data(), catted.count(), columns), jagged::sum{});
  });
  if (columns == 1)
    both("indices", [&](const auto& batch) { jagged::gather_indices(dev, batch.layout(), catted, indices); });
}

void print_costs(const jagged::cpu& dev, std::mt19937_64& random) {
  std::printf("\n64 sequences of 64 pages each\n%10s %10s %14s\n", "tokens", "build, us", "append, us");
  for (const i64 page_size : {4, 64, 1024}) {
    const cache c(ints(64, 64 * page_size), page_size, random);
    const ints before(64, 64 * page_size - 1);
    std::vector<float> memory(static_cast<std::size_t>(64 * 64 * page_size * 4)), fresh(std::size_t{64} * 4);
    const auto ones = jagged::catted_from_lengths(dev, ints(64, 1));
    jagged::paged<> paged, tails;
    const auto append = [&] {
      jagged::slice_sequences(dev, paged, before, c.lengths, tails);
      jagged::copy(dev, ones.over(jagged::view(fresh.data(), 64, 4)),
                   tails.over(jagged::view(memory.data(), 64 * 64, page_size, 4)));
    };
    const auto [building, appending] = cells::time_both([&] { c.build(dev, paged); }, append);
    std::printf("%10.0f %10.1f %14.1f\n", static_cast<double>(paged.total()), building * 1e6, appending * 1e6);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const cells::options options(argc, argv);
  const jagged::cpu dev = cells::device_for(options["set"]);
  cells::report results({"call", "row", "page", "lengths"});
  std::mt19937_64 random(options["seed"].empty() ? 0 : std::stoull(options["seed"]));
  for (const i64 columns : {1, 16, 128, 1024}) {
    for (const i64 page_size : {7, 16, 256}) {
      for (const double median : {30, 300}) {
        const cache c(cells::draw_lengths(median, std::min<i64>(floats / columns, 200'000), random), page_size, random);
        race(dev, options, c, columns, median, results);
      }
    }
  }
  results.print_table(0, 1);
  results.print_table(0, 2);
  options.finish(results);
  print_costs(dev, random);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
