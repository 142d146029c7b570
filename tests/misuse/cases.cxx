// Calls that must not compile. Each must give the message in its comment.
#include <jagged/attention.hpp>
#include <vector>

using namespace jagged;

struct other_device {
  static constexpr memory space = memory::device;
};

void misuse(const cpu& dev, const catted<>& cat, const padded<>& pad, const packed<>& pack, std::vector<float>& x,
            std::vector<int>& n, const std::vector<float>& fixed, const tensor_view<float, 1, memory::device>& far) {
  (void)cat.over(std::vector<float>(3));                              // says: cannot refer to a temporary container
  (void)cat.over(far);                                                // says: different memory spaces
  (void)pad.over(x);                                                  // says: [count, width, ...] if padded
  (void)pack.over(x)[0];                                              // says: a packed sequence is not evenly spaced
  (void)catted_from_lengths(dev, x);                                  // says: rank-1 view of integers
  (void)catted_from_lengths(dev, device_view(n.data(), 1));           // says: wrap device data in with_total
  (void)gather(dev, far, n);                                          // says: not in the memory of the device tag
  copy(dev, cat.over(x), cat.over(n));                                // says: must have one element type
  copy(dev, cat.over(x), cat.over(fixed));                            // says: a destination must be writable
  copy(dev, cat.over(x), cat.over(view(x.data(), 1, 1)));             // says: rows must have one rank
  reversed_indices(dev, cat, view(static_cast<short*>(nullptr), 0));  // says: indices are int32 or int64
  reduce(dev, cat.over(x), n, sum{});                                 // says: needs a floating-point output
  (void)softmax(dev, cat.over(n));                                    // says: softmax needs floating-point elements
  (void)reduce(dev, cat.over(x), monoid{0, sum{}});                   // says: would cut the elements to integers
  const auto heads = cat.over(view(x.data(), 1, 1, 1));
  attention(other_device{}, heads, heads, heads, heads);  // says: docs/attention.md shows how to feed FlashAttention
  attention(dev, cat.over(x), heads, heads, heads);       // says: rows are [heads, size]
}
