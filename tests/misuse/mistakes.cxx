// The commonest mistakes. Each must give the message in its comment, and nothing else. A message is given once for
// each type, so no two cases share one.
#include <jagged/attention.hpp>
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

void one_number(const cpu& dev, const catted<>& cat, const nested<2>& levels, spans<>& out, std::vector<int>& n) {
  (void)slice_sequences(dev, cat, 1, 3);      // says: each sequence has its own bounds
  slice_sequences(dev, cat, n, 3L, out);      // says: each sequence has its own bounds
  (void)slice_sequences(dev, levels, 1U, n);  // says: each sequence has its own bounds
  (void)select_sequences(dev, cat, 1);        // says: this is one number
  (void)spans_from_starts(dev, 0L, n);        // says: this is one number
  (void)spans_from_starts(dev, n, 2U);        // says: this is one number
  (void)lengths_to_offsets(dev, 2UL);         // says: this is one number
  (void)pack_bins(2LL, 4);                    // says: this is one number
}

void codes(const cpu& dev, const quantized_table<8>& table, const quantized_batch<catted<>>& cache, float* p) {
  (void)reduce(dev, cache, sum{});             // says: quantised values serve only
  (void)softmax(dev, table);                   // says: quantised values serve only
  (void)quantized(view(p, 2, 2), view(p, 2));  // says: codes are int8 or uint8
}

void tiles(const cpu& dev, const catted<>& cat, const spans<>& parts, const paged<>& pages, float* p, double* wide,
           nested_batch<nested<2>, float>& products) {
  const auto q = cat.over(view(p, 1, 2, 8));
  const auto cache = view(p, 4, 4, 2, 8);
  const auto a = cat.over(view(p, 1, 8));
  (void)attention(dev, q, cache, cache);                 // says: these are plain values
  (void)attention(dev, q, q, view(p, 1, 2, 8), {true});  // says: these are plain values
  attention(dev, q, pages, pages, q);                    // says: this is a layout
  attention(dev, q, q, parts, q, a);                     // says: this is a layout
  (void)attention(dev, q, a, a);                         // says: rows are [heads, size]
  attention(dev, q, q, q, view(wide, 1, 2, 8));          // says: must be float, fp16 or bf16
  (void)sum_outer_products(dev, a, view(p, 1, 8));       // says: these are plain values
  sum_outer_products(dev, a, view(p, 8), q.values());    // says: these are plain values
  (void)sum_outer_products(dev, a, q);                   // says: rows are [heads, size]
  (void)inner_products(dev, a, view(wide, 1, 8));        // says: these are plain values
  inner_products(dev, a, view(wide, 8), products);       // says: these are plain values
}
