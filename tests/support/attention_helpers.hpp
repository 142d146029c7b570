// What the tests of attention share.
#pragma once

#include <jagged/attention.hpp>

#include "attention_model.hpp"

inline void require_columns(const std::vector<reals>& got, const std::vector<reals>& want, long double bound) {
  REQUIRE(got.size() == want.size());
  reals all_got, all_wanted;
  for (const reals& column : got) all_got.insert(all_got.end(), column.begin(), column.end());
  for (const reals& column : want) all_wanted.insert(all_wanted.end(), column.begin(), column.end());
  require_close(all_got, all_wanted, bound);
}

/// The columns of catted rows.
inline std::vector<reals> split_columns(const reals& values, const ints& lengths, i64 width) {
  std::vector<reals> columns;
  for (i64 b = 0, row = 0; b < len(lengths); row += nth(lengths, b++)) {
    for (i64 c = 0; c < width; ++c) {
      columns.emplace_back();
      for (i64 t = 0; t < nth(lengths, b); ++t) columns.back().push_back(nth(values, (row + t) * width + c));
    }
  }
  return columns;
}

inline jagged::buffer<float, 3> waves(i64 rows, i64 heads, i64 size, i64 step) {
  auto values = jagged::make_buffer<float>(device{}, rows, heads, size);
  i64 i = step - 1;
  for (float& x : values) x = static_cast<float>(std::sin(static_cast<double>(std::exchange(i, i + step))));
  return values;
}
