// Scaled dot-product attention of each sequence's queries to its own keys. Rows are `[heads, size]`, of float, fp16 or
// bf16, with any strides. The work is done in float, and gives the same bits on any number of threads.
#pragma once

#include <jagged/attention/detail/attend.hpp>

namespace jagged {

/// What a query sees, and how it scores it. A sequence's last query lines up with its last key, and each earlier one
/// with the key before. With d = key - the query's own key, a score is
///
///     softcap * tanh(scale * product / softcap) - slopes[head] * |d|
///         + distance_bias[head, R + d] + bias[b, head, t, key]
///
/// Heads are the queries'. The views must last through the call, and may have any strides.
struct attention_options {
  /// A query sees no key after its own.
  bool causal = false;
  /// A query sees no key that is this many or more from its own.
  index_t window = none;
  /// Multiplies the dot products. It is finite, and by default 1 / sqrt(size).
  std::optional<float> scale = std::nullopt;
  /// The bound on a scaled product: positive and finite.
  std::optional<float> softcap = std::nullopt;
  /// `[heads]`: the penalty for each key of distance, as in ALiBi.
  std::optional<tensor_view<const float, 1>> slopes = std::nullopt;
  /// `[heads, 2R + 1]`. Keys farther than R get the nearest end.
  std::optional<tensor_view<const float, 2>> distance_bias = std::nullopt;
  /// `[count, heads, queries, keys]`, counted from each sequence's start. An extent of 1 serves all, and the last two
  /// may exceed the lengths. An entry of -1e30 or less hides its key, NaN and all.
  std::optional<tensor_view<const float, 4>> bias = std::nullopt;
  /// `[heads]`: one more score for each query, whose value is 0. It counts in the logsumexp.
  std::optional<tensor_view<const float, 1>> sinks = std::nullopt;
};

/// Writes each query's weighted mean of the values, or zeros if it sees no key. `keys` and `values` have the same
/// lengths and heads. Each of their heads serves an equal run of the queries' heads. Either may be `quantized`.
/// `out` is a batch, or values in the queries' layout. It may be the queries themselves.
template <class Device, class Queries, class Keys, class Values, class Out,
          detail::when<detail::is_batch<Queries> && detail::is_array_or_batch<Out>> = 0>
void attention(const Device& dev, const Queries& queries, const Keys& keys, const Values& values, Out&& out,
               const attention_options& options = {}) {
  if constexpr (detail::takes_tiles<2, Device, Queries, detail::as_cache<Keys>, detail::as_cache<Values>>::value) {
    detail::attend(dev, queries, keys, values, detail::laid_out_like(dev, queries, out), detail::nothing{}, options);
  }
}

/// Also writes the logsumexp of each query's scores, as rows of `[heads]` floats: minus infinity if it has none.
template <class Device, class Queries, class Keys, class Values, class Out, class Logs,
          detail::when<detail::is_batch<Queries> && detail::is_array_or_batch<Logs>> = 0>
void attention(const Device& dev, const Queries& queries, const Keys& keys, const Values& values, Out&& out,
               Logs&& logsumexps, const attention_options& options = {}) {
  if constexpr (detail::takes_tiles<2, Device, Queries, detail::as_cache<Keys>, detail::as_cache<Values>>::value) {
    detail::attend(dev, queries, keys, values, detail::laid_out_like(dev, queries, out),
                   detail::laid_out_like(dev, queries, logsumexps), options);
  }
}

/// Each query's weighted mean of the values, as values of the queries' type in their layout. Returns a buffer.
template <class Device, class Queries, class Keys, class Values, detail::when<detail::is_batch<Queries>> = 0>
[[nodiscard]] auto attention(const Device& dev, const Queries& queries, const Keys& keys, const Values& values,
                             const attention_options& options = {}) {
  if constexpr (detail::takes_tiles<2, Device, Queries, detail::as_cache<Keys>, detail::as_cache<Values>>::value) {
    const auto attend = [&](const auto& out) { jagged::attention(dev, queries, keys, values, out, options); };
    return detail::result_like<typename Queries::fill_type>(dev, queries, attend, {}, detail::head_size(values));
  } else {
    return detail::nothing{};
  }
}

JAGGED_DETAIL_TAKES_BATCH(attention)

}  // namespace jagged
