// The code of docs/tutorial.md. A test compares what it prints with what that page shows.
#include <iostream>
#include <jagged/jagged.hpp>
#include <vector>

#include "../../tests/support/counted_new.hpp"

int main() try {
  // 1. From vectors to a batch
  const std::vector<std::vector<float>> prices{{4, 10, 1}, {7}, {}, {2, 6}};
  const jagged::cpu dev;
  const auto batch = jagged::to_catted(dev, prices);
  std::cout << batch << '\n' << batch[3] << '\n';

  // 2. The layout
  std::cout << batch.values() << '\n' << batch.layout().offsets() << '\n';

  const auto customers = jagged::catted_from_lengths(dev, {3, 1, 0, 2});
  std::cout << customers.count() << " sequences, " << customers.total() << " tokens\n";

  // 3. A view of your own memory
  std::vector<float> table{4, 1, 10, 2, 1, 6, 7, 1, 2, 3, 6, 5};
  const auto rows = jagged::view(table.data(), 6, 2);
  const auto purchases = customers.over(rows);
  std::cout << purchases[3] << '\n';

  const auto paid = customers.over(jagged::select(rows, 1, 0));
  std::cout << paid << '\n';

  try {
    std::cout << customers.over(jagged::view(table.data(), 5, 2));
  } catch (const jagged::error& error) {
    std::cout << error.what() << '\n';
  }

  // 4. Pooling
  const auto means = jagged::reduce(dev, purchases, jagged::mean{}, 0);
  std::cout << means << '\n';

  const auto top = jagged::top_k(dev, paid, 2);
  std::cout << top.values << '\n' << top.positions << '\n';

  // 5. Padding
  jagged::pad_options<float> options;
  options.width = 2;
  options.fill = -1;
  options.alignment = jagged::align::back;
  options.truncation = jagged::truncation::front;
  const auto recent = jagged::to_padded(dev, paid, options);
  std::cout << recent.values() << '\n';

  // 6. Threads
  jagged::thread_pool pool(4);
  const jagged::cpu threads(pool);
  std::cout << jagged::reduce(threads, paid, jagged::mean{}, 0) << '\n';

  // 7. A loop that allocates nothing
  jagged::workspace scratch;
  const jagged::cpu warm(scratch);
  jagged::catted<> layout;
  jagged::owned_batch<jagged::padded<>, float> padded;
  std::vector<float> pooled(4 * 2UL);

  const auto serve = [&](const std::vector<int>& lengths, const float* data) {
    jagged::catted_from_lengths(warm, lengths, layout);
    const auto values = jagged::view(data, layout.total(), 2);
    jagged::reduce(warm, layout.over(values), jagged::view(pooled.data(), layout.count(), 2), jagged::mean{}, 0);
    jagged::to_padded(warm, layout.over(jagged::select(values, 1, 0)), padded, options);
  };

  const std::vector<std::vector<int>> requests{{3, 1, 0, 2}, {5}, {1, 1, 4}, {2, 4}};
  serve(requests[0], table.data());
  const auto before = counted_new::calls.load();
  for (const auto& lengths : requests) serve(lengths, table.data());
  std::cout << counted_new::calls - before << " allocations\n" << padded.values() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
