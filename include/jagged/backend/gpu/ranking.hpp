// Sorting by counting the tokens that come first: for short sequences, and for the few candidates of a top_k.
#pragma once

#include <jagged/backend/gpu/expand.hpp>
#include <jagged/backend/primitives.hpp>
#include <jagged/math/numbers.hpp>

namespace jagged::detail {

/// An unsigned number in the order of the element at (b, t).
template <class T>
struct sort_key {
  using number = accumulated<T>;
  static constexpr int bits = 8 * sizeof(number);
  static constexpr std::uint64_t all = UINT64_MAX >> (64 - bits);
  static constexpr std::uint64_t sign = std::uint64_t{1} << (bits - 1);

  token_rows rows;
  bool descending;

  JAGGED_HOST_DEVICE static std::uint64_t rising(number x) {
    if constexpr (std::is_floating_point_v<number>) {
      std::conditional_t<bits == 32, std::uint32_t, std::uint64_t> pattern = 0;
      if (x != 0) memcpy(&pattern, &x, sizeof x);
      return is_nan(x) ? all : pattern ^ ((pattern & sign) != 0 ? all : sign);
    } else {
      return (static_cast<std::uint64_t>(x) ^ (std::is_signed_v<number> ? sign : 0)) & all;
    }
  }
  JAGGED_HOST_DEVICE static std::uint64_t at(address_t address, bool falling) {
    return rising(number_as<number>(*pointer_to<const T>(address))) ^ (falling ? all : 0);
  }
  JAGGED_HOST_DEVICE std::uint64_t operator()(index_t b, index_t t) const { return at(rows.cursor(b)(t), descending); }
};

/// Writes token t of sequence b, or the fill for `none`, as its result i.
template <class T>
JAGGED_HOST_DEVICE void write_result(const sort_job& job, index_t b, index_t i, index_t t, const T& fill = {}) {
  if (job.value_bytes > 0)
    *pointer_to<T>(job.values.cursor(b)(i)) = t == none ? fill : *pointer_to<const T>(job.x.cursor(b)(t));
  if (job.position_bytes > 0) store_integer(job.positions.cursor(b)(i), job.position_bytes, t);
}

/// Puts a token of a sequence of up to `ranked_tokens` in its place.
template <class T>
struct rank_token {
  sort_job job;

  JAGGED_HOST_DEVICE void operator()(index_t b, index_t t) const {
    if (job.x.length(b) > ranked_tokens) return;
    const auto n = static_cast<int>(job.x.length(b));
    const auto keep = static_cast<int>(min(job.keep, n));
    const row_cursor x = job.x.cursor(b);
    const std::uint64_t own = sort_key<T>::at(x(t), job.descending);
    int rank = 0;
    for (int u = 0; u < n && rank < keep; ++u) {
      const std::uint64_t other = sort_key<T>::at(x(u), job.descending);
      rank += u < t ? other <= own : other < own;
    }
    if (rank < keep) write_result<T>(job, b, rank, t);
  }
};

/// Writes an item of `[count, keep]` if that is past the end of its sequence.
template <class T>
struct fill_results {
  sort_job job;
  T fill;

  JAGGED_HOST_DEVICE void operator()(index_t item) const {
    if (item % job.keep >= job.x.length(item / job.keep))
      write_result(job, item / job.keep, item % job.keep, none, fill);
  }
};

/// No two are equal, and `last()` comes after all real ones.
struct candidate {
  std::uint64_t key;
  index_t position;

  JAGGED_DETAIL_DEVICE static candidate last() { return {UINT64_MAX, index_max}; }
  JAGGED_DETAIL_DEVICE bool operator<(const candidate& other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};

/// Finds the first `job.keep` tokens of sequences longer than `ranked_tokens`, a block to each. It runs twice if some
/// are longer than a chunk: first on their chunks, and then on whole sequences or what their chunks have kept.
template <class T>
struct select_kernel {
  struct shared {
    candidate pool[selected_tokens * chunk_tokens / block_threads];
    candidate best[selected_tokens];
    candidate limit;
    int pooled;
  };

  sort_job job;
  chunking cut;
  index_t slots;  // the chunks' the first time, and 0 the second
  candidate* kept;

  template <class Thread>
  JAGGED_DETAIL_DEVICE void operator()(const Thread& thread, shared& memory) const {
    const auto keep = static_cast<int>(job.keep);
    for (index_t item = thread.block(); item < (slots > 0 ? slots : cut.count); item += thread.blocks()) {
      const chunking::chunk own = slots > 0 ? cut.in_slot(item) : chunking::chunk{item, 0};
      const index_t b = own.sequence;
      if (b == none || job.x.length(b) <= ranked_tokens) continue;
      const index_t begin = own.number * cut.size;
      const bool merges = slots == 0 && job.x.length(b) > cut.size;
      const index_t items = merges ? cut.chunks(b) * keep : min(job.x.length(b) - begin, cut.size);
      const row_cursor x = job.x.cursor(b);
      for (index_t done = 0; done < items;) {
        const int carried = done > 0 ? keep : 0;
        const auto fresh = static_cast<int>(min(items - done, chunk_tokens - carried));
        select(thread, memory, fresh + carried, [&](int i) {
          const index_t at = begin + done + i;
          if (i >= fresh) return memory.best[i - fresh];
          return merges ? kept[cut.slot(b, at / keep) * keep + at % keep]
                        : candidate{sort_key<T>::at(x(at), job.descending), at};
        });
        done += fresh;
      }
      if (thread.index() >= keep) continue;
      if (slots > 0) {
        kept[item * keep + thread.index()] = memory.best[thread.index()];
      } else {
        write_result<T>(job, b, thread.index(), memory.best[thread.index()].position);
      }
    }
  }

  /// Sets `best` to the first of the n candidates `load(i)`, at most a chunk. Each thread finds the first of its own.
  /// The `keep`-th of those is a limit that only `keep` threads' candidates can meet, and the few that do are ranked.
  template <class Thread, class Load>
  JAGGED_DETAIL_DEVICE void select(const Thread& thread, shared& memory, int n, const Load& load) const {
    const auto keep = static_cast<int>(job.keep);
    const auto rank_of = [&](const candidate& own, int among) {
      int rank = 0;
      for (int j = 0; j < among && rank < keep; ++j) rank += memory.pool[j] < own;
      return rank;
    };
    candidate first = candidate::last();
    for (int i = thread.index(); i < n; i += block_threads) {
      const candidate next = load(i);
      if (next < first) first = next;
    }
    memory.pool[thread.index()] = first;
    if (thread.index() == 0) {
      memory.limit = candidate::last();
      memory.pooled = 0;
    }
    thread.barrier();
    if (first < candidate::last() && rank_of(first, block_threads) == keep - 1) memory.limit = first;
    thread.barrier();
    const candidate limit = memory.limit;
    for (int i = thread.index(); i < n && !(limit < first); i += block_threads) {
      const candidate next = load(i);
      if (!(limit < next) && next < candidate::last()) memory.pool[thread.atomic_add(&memory.pooled, 1)] = next;
    }
    thread.barrier();
    const int pooled = memory.pooled;
    if (thread.index() >= pooled && thread.index() < keep) memory.best[thread.index()] = candidate::last();
    for (int i = thread.index(); i < pooled; i += block_threads) {
      const int rank = rank_of(memory.pool[i], pooled);
      if (rank < keep) memory.best[rank] = memory.pool[i];
    }
    thread.barrier();
  }
};

inline bool can_rank(const sort_job& job) { return job.x.max_length <= ranked_tokens || job.keep <= selected_tokens; }

/// `sort_sequences`, if `can_rank`. It takes scratch memory only for `keep` candidates of each chunk.
template <class T, class Runtime>
void rank_sequences(const gpu<Runtime>& dev, const sort_job& job) {
  const token_rows& at = job.x;
  if (job.keep == 0) return;
  if (job.fill != nullptr)
    for_each_index(dev, at.count * job.keep, fill_results<T>{job, *static_cast<const T*>(job.fill)});
  for_each_token(dev, at.count, at.offsets, job.total, rank_token<T>{job});
  if (at.max_length <= ranked_tokens) return;
  const chunking cut{at.offsets, at.count, chunk_tokens};
  const index_t slots = at.max_length > cut.size ? 2 * divide_up(job.total, cut.size) : 0;
  const scratch<candidate> kept(dev, slots * job.keep);
  launch(dev, slots, select_kernel<T>{job, cut, slots, kept.data()});
  launch(dev, at.count, select_kernel<T>{job, cut, 0, kept.data()});
}

}  // namespace jagged::detail
