// Turns a fuzzer's bytes into layouts. The model says which inputs are valid, and exactly those must be accepted.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <jagged/jagged.hpp>
#include <optional>
#include <variant>

#include "../support/model.hpp"

inline void insist(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "wrong: %s\n", what);
  std::abort();
}

template <class Call>
bool is_refused(const Call& call) {
  try {
    call();
    return false;
  } catch (const jagged::error&) {
    return true;
  }
}

class byte_stream {
 public:
  byte_stream(const std::uint8_t* data, std::size_t size) : next_(data), end_(data + size) {}

  i64 below(i64 end) { return next_ == end_ ? 0 : *next_++ % end; }
  /// Mostly small, and otherwise next to a power of two of either sign.
  i64 number() {
    const i64 first = below(256);
    if (first < 224) return first < 128 ? first % 8 : first % 48;
    if (first < 232) return 223 - first;
    const std::uint64_t power = std::uint64_t{1} << below(64);
    return static_cast<i64>((first % 2 == 0 ? power : 0 - power) + static_cast<std::uint64_t>(first % 3 - 1));
  }
  ints numbers(i64 count) {
    ints out = filled(count);
    for (i64& n : out) n = number();
    return out;
  }

 private:
  const std::uint8_t* next_;
  const std::uint8_t* end_;
};

struct fuzzed_layout {
  std::variant<jagged::catted<>, jagged::packed<>, jagged::padded<>, jagged::spans<>> any;
  nested rows;
  i64 row_count = 0;
  i64 width = -1;  // if it is padded
};

inline constexpr i64 limit = i64{1} << 56;
inline constexpr i64 most_rows = 3000;  // larger layouts are built, but not used

inline bool all_within(const ints& values, i64 low, i64 high) {
  return std::all_of(values.begin(), values.end(), [&](i64 n) { return n >= low && n <= high; });
}

/// There are too few for their sum to overflow.
inline bool are_lengths(const ints& lengths) { return all_within(lengths, 0, limit) && model::sum(lengths) <= limit; }

class layout_fuzzer {
 public:
  layout_fuzzer(const jagged::cpu& dev, byte_stream& bytes) : dev_(dev), bytes_(bytes) {}

  /// Nothing if the input was bad or is too large to use.
  std::optional<fuzzed_layout> from_lengths(const ints& lengths) {
    const bool valid = are_lengths(lengths);
    insist(valid != jagged::validate_lengths(lengths).has_value(), "validate_lengths");
    const i64 total = valid ? model::sum(lengths) : 0;
    switch (bytes_.below(4)) {
      case 0:
        if (!built(valid, total, [&] { return jagged::catted_from_lengths(dev_, lengths); })) return {};
        return with_rows(model::catted(lengths));
      case 1:
        if (total > most_rows || !built(valid, total, [&] { return jagged::packed_from_lengths(dev_, lengths); }))
          return {};
        return with_rows(model::packed(lengths, model::by_falling_length(lengths)));
      case 2: return padded(lengths, valid);
      default: return spans(lengths, valid);
    }
  }

  std::optional<fuzzed_layout> from_anything() {
    const ints given = bytes_.numbers(bytes_.below(40));
    switch (bytes_.below(6)) {
      case 0: return from_offsets(given);
      case 1: return from_batch_sizes(given);
      case 2: return from_mask(len(given));
      default: return from_lengths(given);
    }
  }

 private:
  template <class Build>
  bool built(bool valid, i64 rows, const Build& build) {
    insist(valid != is_refused([&] { result_.any = build(); }),
           valid ? "good input was refused" : "bad input was taken");
    result_.row_count = rows;
    result_.width = -1;
    return valid && rows <= most_rows;
  }

  fuzzed_layout with_rows(const nested& rows, i64 width = -1) const {
    return {result_.any, rows, result_.row_count, width};
  }

  jagged::align side(bool to_back) const { return to_back ? jagged::align::back : jagged::align::front; }

  std::optional<fuzzed_layout> padded(const ints& lengths, bool valid) {
    const i64 width = bytes_.below(2) == 0 && valid ? model::longest(lengths) : bytes_.number();
    const bool to_back = bytes_.below(2) == 0;
    valid = valid && all_within({width}, model::longest(lengths), limit / std::max<i64>(len(lengths), 1));
    const auto build = [&] { return jagged::padded_from_lengths(dev_, lengths, width, side(to_back)); };
    if (!built(valid, valid ? width * len(lengths) : 0, build) || width > most_rows) return {};
    return with_rows(model::padded(lengths, width, to_back), width);
  }

  std::optional<fuzzed_layout> spans(const ints& lengths, bool valid) {
    const ints starts = bytes_.numbers(len(lengths));
    i64 rows = 0;
    for (i64 b = 0; valid && b < len(lengths); ++b) {
      valid = all_within({nth(starts, b)}, 0, limit - nth(lengths, b));
      if (valid && nth(lengths, b) > 0) rows = std::max(rows, nth(starts, b) + nth(lengths, b));
    }
    if (!built(valid, rows, [&] { return jagged::spans_from_starts(dev_, starts, lengths); })) return {};
    return with_rows(model::from_starts(starts, lengths));
  }

  std::optional<fuzzed_layout> from_offsets(ints offsets) {
    if (bytes_.below(2) == 0) std::sort(offsets.begin(), offsets.end());
    const bool valid =
        !offsets.empty() && all_within(offsets, 0, limit) && std::is_sorted(offsets.begin(), offsets.end());
    insist(valid != jagged::validate_offsets(offsets).has_value(), "validate_offsets");
    if (!built(valid, valid ? offsets.back() : 0, [&] { return jagged::catted_from_offsets(dev_, offsets); }))
      return {};
    nested rows;
    for (i64 b = 0; b + 1 < len(offsets); ++b)
      rows.push_back(model::iota(nth(offsets, b + 1) - nth(offsets, b), nth(offsets, b)));
    return with_rows(rows);
  }

  std::optional<fuzzed_layout> from_batch_sizes(ints sizes) {
    if (bytes_.below(4) > 0) std::sort(sizes.rbegin(), sizes.rend());
    ints order = model::iota(bytes_.below(50));
    for (i64& b : order) std::swap(b, nth(order, bytes_.below(len(order))));
    if (!order.empty() && bytes_.below(4) == 0) nth(order, bytes_.below(len(order))) = bytes_.number();
    const ints all = model::iota(len(order));
    const bool valid = std::is_permutation(order.begin(), order.end(), all.begin()) &&
                       all_within(sizes, 0, len(order)) && std::is_sorted(sizes.rbegin(), sizes.rend());
    const auto build = [&] { return jagged::packed_from_batch_sizes(dev_, sizes, order); };
    if (!built(valid, valid ? model::sum(sizes) : 0, build)) return {};
    const ints by_rank = model::count_above(sizes);
    ints lengths(order.size());
    for (i64 rank = 0; rank < len(by_rank); ++rank) nth(lengths, nth(order, rank)) = nth(by_rank, rank);
    return with_rows(model::packed(lengths, order));
  }

  std::optional<fuzzed_layout> from_mask(i64 count) {
    const i64 width = bytes_.below(20);
    const bool to_back = bytes_.below(2) == 0;
    ints cells, lengths;
    bool valid = true;
    for (i64 b = 0; b < count; ++b) {
      ints row = model::fitted(filled<i64>(bytes_.below(width + 1), 1), width, false);
      if (width > 0 && bytes_.below(32) == 1) nth(row, bytes_.below(width)) *= -1;
      valid = valid && std::is_sorted(row.rbegin(), row.rend());
      lengths.push_back(std::count(row.begin(), row.end(), 1));
      for (const i64 cell : to_back ? model::reversed(row) : row) cells.push_back(cell);
    }
    const auto build = [&] {
      return jagged::padded_from_mask(dev_, jagged::view(cells.data(), count, width), side(to_back), -1);
    };
    if (!built(valid, count * width, build)) return {};
    return with_rows(model::padded(lengths, width, to_back), width);
  }

  const jagged::cpu& dev_;
  byte_stream& bytes_;
  fuzzed_layout result_;
};
