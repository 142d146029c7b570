// `attention` behind a C function, for attention.py.
#include <Eigen/Core>
#include <jagged/attention.hpp>

namespace {

using jagged::index_t;

/// Arrays are catted and contiguous, and the bias is `[count, heads, queries, widest]`.
struct arguments {
  index_t type;  // float, fp16 or bf16
  index_t count, queries, widest, heads, key_heads, size, value_size, causal, window;
  double scale, softcap;  // 0 for none
  const index_t* key_lengths;
  const void *q, *k, *v;
  const float* bias;
  void* out;
};

template <class T>
void attend_as(const arguments& a) {
  const jagged::cpu dev;
  const auto asking =
      jagged::catted_from_lengths(dev, std::vector<index_t>(static_cast<std::size_t>(a.count), a.queries));
  const auto asked = jagged::catted_from_lengths(dev, jagged::view(a.key_lengths, a.count));
  jagged::attention_options options{a.causal != 0, a.window};
  if (a.scale != 0) options.scale = static_cast<float>(a.scale);
  if (a.softcap != 0) options.softcap = static_cast<float>(a.softcap);
  if (a.bias != nullptr) options.bias = jagged::view(a.bias, a.count, a.heads, a.queries, a.widest);
  jagged::attention(dev, asking.over(jagged::view(static_cast<const T*>(a.q), asking.total(), a.heads, a.size)),
                    asked.over(jagged::view(static_cast<const T*>(a.k), asked.total(), a.key_heads, a.size)),
                    asked.over(jagged::view(static_cast<const T*>(a.v), asked.total(), a.key_heads, a.value_size)),
                    jagged::view(static_cast<T*>(a.out), asking.total(), a.heads, a.value_size), options);
}

}  // namespace

extern "C" void attend(const void* given) {
  const arguments& a = *static_cast<const arguments*>(given);
  (a.type == 0 ? attend_as<float> : a.type == 1 ? attend_as<Eigen::half> : attend_as<Eigen::bfloat16>)(a);
}
