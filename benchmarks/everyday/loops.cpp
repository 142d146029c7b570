// The loops that a user would write in place of the everyday calls.
#include <algorithm>
#include <stdexcept>

#include "problem.hpp"

namespace everyday {
namespace {

bool is_present(i64 index, i64 end) {
  if (index < -1 || index >= end) throw std::out_of_range("index");
  return index >= 0;
}

template <class Merge>
void scatter(const problem p, const Merge& merge) {
  for (i64 i = 0; i < p.total; ++i) {
    if (!is_present(p.ids[i], table_rows)) continue;
    if (p.columns == 1) {
      merge(p.out[p.ids[i]], p.x[i]);
    } else {
      for (i64 c = 0; c < p.columns; ++c) merge(p.out[p.ids[i] * p.columns + c], p.x[i * p.columns + c]);
    }
  }
}

template <bool Within>
void list_pairs(const problem p) {
  for (i64 b = 0, n = 0; b < p.count; p.new_offsets[++b] = n) {
    for (i64 i = p.offsets[b], end = p.offsets[b + 1]; i < end; ++i) {
      for (i64 j = Within ? i + 1 : p.offsets[b]; j < end; ++j, ++n) p.first[n] = i, p.second[n] = j;
    }
  }
}

}  // namespace

void to_catted(const problem& p) {
  i64 b = 0, n = 0;
  for (const std::vector<float>& row : *p.rows)
    p.new_offsets[++b] = n = std::copy(row.begin(), row.end(), p.out + n) - p.out;
}

void to_padded(const problem& p) {
  std::size_t width = 0;
  for (const std::vector<float>& row : *p.rows) width = std::max(width, row.size());
  float* out = p.out;
  for (const std::vector<float>& row : *p.rows)
    out = std::fill_n(std::copy(row.begin(), row.end(), out), width - row.size(), 0.0F);
}

void take_one(const problem& given) {
  const problem p = given;
  for (i64 b = 0; b < p.count; ++b)
    p.first[b] = is_present(p.best[b], p.offsets[b + 1] - p.offsets[b]) ? p.offsets[b] + p.best[b] : -1;
}

void take_all(const problem& given) {
  const problem p = given;
  for (i64 b = 0; b < p.count; ++b) {
    for (i64 start = p.offsets[b], end = p.offsets[b + 1], i = start; i < end; ++i)
      p.first[i] = is_present(p.positions[i], end - start) ? start + p.positions[i] : -1;
  }
}

void overwrite(const problem& p) {
  scatter(p, [](float& to, float x) { to = x; });
}
void merge(const problem& p) {
  scatter(p, [](float& to, float x) { to += x; });
}

void copy_groups(const problem& given) {
  const problem p = given;
  for (i64 i = 0; p.columns == 1 && i < p.total; ++i) p.out[i] = p.x[p.grouped[i]];
  for (i64 i = 0; p.columns > 1 && i < p.total; ++i)
    std::copy_n(p.x + p.grouped[i] * p.columns, p.columns, p.out + i * p.columns);
}

void bags(const problem& given) {
  const problem p = given;
  for (i64 b = 0; b < p.count; ++b) {
    float* __restrict const out = p.out + b * p.columns;
    std::fill_n(out, p.columns, 0.0F);
    for (i64 i = p.offsets[b]; i < p.offsets[b + 1]; ++i) {
      if (!is_present(p.ids[i], table_rows)) continue;
      for (i64 c = 0; c < p.columns; ++c) out[c] += p.table[p.ids[i] * p.columns + c];
    }
  }
}

void head_bags(const problem& given) {
  const problem p = given;
  for (i64 b = 0, size = p.columns / heads; b < p.count; ++b) {
    float* __restrict const out = p.out + b * p.columns;
    std::fill_n(out, p.columns, 0.0F);
    for (i64 i = p.offsets[b]; i < p.offsets[b + 1]; ++i) {
      for (i64 h = 0; is_present(p.ids[i], table_rows) && h < heads; ++h) {
        const float weight = p.x[i * heads + h];
        for (i64 c = h * size; c < (h + 1) * size; ++c) out[c] += weight * p.table[p.ids[i] * p.columns + c];
      }
    }
  }
}

void group(const problem& given) {
  const problem p = given;
  i64 next[groups] = {};
  for (i64 i = 0; i < p.total; ++i) {
    if (is_present(p.keys[i], groups)) ++next[p.keys[i]];
  }
  for (i64 g = 0; g < groups; ++g) p.new_offsets[g + 1] = p.new_offsets[g] + next[g], next[g] = p.new_offsets[g];
  for (i64 i = 0; i < p.total; ++i) {
    if (p.keys[i] >= 0) p.first[next[p.keys[i]]++] = i;
  }
  std::fill(p.first + p.new_offsets[groups], p.first + p.total, -1);
}

void count(const problem& p) {
  for (i64 b = 0; b < p.count; ++b)
    p.first[b] = std::count_if(p.mask + p.offsets[b], p.mask + p.offsets[b + 1], [](std::uint8_t x) { return x != 0; });
}

void runs(const problem& given) {
  const problem p = given;
  i64 n = 0;
  for (i64 b = 0; b < p.count; p.new_offsets[++b] = n) {
    for (i64 start = p.offsets[b], end = p.offsets[b + 1], i = start; i < end; ++i) {
      if (i == start || p.labels[i] != p.labels[i - 1]) p.first[n] = i, p.second[n++] = 0;
      ++p.second[n - 1];
    }
  }
  std::fill(p.first + n, p.first + p.total, -1);
  std::fill(p.second + n, p.second + p.total, 0);
}

void restarts(const problem& given) {
  const problem p = given;
  i64 b = 0;
  for (i64 i = 1; i < p.total; ++i) {
    if (p.restarting[i] <= p.restarting[i - 1]) p.new_offsets[++b] = i;
  }
  p.new_offsets[b + 1] = p.total;
}

void pairs(const problem& p) { list_pairs<true>(p); }
void products(const problem& p) { list_pairs<false>(p); }

void each_token(const problem& given) {
  const problem p = given;
  for (i64 b = 0; b < p.count; ++b) {
    for (i64 start = p.offsets[b], end = p.offsets[b + 1], i = start; i < end; ++i)
      p.first[i] = p.ids[i] * b + (i - start);
  }
}

}  // namespace everyday
