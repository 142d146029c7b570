// What `jagged::compiled` holds. Each list applies a macro to its entries: here to declare them, so that a program
// does not compile them, and in one of the sources in compiled/ to define them.
#pragma once

#include <jagged/backend/cpu/fold/scatter_rows.hpp>
#include <jagged/backend/cpu/move/gather_rows.hpp>
#include <jagged/backend/cpu/move/move_rows.hpp>
#include <jagged/backend/cpu/move/small_moves.hpp>
#include <jagged/backend/cpu/recur/run_recurrence.hpp>
#include <jagged/backend/cpu/recur/run_windows.hpp>
#include <jagged/backend/cpu/sort/sort_sequences.hpp>

#define JAGGED_DETAIL_DECLARE(...) extern template __VA_ARGS__;
#define JAGGED_DETAIL_DEFINE(...) template __VA_ARGS__;

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define JAGGED_DETAIL_MOVE(each, what, set, map) \
  each(void move_rows<payload::what, move_set::set, map>(const cpu&, const move_job&, const map&))
#define JAGGED_DETAIL_MOVES(each, what, set) \
  JAGGED_DETAIL_MOVE(each, what, set, identity) JAGGED_DETAIL_MOVE(each, what, set, sliced) \
  JAGGED_DETAIL_MOVE(each, what, set, reverse) JAGGED_DETAIL_MOVE(each, what, set, roll)
#define JAGGED_DETAIL_GATHER(each, T) \
  each(void gather_rows<read_at<T>>(const cpu&, const move_job&, const read_at<T>&)) \
  each(bool gather_small<T>(const cpu&, index_t, index_t, index_t, const T*, index_t, index_t))
#define JAGGED_DETAIL_SET(each, set, ...) \
  each(void run_kernels<kernel_set::set, __VA_ARGS__>(const cpu&, const column_job&, const __VA_ARGS__&))
#define JAGGED_DETAIL_COLUMNS(each, ...) JAGGED_DETAIL_SET(each, single, __VA_ARGS__) JAGGED_DETAIL_SET(each, general, __VA_ARGS__)
#define JAGGED_DETAIL_SMALL(each, set, ...) \
  each(bool reduce_small<kernel_set::set, __VA_ARGS__>(const cpu&, const small_reduction&, const __VA_ARGS__&))
#define JAGGED_DETAIL_REDUCE(each, op, T) \
  JAGGED_DETAIL_COLUMNS(each, reducing<op, T, result_of<op, T>>) \
  JAGGED_DETAIL_SMALL(each, single, reducing<op, T, result_of<op, T>>) \
  JAGGED_DETAIL_SMALL(each, general, reducing<op, T, result_of<op, T>>)
#define JAGGED_DETAIL_NORMALIZE(each, op, T, Y) JAGGED_DETAIL_COLUMNS(each, column_op<pass::normalize, op, T, Y, T>)
#define JAGGED_DETAIL_SCATTER(each, T, Y) \
  each(void scatter_kernels<column_op<pass::reduce, sum, T, Y, T>>(const cpu&, const scatter_job&, plain_keys, task_ref))
#define JAGGED_DETAIL_SORT(each, Key) \
  each(void sort_by_keys<Key>(const cpu&, const sort_job&, const token_rows&, const key_format&))

#define JAGGED_DETAIL_COPIES(each) \
  JAGGED_DETAIL_MOVES(each, rows, elements) \
  JAGGED_DETAIL_MOVES(each, rows, strided) \
  JAGGED_DETAIL_MOVES(each, rows, general) \
  each(void move_by_sequence<payload::rows>(const packed_pair&, bool, index_t, index_t, index_t)) \
  JAGGED_DETAIL_GATHER(each, std::int32_t) \
  JAGGED_DETAIL_GATHER(each, index_t)

#define JAGGED_DETAIL_INDICES(each) \
  JAGGED_DETAIL_MOVES(each, numbers, strided) \
  JAGGED_DETAIL_MOVES(each, numbers, general) \
  JAGGED_DETAIL_MOVE(each, numbers, general, leaves_of_tree)

#define JAGGED_DETAIL_POOLING(each, T) \
  JAGGED_DETAIL_REDUCE(each, sum, T) \
  JAGGED_DETAIL_REDUCE(each, mean, T) \
  JAGGED_DETAIL_REDUCE(each, jagged::max, T)
#define JAGGED_DETAIL_BAGS_WITH(each, Weight) \
  JAGGED_DETAIL_SET(each, picks, column_op<pass::reduce, sum, float, Weight, float>) \
  JAGGED_DETAIL_SET(each, picks, column_op<pass::reduce, sum, fp16, Weight, float>) \
  JAGGED_DETAIL_SET(each, picks, decoding<column_op<pass::reduce, sum, float, Weight, float>, code_format::uint8>) \
  JAGGED_DETAIL_SET(each, picks, decoding<column_op<pass::reduce, sum, float, Weight, float>, code_format::uint4>)

#define JAGGED_DETAIL_BAGS(each) \
  JAGGED_DETAIL_BAGS_WITH(each, nothing) \
  JAGGED_DETAIL_BAGS_WITH(each, float) \
  JAGGED_DETAIL_SET(each, picks, reducing<mean, float, float>) \
  JAGGED_DETAIL_SET(each, picks, reducing<sum, fp16, fp16>) \
  JAGGED_DETAIL_SET(each, picks, reducing<sum, bf16, bf16>)

#define JAGGED_DETAIL_FLOAT_REDUCTIONS(each) \
  JAGGED_DETAIL_POOLING(each, float) \
  JAGGED_DETAIL_REDUCE(each, jagged::min, float) \
  JAGGED_DETAIL_REDUCE(each, variance, float) \
  JAGGED_DETAIL_REDUCE(each, logsumexp, float) \
  JAGGED_DETAIL_REDUCE(each, argmin, float) \
  JAGGED_DETAIL_REDUCE(each, argmax, float) \
  JAGGED_DETAIL_REDUCE(each, first, float) \
  JAGGED_DETAIL_REDUCE(each, last, float) \
  JAGGED_DETAIL_SCATTER(each, float, nothing) \
  JAGGED_DETAIL_SCATTER(each, float, float)

#define JAGGED_DETAIL_FLOAT_TOKENS(each) \
  JAGGED_DETAIL_NORMALIZE(each, softmaxing<false>, float, nothing) \
  JAGGED_DETAIL_NORMALIZE(each, softmaxing<true>, float, nothing) \
  JAGGED_DETAIL_NORMALIZE(each, softmax_backward<false>, float, float) \
  JAGGED_DETAIL_NORMALIZE(each, softmax_backward<true>, float, float) \
  JAGGED_DETAIL_COLUMNS(each, scanning<sum, float, float>) \
  JAGGED_DETAIL_SET(each, general, combining<sum, float, float, float>) \
  JAGGED_DETAIL_SET(each, general, combining<prod, float, float, float>)

#define JAGGED_DETAIL_ALONG(each, call, ...) each(void call<__VA_ARGS__>(const cpu&, const recurrence_job&, const __VA_ARGS__&))
#define JAGGED_DETAIL_RECURRENCES(each) \
  JAGGED_DETAIL_ALONG(each, recurrence_kernels, weighing<float, float, float>) \
  JAGGED_DETAIL_ALONG(each, convolution_with_kernels, weighing<float, float, float>) \
  JAGGED_DETAIL_ALONG(each, windows_with_kernels, reducing<mean, float, float>)

#define JAGGED_DETAIL_OTHER_REALS(each) \
  JAGGED_DETAIL_POOLING(each, double) \
  JAGGED_DETAIL_POOLING(each, fp16) \
  JAGGED_DETAIL_POOLING(each, bf16)

#define JAGGED_DETAIL_INTEGERS_OF(each, T) \
  JAGGED_DETAIL_REDUCE(each, sum, T) \
  JAGGED_DETAIL_REDUCE(each, jagged::min, T) \
  JAGGED_DETAIL_REDUCE(each, jagged::max, T) \
  JAGGED_DETAIL_COLUMNS(each, scanning<sum, T, T>)

#define JAGGED_DETAIL_INTEGERS(each) JAGGED_DETAIL_INTEGERS_OF(each, std::int32_t) JAGGED_DETAIL_INTEGERS_OF(each, index_t)
#define JAGGED_DETAIL_SORTS(each) JAGGED_DETAIL_SORT(each, std::int32_t) JAGGED_DETAIL_SORT(each, index_t)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#if defined(JAGGED_COMPILED)
namespace jagged::detail {
JAGGED_DETAIL_COPIES(JAGGED_DETAIL_DECLARE)
JAGGED_DETAIL_INDICES(JAGGED_DETAIL_DECLARE)
JAGGED_DETAIL_FLOAT_REDUCTIONS(JAGGED_DETAIL_DECLARE)
JAGGED_DETAIL_FLOAT_TOKENS(JAGGED_DETAIL_DECLARE)
JAGGED_DETAIL_OTHER_REALS(JAGGED_DETAIL_DECLARE)
JAGGED_DETAIL_INTEGERS(JAGGED_DETAIL_DECLARE)
JAGGED_DETAIL_SORTS(JAGGED_DETAIL_DECLARE)
JAGGED_DETAIL_BAGS(JAGGED_DETAIL_DECLARE)
JAGGED_DETAIL_RECURRENCES(JAGGED_DETAIL_DECLARE)
}  // namespace jagged::detail
#endif
