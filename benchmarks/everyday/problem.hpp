// The inputs and outputs of the everyday calls, and their plain loops.
#pragma once

#include <cstdint>
#include <vector>

namespace everyday {

using i64 = std::int64_t;

inline constexpr i64 table_rows = 5000;
inline constexpr i64 groups = 64;
inline constexpr i64 heads = 4;

/// Sequences are catted. `ids` name rows of `table`, and `keys` groups; a fifth of each is -1.
struct problem {
  i64 count, total, width, columns;
  const std::vector<std::vector<float>>* rows;
  const i64 *offsets, *best, *positions, *restarting, *ids, *keys, *grouped;
  const std::int32_t* labels;
  const std::uint8_t* mask;
  const float *x, *table;
  float* out;
  i64 *first, *second, *new_offsets;
};

/// Each makes the checks that the library's call does, as it goes.
void to_catted(const problem& p);
void to_padded(const problem& p);
void take_one(const problem& p);
void take_all(const problem& p);
void overwrite(const problem& p);
void merge(const problem& p);
void copy_groups(const problem& p);
void bags(const problem& p);
void head_bags(const problem& p);
void group(const problem& p);
void count(const problem& p);
void runs(const problem& p);
void restarts(const problem& p);
void pairs(const problem& p);
void products(const problem& p);
void each_token(const problem& p);

}  // namespace everyday
