// The sparse half of a recommender shaped like MLPerf's DLRM-DCNv2. Untrusted requests arrive sample by sample. They
// are merged into one batch, and each of 26 features is pooled from its own table, in its own format, into [B, 26 *
// 128].
#pragma once

#include <Eigen/Core>
#include <cstring>

#include "compare.hpp"

namespace recommender {

inline constexpr const char* file = __FILE__;
inline constexpr index_t features = 26, columns = 128;
inline constexpr int ids_in_feature[features] = {3, 2, 1, 2, 6, 1, 1,  1,   1,  7,  3, 8, 1,
                                                 6, 9, 5, 1, 1, 1, 12, 100, 27, 10, 3, 1, 1};
inline constexpr index_t rows_in_table[features] = {
    40'000'000, 39'060,     17'295,     7'424,      20'265,  3,      7'122, 1'543, 63,
    40'000'000, 3'067'956,  405'282,    10,         2'209,   11'938, 155,   4,     976,
    14,         40'000'000, 40'000'000, 40'000'000, 590'152, 12'973, 108,   36};

/// Plain floats or fp16, or rows as PyTorch prepacks them.
struct stored_table {
  int bits;
  jagged::buffer<std::uint8_t, 2> bytes;

  /// The larger a table is, the fewer bits it gets.
  stored_table(dice& roll, index_t rows, index_t most_rows)
      : bits(rows < 100         ? 32
             : rows < 10'000    ? 16
             : rows < 1'000'000 ? 8
                                : 4),
        bytes(output<std::uint8_t>(std::min(rows, most_rows), columns * bits / 8 + (bits <= 8 ? bits : 0))) {
    for (index_t r = 0; r < bytes.extent(0); ++r) {
      std::uint8_t* at = &bytes(r, 0);
      const auto put = [&](auto number) {
        at = std::copy_n(reinterpret_cast<std::uint8_t*>(&number), sizeof number, at);
      };
      const auto real = [&] { return static_cast<float>(roll.between(-64, 64)) / 1024; };
      for (index_t c = 0; bits <= 8 && c < columns * bits / 8; c += 2)
        put(static_cast<std::uint16_t>(roll.between(0, 65535)));
      for (index_t c = 0; c < (bits <= 8 ? 2 : columns); ++c)
        bits == 32 || bits == 8 ? put(real()) : put(Eigen::half(real()));
    }
  }
  template <class T>
  jagged::tensor_view<const T, 2> as() const {
    return jagged::view(reinterpret_cast<const T*>(bytes.data()), bytes.extent(0), columns);
  }
};

struct request {
  std::vector<std::int32_t> lengths;  // [samples, features]
  std::vector<std::int32_t> ids;
};

struct job {
  std::vector<stored_table> tables;
  std::vector<request> requests;
  index_t samples;
  std::vector<index_t> by_feature;  // the order that transposes [samples, features]
  jagged::buffer<float, 2> pooled = output<float>(samples, features* columns);

  explicit job(index_t batch = 512, index_t most_rows = 20'000) : samples(batch) {
    dice roll;
    for (const index_t rows : rows_in_table) tables.emplace_back(roll, rows, most_rows);
    for (index_t s = 0; s < samples; ++s) {
      request& last = s == 0 || roll.between(0, 31) == 0 ? requests.emplace_back() : requests.back();
      for (std::size_t f = 0; f < features; ++f) {
        last.lengths.push_back(ids_in_feature[f]);
        for (int k = 0; k < ids_in_feature[f]; ++k)
          last.ids.push_back(roll.between(0, static_cast<int>(tables[f].bytes.extent(0)) - 1));
      }
    }
    for (index_t i = 0; i < samples * features; ++i) by_feature.push_back(i % samples * features + i / samples);
  }
  auto results() const { return std::tie(pooled); }
};

struct with_jagged {
  std::vector<jagged::catted<>> layouts;
  std::vector<jagged::batch<jagged::catted<>, const std::int32_t, 1>> parts;
  jagged::catted<> merged, bags;
  std::vector<std::int32_t> merged_ids;
  jagged::spans<> reordered;
  jagged::owned_batch<jagged::catted<>, std::int32_t> ids;

  void operator()(const jagged::cpu& dev, job& j) {
    // A negative length, a wrong total or an id outside its table throws an error that names it.
    parts.clear();
    layouts.resize(j.requests.size());
    for (const request& r : j.requests) {
      jagged::catted_from_lengths(dev, jagged::with_total(r.lengths, static_cast<index_t>(r.ids.size())),
                                  layouts[parts.size()]);
      parts.push_back(layouts[parts.size()].over(r.ids));
    }
    jagged::join_layouts(dev, parts, merged);
    merged_ids.resize(static_cast<std::size_t>(merged.total()));
    jagged::join_batches(dev, parts, merged.over(merged_ids));
    jagged::select_sequences(dev, merged, j.by_feature, reordered);
    jagged::to_catted(dev, reordered.over(merged_ids), ids);
    for (index_t f = 0; f < features; ++f) pool(dev, j, f);
  }

  void pool(const jagged::cpu& dev, job& j, index_t f) {
    jagged::catted_from_offsets(dev, jagged::slice(ids.layout().offsets(), 0, f * j.samples, (f + 1) * j.samples + 1),
                                bags);
    const auto out = jagged::slice(j.pooled.view(), 1, f * columns, (f + 1) * columns);
    const auto from = [&](const auto& table) {
      jagged::gather_reduce(dev, table, bags.over(ids.values()), out, jagged::sum{});
    };
    const stored_table& table = j.tables[static_cast<std::size_t>(f)];
    if (table.bits == 32) from(table.as<float>());
    if (table.bits == 16) from(table.as<Eigen::half>());
    if (table.bits == 8) from(jagged::quantized_from_rowwise<8>(table.bytes));
    if (table.bits == 4) from(jagged::quantized_from_rowwise<4>(table.bytes));
  }
};

struct by_hand {
  template <class T>
  static float real_at(const std::uint8_t* bytes, index_t i) {
    T number;
    std::memcpy(static_cast<void*>(&number), bytes + i * index_t{sizeof number}, sizeof number);
    return static_cast<float>(number);
  }

  static void add_row(const stored_table& table, const std::uint8_t* __restrict row, float* __restrict sum) {
    if (table.bits == 32) {
      for (index_t c = 0; c < columns; ++c) sum[c] += real_at<float>(row, c);
    } else if (table.bits == 16) {
      for (index_t c = 0; c < columns; ++c) sum[c] += real_at<Eigen::half>(row, c);
    } else if (table.bits == 8) {
      const float scale = real_at<float>(row + columns, 0), bias = real_at<float>(row + columns, 1);
      for (index_t c = 0; c < columns; ++c) sum[c] += scale * static_cast<float>(row[c]) + bias;
    } else {
      const float scale = real_at<Eigen::half>(row + columns / 2, 0), bias = real_at<Eigen::half>(row + columns / 2, 1);
      for (index_t c = 0; c < columns / 2; ++c) {
        sum[2 * c] += scale * static_cast<float>(row[c] & 15) + bias;
        sum[2 * c + 1] += scale * static_cast<float>(row[c] >> 4) + bias;
      }
    }
  }

  void operator()(job& j) const {
    float* sum = j.pooled.data();
    for (const request& r : j.requests) {
      const std::int32_t* id = r.ids.data();
      const std::int32_t* const end = id + r.ids.size();
      for (std::size_t i = 0; i < r.lengths.size(); ++i, sum += columns) {
        if (r.lengths[i] < 0 || r.lengths[i] > end - id) throw std::runtime_error("a length is out of range");
        const stored_table& table = j.tables[i % features];
        std::fill_n(sum, columns, 0.0F);
        for (const std::int32_t* const stop = id + r.lengths[i]; id < stop; ++id) {
          if (*id < 0 || *id >= table.bytes.extent(0)) throw std::runtime_error("an id is outside its table");
          add_row(table, &table.bytes(*id, 0), sum);
        }
      }
      if (id != end) throw std::runtime_error("the lengths do not add up");
    }
  }
};

}  // namespace recommender
