// Runs: stretches of tokens that the walk over a batch hands to the kernels, a queue at a time.
// The walk is compiled once for each map, and the kernels once for each instruction set.
#pragma once

#include <cstring>

#include <jagged/backend/cpu/device.hpp>
#include <jagged/backend/cpu/simd/memory.hpp>
#include <jagged/layout/addressing.hpp>
#include <jagged/layout/maps.hpp>

namespace jagged::detail {

/// `count` tokens from `to_token` of the sequence at `to`, and their source. A `from_token` of `none` means the fill.
struct run {
  index_t to;
  index_t from;
  index_t to_token;
  index_t from_token;
  index_t count;
};

/// The runs of tokens [begin, end) of one sequence. Once inlined, it lives in registers.
template <class Map>
struct run_list {
  index_t t[map_traits<Map>::most_runs];
  index_t source[map_traits<Map>::most_runs];
  index_t count[map_traits<Map>::most_runs];

  JAGGED_DETAIL_INLINE run_list(const Map& map, index_t begin, index_t end, index_t n) {
    int i = 0;
    map_traits<Map>::runs(map, begin, end, n, [&](index_t first, index_t from, index_t size) {
      t[i] = first;
      source[i] = from;
      count[i++] = size;
    });
  }
};

enum class streaming {
  off,
  lines,  // whole cache lines of long runs bypass the cache
  all,    // everything does: rows are wide, adjacent and aligned to 16 bytes
};

/// What all runs of a queue share.
struct run_format {
  const move_job* job;
  index_t bytes;  // of a row's piece
  index_t to_stride;
  index_t from_stride;
  const index_t* to_steps;
  const index_t* from_steps;
  int step;          // of the source token
  index_t sequence;  // whose inner strides apply
  streaming stream;
  isa vectors;
  bool has_pattern;  // whether the fill repeats within `pattern`
  bytes16 pattern;
  bool large;  // too large for the nearest caches, so worth prefetching

  /// Whether a feed of dense_runs.inc can write the runs.
  bool suits_feeds(payload what) const {
    if (to_steps != nullptr || from_steps != nullptr || to_stride != bytes || bytes % 4 != 0) return false;
    const bool backward = from_stride * step == -bytes && (bytes == 4 || bytes == 8 || bytes == 16);
    return what == payload::numbers || from_stride * step == bytes || backward;
  }
  index_t to_address(const run& r, index_t i = 0) const {
    return r.to + (to_steps != nullptr ? to_steps[r.to_token + i] : r.to_token + i) * to_stride;
  }
  index_t from_address(const run& r, index_t i = 0) const {
    const index_t t = r.from_token + i * step;
    return r.from + (from_steps != nullptr ? from_steps[t] : t) * from_stride;
  }
};

/// Repeats the fill over 16 bytes, if its size allows that.
inline bool repeat_fill(const move_job& job, bytes16& pattern) {
  const index_t fill = address_of(job.fill);
  std::uint64_t halves[2] = {};
  switch (job.fill_bytes) {
    case 1: halves[0] = halves[1] = load<std::uint8_t>(fill) * 0x0101010101010101U; break;
    case 2: halves[0] = halves[1] = load<std::uint16_t>(fill) * 0x0001000100010001U; break;
    case 4: halves[0] = halves[1] = load<std::uint32_t>(fill) * 0x0000000100000001U; break;
    case 8: halves[0] = halves[1] = load<std::uint64_t>(fill); break;
    case 16: std::memcpy(halves, job.fill, sizeof halves); break;
    default: return false;
  }
  std::memcpy(&pattern, halves, sizeof halves);
  return true;
}

inline run_format format_runs(const cpu& dev, const move_job& job, int step) {
  const addressing& to = job.to;
  run_format f;
  f.job = &job;
  f.bytes = job.row.bytes;
  f.to_stride = to.token_stride;
  f.from_stride = job.from.token_stride;
  f.to_steps = to.step_offsets;
  f.from_steps = job.from.step_offsets;
  f.step = step;
  f.sequence = 0;
  f.stream = streaming::off;
  f.vectors = settings_of(dev).vectors;
  f.pattern = bytes16{};
  f.large = to.slots * f.bytes >= settings_of(dev).stream_bytes / 64;
  f.has_pattern = repeat_fill(job, f.pattern);
  if (JAGGED_DETAIL_X86 && job.row.pieces == 1 && to.slots * f.bytes >= settings_of(dev).stream_bytes) {
    const bool aligned =
        (f.bytes | f.to_stride | to.base | to.sequence_stride | to.own_bits) % 16 == 0 && to.own_ndim == 0;
    // Part of a packed layout has no ranks to walk by, so its rows are written far apart.
    const bool scattered = to.by_step() && !to.ranked();
    const bool adjacent = !scattered && (f.to_stride == f.bytes || to.sequence_stride == f.bytes);
    f.stream = aligned && adjacent && f.bytes >= cache_line ? streaming::all : streaming::lines;
  }
  return f;
}

}  // namespace jagged::detail
