// Joins the results of attention over two sets of keys, as for a shared prefix or a cache that is split.
#pragma once

#include <jagged/attention/detail/merge.hpp>

namespace jagged {

/// Writes the results over the keys of both parts. Results are `[queries, heads, size]`, of float, fp16 or bf16, and
/// logsumexps are `[queries, heads]` floats. Each output may be either of its inputs.
/// A part whose logsumexp is minus infinity is left out, and two such give zeros and minus infinity. Give `sinks` to
/// one part only.
template <class Device, class A, class LogsOfA, class B, class LogsOfB, class Out, class Logs>
void merge_attention(const Device& dev, const A& a, const LogsOfA& a_logsumexps, const B& b,
                     const LogsOfB& b_logsumexps, Out&& out, Logs&& logsumexps) {
  using namespace detail;
  if constexpr (is_cpu_for_tiles<Device>()) {
    merge_parts(dev, attended_from("a", input<Device>(a), input<Device>(a_logsumexps)),
                attended_from("b", input<Device>(b), input<Device>(b_logsumexps)),
                attended_from("out", output<Device>("out", out), output<Device>("logsumexps", logsumexps)));
  }
}

}  // namespace jagged
