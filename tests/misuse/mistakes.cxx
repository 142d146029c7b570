// The commonest mistakes. Each must give the message in its comment, and nothing else.
#include <jagged/jagged.hpp>
#include <vector>

using namespace jagged;

void misuse(const cpu& dev, const catted<>& cat, const padded<>& pad, const packed<>& pack, std::vector<float>& x,
            std::vector<int>& n, std::vector<long>& wide, std::vector<double>& y) {
  (void)reduce(dev, cat, sum{});               // says: this is a layout
  (void)softmax(dev, x);                       // says: these are plain values
  (void)top_k<int>(dev, pack, 3);              // says: this is a layout
  copy(dev, cat.over(x), pad);                 // says: this is a layout
  copy(dev, n, cat.over(n));                   // says: these are plain values
  gather_reduce(dev, x, wide, sum{});          // says: these are plain values
  reduce(dev, cat.over(x), sum{}, x);          // says: the output comes before the operator
  inclusive_scan(dev, cat.over(n), sum{}, n);  // says: the output comes before the operator
  combine(dev, cat.over(y), y, sum{}, y);      // says: the output comes before the operator
}
