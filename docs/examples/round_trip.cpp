// Shows a tiny batch in each layout, then takes a large one through all of them.
// Usage: round_trip [file with one length on each line]
#include <cstring>
#include <iomanip>
#include <iostream>
#include <jagged/jagged.hpp>
#include <numeric>

#include "read_lengths.hpp"

namespace {

using lengths_type = std::vector<std::int64_t>;

constexpr std::int64_t columns = 64;
constexpr std::int64_t row_bytes = columns * sizeof(float);
constexpr std::int64_t most_padded_rows = (std::int64_t{256} << 20) / row_bytes;

void show_layouts(const jagged::cpu& dev) {
  const std::vector<int> lengths{3, 1, 2};
  const std::vector<int> values{11, 12, 13, 21, 31, 32};
  const auto cat = jagged::catted_from_lengths(dev, lengths);
  const auto pack = jagged::packed_from_lengths(dev, cat);
  auto steps = jagged::make_buffer<int>(dev, 6);
  auto cells = jagged::make_buffer<int>(dev, 3, 4);
  jagged::copy(dev, cat.over(values), pack.over(steps));
  jagged::copy(dev, pack.over(steps), jagged::padded_from_lengths(dev, cat, 4).over(cells));

  std::cout << "catted  " << jagged::view(values.data(), 6) << "  offsets " << cat.offsets() << '\n';
  std::cout << "packed  " << steps << "  batch_sizes " << pack.batch_sizes() << '\n';
  std::cout << "spans  ";
  const auto spans = jagged::spans_from_starts(dev, std::vector<int>{0, 4, 8}, lengths);
  for (const auto sequence : spans.over(jagged::reshape(cells.view(), {12}))) std::cout << ' ' << sequence;
  std::cout << "  starts " << spans.starts() << " in the padded cells\nlist   ";
  for (const auto& sequence : jagged::unpack_sequence(dev, pack.over(steps))) std::cout << ' ' << sequence;
  std::cout << "\npadded\n" << cells << "\n\n";
}

struct meter {
  const char* name;
  double bytes = 0;
  double seconds = 0;

  /// Times the second of two calls, when the memory has been paged in. `rows` counts those read and written.
  template <class Call>
  void add(std::int64_t rows, const Call& call) {
    call();
    const auto start = std::chrono::steady_clock::now();
    call();
    seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    bytes += static_cast<double>(rows * row_bytes);
  }
};

struct meters {
  meter pack{"pack"}, reverse{"reverse"}, pad{"pad"}, unpack{"unpack"}, memcpy{"memcpy"};
};

bool round_trip(jagged::thread_pool& pool, const lengths_type& lengths, meters& m) {
  const jagged::cpu dev{pool};
  const auto cat = jagged::catted_from_lengths(dev, lengths);
  const auto pack = jagged::packed_from_lengths(dev, cat);
  const std::int64_t n = cat.total();
  auto x = jagged::make_buffer<std::uint32_t>(dev, n, columns);
  auto y = jagged::make_buffer<std::uint32_t>(dev, n, columns);
  auto z = jagged::make_buffer<std::uint32_t>(dev, n, columns);
  std::iota(x.begin(), x.end(), 0U);

  m.memcpy.add(2 * n, [&, parts = pool.concurrency()] {
    pool.run(n > 0 ? parts : 0, [&](std::int64_t i) {
      const std::int64_t begin = n * i / parts;
      std::memcpy(y.data() + begin * columns, x.data() + begin * columns,
                  static_cast<std::size_t>((n * (i + 1) / parts - begin) * row_bytes));
    });
  });
  m.pack.add(2 * n, [&] { jagged::copy(dev, cat.over(x), pack.over(y)); });
  m.reverse.add(2 * n, [&] { jagged::copy(dev, pack.over(y), pack.over(z), jagged::reverse{}); });
  m.unpack.add(2 * n, [&] { jagged::copy(dev, pack.over(z), cat.over(y)); });

  // Padding everything at once can take tens of gigabytes, so it goes a slice of the batch at a time.
  const std::int64_t width = cat.max_length();
  const std::int64_t at_once = std::max<std::int64_t>(most_padded_rows / std::max<std::int64_t>(width, 1), 1);
  auto memory = jagged::make_buffer<std::uint32_t>(dev, std::min(at_once, cat.count()), width, columns);
  for (std::int64_t b = 0; b < cat.count(); b += at_once) {
    const std::int64_t end = std::min(b + at_once, cat.count());
    const auto part = jagged::catted_from_offsets(dev, jagged::slice(cat.offsets(), 0, b, end + 1));
    const auto pad = jagged::padded_from_lengths(dev, part, width);
    const auto cells = pad.over(jagged::slice(memory.view(), 0, 0, end - b));
    m.pad.add(part.total() + pad.slots(), [&] { jagged::copy(dev, part.over(y), cells); });
    jagged::copy(dev, cells, part.over(z), jagged::reverse{});
  }
  return std::equal(x.begin(), x.end(), z.begin());
}

lengths_type built_in_lengths() {
  lengths_type lengths(20000);
  for (std::size_t b = 0; b < lengths.size(); ++b) lengths[b] = static_cast<std::int64_t>(b * 7919 % 31);
  return lengths;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 2) throw std::runtime_error("usage: round_trip [file with one length on each line]");
  const lengths_type lengths = argc > 1 ? read_lengths(argv[1]) : built_in_lengths();
  jagged::thread_pool pool;
  show_layouts(jagged::cpu{});

  meters m;
  const bool exact = round_trip(pool, lengths, m);
  std::cout << lengths.size() << " sequences, " << std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0})
            << " tokens of " << row_bytes << " bytes, " << pool.concurrency() << " threads\n"
            << "round trip: " << (exact ? "exact" : "WRONG") << "\nGB/s, read plus written:\n";
  for (const meter& each : {m.pack, m.reverse, m.unpack, m.pad, m.memcpy}) {
    std::cout << "  " << std::left << std::setw(8) << each.name << std::fixed << std::setprecision(1)
              << (each.seconds > 0 ? each.bytes / each.seconds / 1e9 : 0) << '\n';
  }
  return exact ? 0 : 1;
} catch (const std::bad_alloc&) {
  std::cerr << "these lengths need more memory than is available\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
