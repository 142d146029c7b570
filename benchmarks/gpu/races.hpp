// The GPU races. They run on a platform: a device tag, a clock, and the floors that they are held against.
#pragma once

#include <cuda_fp16.h>

#include <functional>
#include <numeric>

#include "../table.hpp"
#include "samples.hpp"

namespace bench {

template <class Platform>
class gpu_races {
 public:
  /// Workloads are repeated to about `bytes`. Their lengths, and our times, go to `folder` for torch_peers.py.
  gpu_races(const Platform& platform, i64 bytes, const std::string& folder, table& results)
      : platform_(platform),
        dev_(platform.dev),
        bytes_(bytes),
        folder_(folder),
        times_(folder + "/times.tsv"),
        results_(results) {
    if (!times_) throw std::runtime_error("cannot write to " + folder);
  }

  void run(const workload& w) {
    for (const i64 columns : {1, 64, 768}) {
      const workload big = enlarged(w, columns);
      if (big.total() == 0) continue;
      samples_ = samples_of(big, columns);
      reductions(big, columns);
      tokenwise(big, columns);
      recurrences(big, columns);
      pages(big, columns);
      if (columns > 1) {
        bags<8>(big, columns);
        bags<4>(big, columns);
      }
      if (columns == 1) {
        indices(big);
        building(big);
      }
      copies(big, columns);
    }
    small_batch(w);
  }

  /// Adds rows that hold each workload's time for a byte against the even one's.
  void compare_with_even() {
    for (const auto& [row, costs] : seconds_per_terabyte_) {
      for (const auto& [name, cost] : costs)
        results_.add(row + " vs even, per byte", name, {cost, costs.at("even"), false});
    }
  }

 private:
  workload enlarged(const workload& w, i64 columns) const {
    const auto times = static_cast<int>(std::max<i64>(bytes_ / (4 * columns * (w.total() + 1)), 1));
    workload big = w.repeated(times).prefix(4 * columns, false, 8 * bytes_);
    // The peers repeat the lengths themselves, which keeps the file small.
    std::ofstream file(folder_ + "/" + w.name + ".txt");
    for (const i64 n : w.lengths) file << n << '\n';
    return big;
  }

  template <class T = float>
  auto inputs(i64 rows, i64 columns) const {
    auto result = jagged::make_buffer<T>(dev_, rows, columns);
    using jagged::detail::for_each_index;
    for_each_index(dev_, result.size(), write_input<T>{result.data()});
    return result;
  }

  /// A time to hold ours against, and the bytes that ours must move.
  struct floor {
    const char* name;
    double seconds;
    i64 traffic;
  };
  floor copying(i64 traffic) const { return {"memcpy", platform_.memcpy_seconds(traffic / 2), traffic}; }
  floor reading(i64 traffic) const { return {"reading", platform_.read_seconds(traffic), traffic}; }

  /// Times `call`, which writes `out`, and checks that against `expect(sample)`.
  template <class Out, class Expect>
  void record(const std::string& operation, const workload& w, const floor& against, Out& out,
              const std::function<void()>& call, const Expect& expect) {
    const i64 columns = samples_[0].columns;
    const std::string row = operation + " D=" + std::to_string(columns);
    platform_.set(out.data(), out.size() * static_cast<i64>(sizeof *out.data()));
    const double ours = platform_.seconds(call);
    verify(dev_, row, samples_, out, expect);
    const cell times{ours, against.seconds, false};
    results_.add(row + " vs " + against.name, w.name, times);
    seconds_per_terabyte_[row][w.name] = ours / static_cast<double>(against.traffic + 8 * w.count()) * 1e12;
    times_ << operation << '\t' << columns << '\t' << w.name << '\t' << w.count() << '\t' << ours << '\n';
  }

  void copies(const workload& w, i64 columns) {
    const auto cat = jagged::catted_from_lengths(dev_, w.lengths);
    const auto pack = jagged::packed_from_lengths(dev_, cat);
    const auto x = inputs(cat.total(), columns);
    auto y = platform_.values(cat.total(), columns);
    const floor plain = copying(8 * x.size());
    record(
        "catted>packed", w, plain, y, [&] { jagged::copy(dev_, cat.over(x), pack.over(y)); },
        [](const sample& s) {
          return expected{s.element(s.packed_row), s.input(s.row())};
        });
    record(
        "packed>catted", w, plain, y, [&] { jagged::copy(dev_, pack.over(x), cat.over(y)); },
        [](const sample& s) {
          return expected{s.element(s.row()), s.input(s.packed_row)};
        });
    record(
        "reverse catted", w, plain, y, [&] { jagged::copy(dev_, cat.over(x), cat.over(y), jagged::reverse{}); },
        [](const sample& s) {
          return expected{s.element(s.row()), s.input(s.start + s.n - 1 - s.t)};
        });

    const workload part = w.prefix(4 * columns, true, 4 * bytes_);
    if (part.total() == 0) return;
    samples_ = samples_of(part, columns);
    const auto head = jagged::catted_from_lengths(dev_, part.lengths);
    const i64 width = head.max_length();
    const auto pad = jagged::padded_from_lengths(dev_, head, width);
    auto cells = inputs(pad.slots(), columns);
    const auto padded = pad.over(jagged::reshape(cells.view(), {pad.count(), width, columns}));
    record(
        "padded>catted", part, copying(8 * head.total() * columns), y,
        [&] { jagged::copy(dev_, padded, head.over(y)); },
        [=](const sample& s) {
          return expected{s.element(s.row()), s.input(s.b * width + s.t)};
        });
    record(
        "catted>padded", part, copying(4 * (head.total() + pad.slots()) * columns), cells,
        [&] { jagged::copy(dev_, head.over(x), padded); },
        [=](const sample& s) {
          return expected{s.element(s.b * width + s.t), s.input(s.row())};
        });
  }

  static expected sum_of(const sample& s) {
    return {s.element(s.b), s.fold(s.n, 0, std::plus<>{}), 1e-5 * static_cast<double>(s.n)};
  }
  static double highest(const sample& s) {
    return s.fold(s.n, -4, [](double a, double b) { return std::max(a, b); });
  }

  void reductions(const workload& w, i64 columns) {
    const auto cat = jagged::catted_from_lengths(dev_, w.lengths);
    const auto x = inputs(cat.total(), columns);
    const auto halves = inputs<__half>(cat.total(), columns);
    auto out = platform_.values(cat.count(), columns);
    const floor plain = reading(4 * (x.size() + out.size()));
    const auto sum = [&] { jagged::reduce(dev_, cat.over(x), out, jagged::sum{}); };
    record("sum", w, plain, out, sum, sum_of);
    record(
        "max", w, plain, out, [&] { jagged::reduce(dev_, cat.over(x), out, jagged::max{}); },
        [](const sample& s) {
          return expected{s.element(s.b), highest(s)};
        });
    record(
        "fp16 sum", w, reading(2 * x.size() + 4 * out.size()), out,
        [&] { jagged::reduce(dev_, cat.over(halves), out, jagged::sum{}); }, sum_of);
    if (columns > 1) return;
    const double theirs = platform_.segmented_sum_seconds(x.data(), cat.offsets().data(), cat.count(), out.data());
    results_.add("sum D=1 vs cub::DeviceSegmentedReduce", w.name, {platform_.seconds(sum), theirs, false});

    constexpr i64 k = 8;
    if (k * cat.count() > 2 * cat.total()) return;  // the results would be mostly fill
    auto best = platform_.values(cat.count(), k);
    auto positions = jagged::make_buffer<int>(dev_, cat.count(), k);
    record(
        "top_k of 8", w, reading(4 * x.size() + 8 * best.size()), best,
        [&] { jagged::top_k(dev_, cat.over(jagged::squeeze(x.view(), 1)), best, positions); },
        [](const sample& s) {
          return expected{s.b * k, highest(s)};
        });
  }

  void tokenwise(const workload& w, i64 columns) {
    const auto cat = jagged::catted_from_lengths(dev_, w.lengths);
    const auto x = inputs(cat.total(), columns);
    auto y = platform_.values(cat.total(), columns);
    const floor plain = copying(8 * x.size());
    record(
        "scan", w, plain, y, [&] { jagged::inclusive_scan(dev_, cat.over(x), y, jagged::sum{}); },
        [](const sample& s) {
          return expected{s.element(s.row()), s.fold(s.t + 1, 0, std::plus<>{}), 1e-5 * static_cast<double>(s.t)};
        });
    record(
        "softmax", w, plain, y, [&] { jagged::softmax(dev_, cat.over(x), y); },
        [](const sample& s) {
          const double share =
              std::exp(s.input(s.row())) / s.fold(s.n, 0, [](double a, double b) { return a + std::exp(b); });
          return expected{s.element(s.row()), share, 1e-3 * share};
        });
  }

  void recurrences(const workload& w, i64 columns) {
    constexpr i64 taps = 4, window = 64;
    const auto cat = jagged::catted_from_lengths(dev_, w.lengths);
    const auto x = inputs(cat.total(), columns);
    const auto weights = inputs(taps, columns);
    auto gates = platform_.values(cat.total(), columns);
    jagged::detail::for_each_index(dev_, gates.size(), write_input<float>{gates.data(), 0.25F});
    auto y = platform_.values(cat.total(), columns);
    record(
        "linear_scan", w, copying(12 * x.size()), y, [&] { jagged::linear_scan(dev_, cat.over(x), gates, y); },
        [](const sample& s) {
          return expected{s.element(s.row()), s.fold(s.t + 1, 0, [](double h, double a) { return a / 4 * h + a; }),
                          1e-3};
        });
    const floor plain = copying(8 * x.size());
    record(
        "convolve by 4 taps", w, plain, y, [&] { jagged::convolve(dev_, cat.over(x), weights, y); },
        [](const sample& s) {
          double total = 0;
          for (i64 back = 0; back < taps && back <= s.t; ++back)
            total += s.input(taps - 1 - back) * s.input(s.row() - back);
          return expected{s.element(s.row()), total, 1e-4};
        });
    record(
        "rolling sum of 64", w, plain, y, [&] { jagged::rolling_reduce(dev_, cat.over(x), window, y, jagged::sum{}); },
        [](const sample& s) {
          double total = 0;
          for (i64 back = 0; back < window && back <= s.t; ++back) total += s.input(s.row() - back);
          return expected{s.element(s.row()), total};
        });
  }

  /// A cache whose pages are handed out from its end.
  void pages(const workload& w, i64 columns) {
    constexpr i64 size = 16;
    std::vector<i64> offsets{0};
    for (const i64 n : w.lengths) offsets.push_back(offsets.back() + (n + size - 1) / size);
    const i64 count = offsets.back();
    std::vector<i64> numbers(count);
    std::iota(numbers.rbegin(), numbers.rend(), 0);
    const auto layout = jagged::paged_from_offsets(dev_, offsets, numbers, w.lengths, size);
    const auto cat = jagged::catted_from_lengths(dev_, w.lengths);
    const auto cache = inputs(count * size, columns);
    const auto batch = layout.over(jagged::reshape(cache.view(), {count, size, columns}));
    const auto token = [&](const sample& s, i64 t) {
      return s.input(numbers[offsets[s.b] + t / size] * size + t % size);
    };
    auto y = platform_.values(cat.total(), columns);
    auto out = platform_.values(cat.count(), columns);
    record(
        "paged>catted", w, copying(8 * y.size()), y, [&] { jagged::copy(dev_, batch, cat.over(y)); },
        [&](const sample& s) {
          return expected{s.element(s.row()), token(s, s.t)};
        });
    record(
        "paged sum", w, reading(4 * (y.size() + out.size())), out,
        [&] { jagged::reduce(dev_, batch, out, jagged::sum{}); },
        [&](const sample& s) {
          double total = 0;
          for (i64 t = 0; t < s.n; ++t) total += token(s, t);
          return expected{s.element(s.b), total, 1e-5 * static_cast<double>(s.n)};
        });
  }

  /// Each token names a row of a table that has as many rows, far from its neighbour's.
  template <int Bits>
  void bags(const workload& w, i64 columns) {
    const auto cat = jagged::catted_from_lengths(dev_, w.lengths);
    const i64 rows = cat.total(), row_bytes = columns * Bits / 8;
    auto ids = jagged::make_buffer<i64>(dev_, rows);
    auto codes = jagged::make_buffer<std::uint8_t>(dev_, rows, row_bytes);
    jagged::detail::for_each_index(dev_, rows, write_hash<i64>{ids.data(), rows});
    jagged::detail::for_each_index(dev_, codes.size(), write_hash<std::uint8_t>{codes.data(), 256});
    const auto scales = inputs(rows, 1);
    const auto table = jagged::quantized<Bits>(codes, scales);
    auto out = platform_.values(cat.count(), columns);
    record(
        std::to_string(Bits) + "-bit bags", w, reading(rows * (row_bytes + 12) + 4 * out.size()), out,
        [&] { jagged::gather_reduce(dev_, table, cat.over(ids), out, jagged::sum{}); },
        [=](const sample& s) {
          double total = 0, magnitude = 0;
          for (i64 t = 0; t < s.n; ++t) {
            const i64 id = hash_below(s.start + t, rows), bit = s.column * Bits;
            const i64 code = (hash_below(id * row_bytes + bit / 8, 256) >> bit % 8) % (1 << Bits);
            total += input_at(id) * static_cast<double>(code);
            magnitude += std::abs(input_at(id)) * static_cast<double>(code);
          }
          return expected{s.element(s.b), total, 1e-5 * magnitude};
        });
  }

  void indices(const workload& w) {
    const auto cat = jagged::catted_from_lengths(dev_, w.lengths);
    const auto pack = jagged::packed_from_lengths(dev_, cat);
    auto out = jagged::make_buffer<i64>(dev_, cat.total());
    const floor plain{"memset", platform_.memset_seconds(8 * cat.total()), 8 * cat.total()};
    record(
        "row_ids", w, plain, out, [&] { jagged::row_ids(dev_, cat, out); },
        [](const sample& s) {
          return expected{s.row(), static_cast<double>(s.b)};
        });
    record(
        "reversed_indices catted", w, plain, out, [&] { jagged::reversed_indices(dev_, cat, out); },
        [](const sample& s) {
          return expected{s.row(), static_cast<double>(s.start + s.n - 1 - s.t)};
        });
    record(
        "catted>packed indices", w, plain, out, [&] { jagged::gather_indices(dev_, cat, pack, out); },
        [](const sample& s) {
          return expected{s.packed_row, static_cast<double>(s.row())};
        });
  }

  /// Rebuilds layouts from lengths that only the device has.
  void building(const workload& w) {
    const auto lengths = jagged::to_device(dev_, w.lengths);
    const auto declared = jagged::with_total(lengths, w.total(), *std::max_element(w.lengths.begin(), w.lengths.end()));
    auto cat = jagged::catted_from_lengths(dev_, declared);
    auto pack = jagged::packed_from_lengths(dev_, declared);
    const double plain = platform_.memcpy_seconds(8 * w.count());
    results_.add("build catted vs memcpy of the lengths", w.name,
                 {platform_.seconds([&] { jagged::catted_from_lengths(dev_, declared, cat); }), plain, false});
    results_.add("build packed vs memcpy of the lengths", w.name,
                 {platform_.seconds([&] { jagged::packed_from_lengths(dev_, declared, pack); }), plain, false});
    verify(dev_, "building", samples_, jagged::gather_indices(dev_, cat, pack), [](const sample& s) {
      return expected{s.packed_row, static_cast<double>(s.row())};
    });
  }

  /// A serving step of three kernels: a layout from 32 new lengths, unpadding, and a sum.
  void small_batch(const workload& w) {
    constexpr i64 count = 32, width = 512, columns = 64;
    workload part{w.name, {w.lengths.begin(), w.lengths.begin() + std::min(count, w.count())}};
    for (i64& n : part.lengths) n = std::clamp<i64>(n, 1, width);
    const auto lengths = jagged::to_device(dev_, part.lengths);
    const auto pad = jagged::padded_from_lengths(dev_, part.lengths, width);
    const auto cells = inputs(part.count() * width, columns);
    auto tokens = platform_.values(part.total(), columns);
    auto out = platform_.values(part.count(), columns);
    jagged::catted<decltype(dev_)::space> cat;
    const double ours = platform_.seconds([&] {
      jagged::catted_from_lengths(dev_, jagged::with_total(lengths, part.total(), width), cat);
      jagged::copy(dev_, pad.over(jagged::reshape(cells.view(), {part.count(), width, columns})), cat.over(tokens));
      jagged::reduce(dev_, cat.over(tokens), out, jagged::sum{});
    });
    verify(dev_, "a small batch", samples_of(part, columns), out, [](sample s) {
      s.start = s.b * width;
      return sum_of(s);
    });
    const double launches = platform_.seconds([&] {
      for (int k = 0; k < 3; ++k) platform_.set(out.data(), 4);
    });
    results_.add("32 sequences vs three tiny memsets", w.name, {ours, launches, false});
  }

  const Platform& platform_;
  decltype(Platform::dev) dev_;
  i64 bytes_;
  std::string folder_;
  std::ofstream times_;
  table& results_;
  std::vector<sample> samples_;  // of the batch in hand
  std::map<std::string, std::map<std::string, double>> seconds_per_terabyte_;
};

}  // namespace bench
