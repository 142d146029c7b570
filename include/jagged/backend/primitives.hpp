// Everything that a back end provides. Operations are written once on these, and find them by the type of `dev`.
//
// Functors are named types with JAGGED_HOST_DEVICE members, so that users need no `--extended-lambda`. Pointers are in
// the memory of `dev`. On a GPU each call only queues work, and does nothing after a fault.
//
// Memory
//   allocate(dev, bytes, lifetime)       An `allocation`. Scratch memory comes from the tag's allocator.
//   clear(dev, data, bytes)              Writes zeros.
//   host_of(dev)                         The `cpu` for the host's share of a call.
//
// Loops, in any order
//   for_each_index(dev, n, f, bytes)     `f(i)` for each i in [0, n). A call costs about as much as moving `bytes`.
//   for_each_segment(dev, count, offsets, total, f, bytes)
//                                        `f(b, begin, end)` on segments that cover at most `total` tokens, balanced for
//                                        any lengths. A GPU's are single tokens. A token costs about `bytes`.
//   for_each_whole(dev, count, offsets, f, bytes)
//                                        `f(b)` for each sequence, balanced by tokens as far as that allows.
//   for_each_by_step(dev, count, offsets, total, max_length, f)
//                                        `f(place, t, b)` for each token, where `place` counts by t and then by b.
//
// Integers
//   check(dev, argument, n, test)        Stops the operation at the fault `test(i)` of the lowest i that has one. The
//                                        CPU throws at once; a GPU skips all later work, and its next wait throws.
//   scan(dev, n, value, store)           `store(i, value(0) + ... + value(i - 1))` for i in [0, n]. The total fits.
//   count_below(dev, n, key, values, store)
//                                        For rising keys and each v in [0, values): `store(v, the keys below v)`.
//   sort_by_key(dev, n, key, max_key, order, spare)
//                                        The stable order of [0, n) by `key(i)`. `spare` is n words to work in.
//   group_by_key(dev, n, key, groups, order, offsets)
//                                        The same for keys in [0, groups), and the groups + 1 offsets into that order.
//   first_positions(dev, n, key, first)  `first[k]` becomes the lowest i whose key is k, for keys in [0, n).
//   run_steps(dev, size, record, steps...)
//                                        Only on a GPU: the steps below in turn, each of about `size` items, in one
//                                        launch if that is small. Then the current fault goes to `record`, unless null.
//   key_groups                           See below.
//
// Moving
//   move_rows<payload>(dev, job, map)    Writes each slot of `job.to` from the token that `map` names in `job.from`, or
//                                        with the fill. With `payload::numbers` it writes that token's address instead.
//                                        A GPU's also takes `owed_checks`, which it makes first.
//   gather_rows(dev, job, index)         Row i < `job.to.slots` comes from row `index(i)`, or is the fill for `none`.
//   copy_views(dev, copies, count)       Carries out `view_copy`s, which are on the host and not empty, in any order.
//
// Computing. The same call gives the same bits on every run, and on any number of threads.
//   run_column_op<Reach>(dev, job, op)   Runs an operation of math/column_ops.hpp on each column of each sequence.
//   run_recurrence(dev, job, types)      h = y * h + x along each column, from and to the job's state if it has one.
//   run_convolution(dev, job, types)     Convolves each column with the taps in y, and replaces the job's histories.
//   run_windows(dev, job, op)            Reduces the last `job.window` tokens at each token.
//   scatter_rows(dev, job, key, check_keys, op)
//                                        Row r of `job.to` becomes the sum, minimum or maximum of the rows i of
//                                        `job.from` whose `key(i)` is r. Other keys go nowhere. `check_keys()` is
//                                        called before anything is written, unless all keys are seen to name a row.
//   sort_sequences<T>(dev, job)          Sorts each sequence of numbers stably, with NaN largest and -0 equal to 0.
#pragma once

#include <jagged/core/arguments.hpp>

namespace jagged::detail {

/// A functor for `for_each_segment`: `f(b, t)` for each token.
template <class F>
struct token_by_token {
  F f;

  JAGGED_DETAIL_EITHER_SIDE
  JAGGED_HOST_DEVICE void operator()(index_t b, index_t begin, index_t end) const {
    for (index_t t = begin; t < end; ++t) f(b, t);
  }
};

template <class Device, class F>
void for_each_token(const Device& dev, index_t count, const index_t* offsets, index_t total, const F& f) {
  for_each_segment(dev, count, offsets, total, token_by_token<F>{f});
}

/// As `check`.
template <class Test>
struct check_step {
  const char* argument;
  index_t n;
  Test test;
};

/// As `scan`, into the library's own memory.
template <class Value>
struct scan_step {
  index_t n;
  Value value;
  index_t* out;
};

/// As `for_each_index`.
template <class F>
struct loop_step {
  index_t n;
  F f;
};

struct no_step {};

template <class Test>
check_step(const char*, index_t, Test) -> check_step<Test>;
template <class Value>
scan_step(index_t, Value, index_t*) -> scan_step<Value>;
template <class F>
loop_step(index_t, F) -> loop_step<F>;

template <class Device, class Test>
void run_step(const Device& dev, const check_step<Test>& step) {
  if (step.n > 0) check(dev, step.argument, step.n, step.test);
}
template <class Device, class Value>
void run_step(const Device& dev, const scan_step<Value>& step) {
  scan(dev, step.n, step.value, writer(step.out));
}
template <class Device, class F>
void run_step(const Device& dev, const loop_step<F>& step) {
  if (step.n > 0) for_each_index(dev, step.n, step.f);
}
template <class Device>
void run_step(const Device& /*dev*/, no_step /*step*/) {}

/// A grouping in two stages, so that its size can be checked before its output is written.
/// `key_groups(dev, n, key, groups, starts)` writes the groups + 1 running sizes to `starts`. `list(kept, offsets, out,
/// room)` then writes the items of each group g < kept to `out` from `offsets[g]`, and `none` up to `offsets[g + 1]`.
/// It may change `starts`.
template <class Device, class Key, class Index, memory Space = Device::space>
class key_groups;

}  // namespace jagged::detail
