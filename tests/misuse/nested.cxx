// A nested batch or layout where it makes no sense. Each call must give the message in its comment, and nothing else.
#include <jagged/attention.hpp>
#include <jagged/jagged.hpp>
#include <vector>

using namespace jagged;

// A message is given once for each type, so each line has its own depth. Nothing is defined, since nothing is linked.
template <class T>
const T& some();
#define LAYOUT some<nested<__LINE__>>()
#define BATCH some<nested_batch<nested<__LINE__>, float>>()

void misuse(const cpu& dev, const catted<>& cat, const batch<catted<>, float, 1>& flat,
            const batch<catted<>, float, 3>& heads, std::vector<float>& x, std::vector<int>& n) {
  (void)reduce(dev, BATCH, sum{});                                   // says: this batch is nested
  (void)reduce(dev, LAYOUT, sum{});                                  // says: write layout.leaves().over(values)
  (void)reduce(dev, BATCH, x, sum{});                                // says: this batch is nested
  (void)reduce(dev, LAYOUT, x, sum{});                               // says: write layout.leaves().over(values)
  (void)softmax(dev, BATCH);                                         // says: this batch is nested
  (void)softmax(dev, LAYOUT);                                        // says: write layout.leaves().over(values)
  (void)softmax(dev, flat, BATCH);                                   // says: this batch is nested
  (void)softmax(dev, flat, LAYOUT);                                  // says: write layout.leaves().over(values)
  (void)log_softmax(dev, BATCH, x);                                  // says: this batch is nested
  (void)log_softmax(dev, LAYOUT, x);                                 // says: write layout.leaves().over(values)
  (void)softmax_gradient(dev, flat, BATCH);                          // says: this batch is nested
  (void)softmax_gradient(dev, flat, LAYOUT);                         // says: write layout.leaves().over(values)
  (void)log_softmax_gradient(dev, BATCH, x);                         // says: this batch is nested
  (void)log_softmax_gradient(dev, LAYOUT, x);                        // says: write layout.leaves().over(values)
  (void)inclusive_scan(dev, BATCH, sum{});                           // says: this batch is nested
  (void)inclusive_scan(dev, LAYOUT, sum{});                          // says: write layout.leaves().over(values)
  (void)exclusive_scan(dev, flat, BATCH, sum{});                     // says: this batch is nested
  (void)exclusive_scan(dev, flat, LAYOUT, sum{});                    // says: write layout.leaves().over(values)
  (void)combine(dev, BATCH, x, sum{});                               // says: this batch is nested
  (void)combine(dev, LAYOUT, x, sum{});                              // says: write layout.leaves().over(values)
  (void)combine(dev, flat, BATCH, x, sum{});                         // says: this batch is nested
  (void)combine(dev, flat, LAYOUT, x, sum{});                        // says: write layout.leaves().over(values)
  (void)sort(dev, BATCH);                                            // says: this batch is nested
  (void)sort(dev, LAYOUT);                                           // says: write layout.leaves().over(values)
  (void)argsort(dev, flat, BATCH);                                   // says: this batch is nested
  (void)argsort(dev, flat, LAYOUT);                                  // says: write layout.leaves().over(values)
  (void)top_k(dev, BATCH, 1);                                        // says: this batch is nested
  (void)top_k(dev, LAYOUT, 1);                                       // says: write layout.leaves().over(values)
  (void)unique_consecutive_indices(dev, BATCH);                      // says: this batch is nested
  (void)unique_consecutive_indices(dev, LAYOUT);                     // says: write layout.leaves().over(values)
  (void)broadcast(dev, x, BATCH);                                    // says: this batch is nested
  (void)broadcast(dev, x, LAYOUT);                                   // says: write layout.leaves().over(values)
  (void)gather_reduce(dev, x, BATCH, sum{});                         // says: this batch is nested
  (void)gather_reduce(dev, x, LAYOUT, sum{});                        // says: write layout.leaves().over(values)
  (void)gather_reduce(dev, x, BATCH, x, sum{});                      // says: this batch is nested
  (void)gather_reduce(dev, x, LAYOUT, x, sum{});                     // says: write layout.leaves().over(values)
  (void)weighted_gather_reduce(dev, x, cat.over(n), BATCH, sum{});   // says: this batch is nested
  (void)weighted_gather_reduce(dev, x, cat.over(n), LAYOUT, sum{});  // says: write layout.leaves().over(values)
  (void)copy(dev, BATCH, flat);                                      // says: this batch is nested
  (void)copy(dev, LAYOUT, flat);                                     // says: write layout.leaves().over(values)
  (void)copy(dev, flat, BATCH);                                      // says: this batch is nested
  (void)copy(dev, flat, LAYOUT);                                     // says: write layout.leaves().over(values)
  (void)copy(dev, BATCH, BATCH);                                     // says: this batch is nested
  (void)copy(dev, LAYOUT, LAYOUT);                                   // says: write layout.leaves().over(values)
  (void)to_packed(dev, BATCH);                                       // says: this batch is nested
  (void)to_packed(dev, LAYOUT);                                      // says: write layout.leaves().over(values)
  (void)split_batch(dev, BATCH, std::tuple(flat));                   // says: this batch is nested
  (void)split_batch(dev, LAYOUT, std::tuple(flat));                  // says: write layout.leaves().over(values)
  (void)concat_sequences(dev, std::tuple(flat, BATCH), flat);        // says: this batch is nested
  (void)concat_sequences(dev, std::tuple(flat, LAYOUT), flat);       // says: write layout.leaves().over(values)
  (void)join_batches(dev, std::vector{BATCH}, flat);                 // says: this batch is nested
  (void)join_batches(dev, std::vector{LAYOUT}, flat);                // says: write layout.leaves().over(values)
  (void)attention(dev, BATCH, heads, heads);                         // says: this batch is nested
  (void)attention(dev, LAYOUT, heads, heads);                        // says: write layout.leaves().over(values)
  (void)attention(dev, heads, BATCH, heads);                         // says: this batch is nested
  (void)attention(dev, heads, LAYOUT, heads);                        // says: write layout.leaves().over(values)
  (void)sum_outer_products(dev, BATCH, flat);                        // says: this batch is nested
  (void)sum_outer_products(dev, LAYOUT, flat);                       // says: write layout.leaves().over(values)
  (void)inner_products(dev, BATCH, flat);                            // says: this batch is nested
  (void)inner_products(dev, LAYOUT, flat);                           // says: write layout.leaves().over(values)
  (void)gather_indices(dev, BATCH, cat);                             // says: write batch.leaves().layout()
  (void)gather_indices(dev, LAYOUT, cat);                            // says: write layout.leaves() or
  (void)gather_indices(dev, cat, BATCH, n);                          // says: write batch.leaves().layout()
  (void)gather_indices(dev, cat, LAYOUT, n);                         // says: write layout.leaves() or
  (void)reversed_indices(dev, BATCH);                                // says: write batch.leaves().layout()
  (void)reversed_indices(dev, LAYOUT);                               // says: write layout.leaves() or
  (void)rolled_indices(dev, BATCH, 1);                               // says: write batch.leaves().layout()
  (void)rolled_indices(dev, LAYOUT, 1);                              // says: write layout.leaves() or
  (void)init_indices(dev, BATCH, 1);                                 // says: write batch.leaves().layout()
  (void)init_indices(dev, LAYOUT, 1);                                // says: write layout.leaves() or
  (void)tail_indices(dev, BATCH, 1, n);                              // says: write batch.leaves().layout()
  (void)tail_indices(dev, LAYOUT, 1, n);                             // says: write layout.leaves() or
  (void)head_indices(dev, BATCH);                                    // says: write batch.leaves().layout()
  (void)head_indices(dev, LAYOUT);                                   // says: write layout.leaves() or
  (void)last_indices<int>(dev, BATCH);                               // says: write batch.leaves().layout()
  (void)last_indices<int>(dev, LAYOUT);                              // says: write layout.leaves() or
  (void)positions(dev, BATCH);                                       // says: write batch.leaves().layout()
  (void)positions(dev, LAYOUT);                                      // says: write layout.leaves() or
  (void)take_indices(dev, BATCH, n);                                 // says: write batch.leaves().layout()
  (void)take_indices(dev, LAYOUT, n);                                // says: write layout.leaves() or
  (void)pair_indices(dev, BATCH);                                    // says: write batch.leaves().layout()
  (void)pair_indices(dev, LAYOUT);                                   // says: write layout.leaves() or
  (void)product_indices(dev, cat, BATCH);                            // says: write batch.leaves().layout()
  (void)product_indices(dev, cat, LAYOUT);                           // says: write layout.leaves() or
  (void)lengths_of(dev, BATCH);                                      // says: write batch.leaves().layout()
  (void)lengths_of(dev, LAYOUT);                                     // says: write layout.leaves() or
  (void)offsets_of(dev, BATCH, n);                                   // says: write batch.leaves().layout()
  (void)offsets_of(dev, LAYOUT, n);                                  // says: write layout.leaves() or
  (void)filter_indices(dev, BATCH, n);                               // says: write batch.leaves().layout()
  (void)filter_indices(dev, LAYOUT, n);                              // says: write layout.leaves() or
  (void)repeat_indices(dev, BATCH, n);                               // says: write batch.leaves().layout()
  (void)repeat_indices(dev, LAYOUT, n);                              // says: write layout.leaves() or
  (void)window_sequences(dev, BATCH, 2, 1);                          // says: write batch.leaves().layout()
  (void)window_sequences(dev, LAYOUT, 2, 1);                         // says: write layout.leaves() or
  (void)join_layouts(dev, std::tuple(BATCH));                        // says: write batch.leaves().layout()
  (void)join_layouts(dev, std::tuple(LAYOUT));                       // says: write layout.leaves() or
  (void)concat_layouts(dev, std::vector{BATCH});                     // says: write batch.leaves().layout()
  (void)concat_layouts(dev, std::vector{LAYOUT});                    // says: write layout.leaves() or
  (void)for_each_token(dev, BATCH, sum{});                           // says: write batch.leaves().layout()
  (void)for_each_token(dev, LAYOUT, sum{});                          // says: write layout.leaves() or
  (void)for_each_sequence(dev, BATCH, sum{});                        // says: write batch.leaves().layout()
  (void)for_each_sequence(dev, LAYOUT, sum{});                       // says: write layout.leaves() or
  (void)catted_from_lengths(dev, BATCH);                             // says: write batch.leaves().layout()
  (void)catted_from_lengths(dev, LAYOUT);                            // says: write layout.leaves() or
  (void)packed_from_lengths(dev, BATCH);                             // says: write batch.leaves().layout()
  (void)packed_from_lengths(dev, LAYOUT);                            // says: write layout.leaves() or
  (void)padded_from_lengths(dev, BATCH, 4);                          // says: write batch.leaves().layout()
  (void)padded_from_lengths(dev, LAYOUT, 4);                         // says: write layout.leaves() or
  (void)spans_from_starts(dev, n, BATCH);                            // says: write batch.leaves().layout()
  (void)spans_from_starts(dev, n, LAYOUT);                           // says: write layout.leaves() or
  (void)lengths_to_mask(dev, BATCH, 4);                              // says: write batch.leaves().layout()
  (void)lengths_to_mask(dev, LAYOUT, 4);                             // says: write layout.leaves() or
  (void)paged_from_table(dev, view(n.data(), 1, 1), BATCH, 4);       // says: write batch.leaves().layout()
  (void)paged_from_table(dev, view(n.data(), 1, 1), LAYOUT, 4);      // says: write layout.leaves() or
  (void)paged_from_offsets(dev, n, n, BATCH, 4);                     // says: write batch.leaves().layout()
  (void)paged_from_offsets(dev, n, n, LAYOUT, 4);                    // says: write layout.leaves() or
  (void)row_ids(dev, BATCH);                                         // says: write batch.layout()
  (void)merge_levels(dev, BATCH);                                    // says: write batch.layout()
  (void)select_sequences(dev, BATCH, n);                             // says: write batch.layout()
  (void)slice_sequences(dev, BATCH, n, n);                           // says: write batch.layout()
  (void)filter_sequences(dev, BATCH, n);                             // says: write batch.layout()
  (void)select_sequences(dev, LAYOUT, 0, 1);                         // says: write layout.leaves() or
  (void)to_catted(dev, LAYOUT);                                      // says: write layout.over(values)
  (void)to_padded(dev, LAYOUT);                                      // says: write layout.over(values)
  (void)group_equal_sequences(dev, LAYOUT);                          // says: write layout.over(values)
  (void)join_batches(dev, std::tuple(LAYOUT));                       // says: write layout.over(values)
  (void)to_catted(dev, BATCH, reverse{});                            // says: this batch is nested
  (void)to_padded(dev, BATCH, pad_options<float>{});                 // says: this batch is nested
  (void)pack_catted_indices(dev, BATCH);                             // says: write batch.leaves().layout()
  (void)pack_catted_indices(dev, LAYOUT);                            // says: write layout.leaves() or
  (void)pack_padded_indices(dev, BATCH);                             // says: write batch.leaves().layout()
  (void)pack_padded_indices(dev, LAYOUT);                            // says: write layout.leaves() or
  (void)cat_packed_indices(dev, BATCH);                              // says: write batch.leaves().layout()
  (void)cat_packed_indices(dev, LAYOUT);                             // says: write layout.leaves() or
  (void)cat_padded_indices(dev, BATCH);                              // says: write batch.leaves().layout()
  (void)cat_padded_indices(dev, LAYOUT);                             // says: write layout.leaves() or
  (void)pad_catted_indices(dev, BATCH, 4);                           // says: write batch.leaves().layout()
  (void)pad_catted_indices(dev, LAYOUT, 4);                          // says: write layout.leaves() or
  (void)pad_packed_indices(dev, BATCH, 4);                           // says: write batch.leaves().layout()
  (void)pad_packed_indices(dev, LAYOUT, 4);                          // says: write layout.leaves() or
  (void)tree_reduce_catted_indices(dev, BATCH);                      // says: write batch.leaves().layout()
  (void)tree_reduce_catted_indices(dev, LAYOUT);                     // says: write layout.leaves() or
  (void)tree_reduce_packed_indices(dev, BATCH);                      // says: write batch.leaves().layout()
  (void)tree_reduce_packed_indices(dev, LAYOUT);                     // says: write layout.leaves() or
  (void)tree_reduce_padded_indices(dev, BATCH);                      // says: write batch.leaves().layout()
  (void)tree_reduce_padded_indices(dev, LAYOUT);                     // says: write layout.leaves() or
  (void)pack_bins(BATCH, 4);                                         // says: write batch.leaves().layout()
  (void)pack_bins(LAYOUT, 4);                                        // says: write layout.leaves() or
  (void)batch_by_length(BATCH, 4);                                   // says: write batch.leaves().layout()
  (void)batch_by_length(LAYOUT, 4);                                  // says: write layout.leaves() or
  (void)shard_by_tokens(BATCH, 4);                                   // says: write batch.leaves().layout()
  (void)shard_by_tokens(LAYOUT, 4);                                  // says: write layout.leaves() or
}
