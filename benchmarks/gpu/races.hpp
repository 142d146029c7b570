// The GPU races. They run on a platform: a device tag, a clock, and the floors that they are held against.
#pragma once

#include <functional>
#include <jagged/jagged.hpp>

#include "../table.hpp"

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
      copies(big, columns);
      reductions(big, columns);
      if (columns == 1) indices(big);
    }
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

  void record(const std::string& operation, i64 columns, const workload& w, i64 traffic, const char* floor_name,
              double floor, const std::function<void()>& call) {
    const double ours = platform_.seconds(call);
    const std::string row = operation + " D=" + std::to_string(columns);
    results_.add(row + " vs " + floor_name, w.name, {ours, floor, false});
    seconds_per_terabyte_[row][w.name] = ours / static_cast<double>(traffic + 8 * w.count()) * 1e12;
    times_ << operation << '\t' << columns << '\t' << w.name << '\t' << w.count() << '\t' << ours << '\n';
  }

  template <class From, class To, class Map = jagged::identity>
  void copy(const char* name, const workload& w, const From& from, const To& to, const Map& map = {}) {
    const i64 columns = from.values().shape().back();
    const i64 traffic = (from.layout().total() + to.layout().slots()) * columns * 4;
    record(name, columns, w, traffic, "memcpy", platform_.memcpy_seconds(traffic / 2),
           [&] { jagged::copy(dev_, from, to, map); });
  }

  void copies(const workload& w, i64 columns) {
    const auto cat = jagged::catted_from_lengths(dev_, w.lengths);
    const auto pack = jagged::packed_from_lengths(dev_, cat);
    auto x = platform_.values(cat.total(), columns);
    auto y = platform_.values(cat.total(), columns);
    copy("catted>packed", w, cat.over(x), pack.over(y));
    copy("packed>catted", w, pack.over(x), cat.over(y));
    copy("reverse catted", w, cat.over(x), cat.over(y), jagged::reverse{});

    const workload part = w.prefix(4 * columns, true, 4 * bytes_);
    if (part.total() == 0) return;
    const auto head = jagged::catted_from_lengths(dev_, part.lengths);
    const auto pad = jagged::padded_from_lengths(dev_, head, head.max_length());
    auto cells = platform_.values(pad.slots(), columns);
    const auto padded = pad.over(jagged::reshape(cells.view(), {pad.count(), pad.width(), columns}));
    copy("catted>padded", part, head.over(x), padded);
    copy("padded>catted", part, padded, head.over(y));
  }

  void reductions(const workload& w, i64 columns) {
    const auto cat = jagged::catted_from_lengths(dev_, w.lengths);
    const auto x = platform_.values(cat.total(), columns);
    auto out = platform_.values(cat.count(), columns);
    const i64 traffic = (cat.total() + cat.count()) * columns * 4;
    const double floor = platform_.read_seconds(traffic);
    const auto sum = [&] { jagged::reduce(dev_, cat.over(x), out, jagged::sum{}); };
    record("sum", columns, w, traffic, "reading", floor, sum);
    record("max", columns, w, traffic, "reading", floor,
           [&] { jagged::reduce(dev_, cat.over(x), out, jagged::max{}); });
    if (columns > 1) return;
    const double theirs = platform_.segmented_sum_seconds(x.data(), cat.offsets().data(), cat.count(), out.data());
    results_.add("sum D=1 vs cub::DeviceSegmentedReduce", w.name, {platform_.seconds(sum), theirs, false});
  }

  void indices(const workload& w) {
    const auto cat = jagged::catted_from_lengths(dev_, w.lengths);
    const auto pack = jagged::packed_from_lengths(dev_, cat);
    auto out = jagged::make_buffer<i64>(dev_, cat.total());
    const i64 traffic = 8 * cat.total();
    const double floor = platform_.memset_seconds(traffic);
    record("row_ids", 1, w, traffic, "memset", floor, [&] { jagged::row_ids(dev_, cat, out); });
    record("reversed_indices catted", 1, w, traffic, "memset", floor,
           [&] { jagged::reversed_indices(dev_, cat, out); });
    record("reversed_indices packed", 1, w, traffic, "memset", floor,
           [&] { jagged::reversed_indices(dev_, pack, out); });
    record("catted>packed indices", 1, w, traffic, "memset", floor,
           [&] { jagged::gather_indices(dev_, cat, pack, out); });
  }

  const Platform& platform_;
  decltype(Platform::dev) dev_;
  i64 bytes_;
  std::string folder_;
  std::ofstream times_;
  table& results_;
  std::map<std::string, std::map<std::string, double>> seconds_per_terabyte_;
};

}  // namespace bench
