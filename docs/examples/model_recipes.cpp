// The manual's recipes for models, each against its definition in plain loops of doubles.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <jagged/attention.hpp>
#include <jagged/jagged.hpp>
#include <random>
#include <vector>

namespace {

using jagged::index_t;
template <int Rank>
using floats = jagged::buffer<float, Rank>;
using matrix = jagged::tensor_view<float, 2>;
using doubles = std::vector<double>;

const jagged::cpu dev;
constexpr index_t heads = 2, size = 5;

/// Numbers between -1 and 1. Outputs start as such noise too.
template <class... Extents>
floats<sizeof...(Extents)> drawn(Extents... extents) {
  static std::mt19937 random(sizeof...(Extents));
  auto values = jagged::make_buffer<float>(dev, extents...);
  std::generate_n(values.data(), values.size(), [] { return static_cast<float>(random() % 2001) / 1000 - 1; });
  return values;
}

/// Whether the numbers from `got` on are those of `want`.
bool agree(const float* got, const doubles& want) {
  return std::equal(want.begin(), want.end(), got, [](double a, float b) { return std::abs(a - b) < 1e-5; });
}

double dot(const float* a, const float* b) {
  double total = 0;
  for (index_t i = 0; i < size; ++i) total += static_cast<double>(a[i]) * b[i];
  return total;
}

/// Appends the weighted mean of the rows that were added to it, or zeros if there were none.
class average {
 public:
  void add(double weight, const float* row) {
    weights_ += weight;
    for (index_t i = 0; i < size; ++i) sums_[i] += weight * row[i];
  }
  void append_to(doubles& out) const {
    for (const double sum : sums_) out.push_back(weights_ == 0 ? 0 : sum / weights_);
  }

 private:
  double sums_[size] = {}, weights_ = 0;
};

/// Keys and values, `[rows, heads, size]`.
struct cache {
  explicit cache(index_t rows) : k(drawn(rows, heads, size)), v(drawn(rows, heads, size)) {}
  void show(const float* query, index_t row, index_t head, average& result) const {
    result.add(std::exp(dot(query, &k(row, head, 0)) / std::sqrt(size)), &v(row, head, 0));
  }
  floats<3> k, v;
};

bool shared_prefix() {
  const auto asking = jagged::catted_from_lengths(dev, {1, 0, 3, 1});
  const auto own = jagged::catted_from_lengths(dev, {4, 2, 3, 1});
  const index_t prefix_length = 70, total = asking.total();
  const cache shared(prefix_length), rest(own.total());
  const auto q = drawn(total, heads, size);
  auto out = drawn(total, heads, size), part = drawn(total, heads, size);
  auto logs = drawn(total, heads), part_logs = drawn(total, heads);

  const auto everyone = jagged::catted_from_lengths(dev, {asking.total()});
  const auto prefix = jagged::catted_from_lengths(dev, {prefix_length});
  jagged::attention_options causal;
  causal.causal = true;
  jagged::attention(dev, everyone.over(q), prefix.over(shared.k), prefix.over(shared.v), out, logs);
  jagged::attention(dev, asking.over(q), own.over(rest.k), own.over(rest.v), part, part_logs, causal);
  jagged::merge_attention(dev, out, logs, part, part_logs, out, logs);

  const index_t first_seen[] = {0, 6, 6, 6, 9}, last_seen[] = {3, 6, 7, 8, 9};
  doubles want;
  for (index_t i = 0; i < total; ++i) {
    for (index_t h = 0; h < heads; ++h) {
      average result;
      for (index_t j = 0; j < prefix_length; ++j) shared.show(&q(i, h, 0), j, h, result);
      for (index_t j = first_seen[i]; j <= last_seen[i]; ++j) rest.show(&q(i, h, 0), j, h, result);
      result.append_to(want);
    }
  }
  return agree(out.data(), want);
}

bool tree_of_drafts() {
  constexpr index_t nodes = 5;
  const auto context = jagged::catted_from_lengths(dev, {9, 0, 30});
  const auto trees = jagged::catted_from_lengths(dev, {nodes, nodes, nodes});
  const index_t total = trees.total();
  const cache past(context.total()), drafts(total);
  const auto q = drawn(total, heads, size);
  auto out = drawn(total, heads, size), part = drawn(total, heads, size);
  auto logs = drawn(total, heads), part_logs = drawn(total, heads);

  const index_t parents[nodes] = {jagged::none, 0, 0, 1, 2};
  std::vector<float> hidden(nodes * nodes, -INFINITY);
  const auto mask = jagged::view(hidden.data(), 1, 1, nodes, nodes);
  for (index_t node = 0; node < nodes; ++node) {
    for (index_t seen = node; seen != jagged::none; seen = parents[seen]) mask(0, 0, node, seen) = 0;
  }
  jagged::attention_options ancestors;
  ancestors.bias = mask;
  jagged::attention(dev, trees.over(q), context.over(past.k), context.over(past.v), out, logs);
  jagged::attention(dev, trees.over(q), trees.over(drafts.k), trees.over(drafts.v), part, part_logs, ancestors);
  jagged::merge_attention(dev, out, logs, part, part_logs, out, logs);

  const std::vector<index_t> paths[] = {{0}, {0, 1}, {0, 2}, {0, 1, 3}, {0, 2, 4}};
  const index_t offsets[] = {0, 9, 9, 39};
  doubles want;
  for (index_t i = 0; i < total; ++i) {
    for (index_t h = 0, b = i / nodes; h < heads; ++h) {
      average result;
      for (index_t j = offsets[b]; j < offsets[b + 1]; ++j) past.show(&q(i, h, 0), j, h, result);
      for (const index_t node : paths[i % nodes]) drafts.show(&q(i, h, 0), b * nodes + node, h, result);
      result.append_to(want);
    }
  }
  return agree(out.data(), want);
}

bool max_sim() {
  const auto documents = jagged::catted_from_lengths(dev, {7, 1, 40});
  const auto query = drawn(3, size), words = drawn(documents.total(), size);

  const auto copies = jagged::expand(jagged::unsqueeze(query.view(), 0), 0, documents.count());
  const auto products = jagged::inner_products(dev, jagged::full_sequences(dev, copies), documents.over(words));
  const auto best = jagged::reduce(dev, products.leaves(), jagged::max{});
  const auto scores = jagged::reduce(dev, products.layout().level(0).over(best), jagged::sum{});

  const index_t offsets[] = {0, 7, 8, 48};
  doubles want;
  for (index_t b = 0; b < 3; ++b) {
    double score = 0;
    for (index_t i = 0; i < 3; ++i) {
      double most = -HUGE_VAL;
      for (index_t j = offsets[b]; j < offsets[b + 1]; ++j) most = std::max(most, dot(&query(i, 0), &words(j, 0)));
      score += most;
    }
    want.push_back(score);
  }
  return agree(scores.data(), want);
}

bool graph_attention() {
  const index_t offsets[] = {0, 3, 3, 4, 8}, sources[] = {0, 1, 3, 2, 3, 0, 1, 2};
  const auto features = drawn(4, heads, size);
  const auto as_source = drawn(4, heads), as_target = drawn(4, heads);

  const auto edges = jagged::catted_from_offsets(dev, offsets);
  auto weights = jagged::gather(dev, as_source, sources);
  const auto leaky_relu_of_sum = [](float a, float b) { return std::max(a + b, 0.2F * (a + b)); };
  jagged::combine(dev, edges.over(weights), as_target, weights, leaky_relu_of_sum);
  jagged::softmax(dev, edges.over(weights), weights);
  const auto updated = jagged::weighted_gather_reduce(dev, features, edges.over(sources), weights, jagged::sum{});

  doubles want;
  for (index_t node = 0; node < 4; ++node) {
    for (index_t h = 0; h < heads; ++h) {
      average result;
      for (index_t e = offsets[node]; e < offsets[node + 1]; ++e) {
        const double score = as_source(sources[e], h) + as_target(node, h);
        result.add(std::exp(score > 0 ? score : 0.2 * score), &features(sources[e], h, 0));
      }
      result.append_to(want);
    }
  }
  return agree(updated.data(), want);
}

/// An LSTM whose inputs and states have `size` numbers.
struct lstm {
  /// One token of one sequence.
  void advance(const float* x, float* h, float* c) const {
    const auto sigmoid = [](double z) { return 1 / (1 + std::exp(-z)); };
    const std::vector<float> old(h, h + size);
    for (index_t i = 0; i < size; ++i) {
      const auto gate = [&](index_t g) { return dot(&of_x(g, i, 0), x) + dot(&of_h(g, i, 0), old.data()); };
      c[i] = static_cast<float>(sigmoid(gate(1)) * c[i] + sigmoid(gate(0)) * std::tanh(gate(2)));
      h[i] = static_cast<float>(sigmoid(gate(3)) * std::tanh(c[i]));
    }
  }
  /// One token of each running sequence. A real cell does this by two matrix products.
  void operator()(const matrix& x, const matrix& h, const matrix& c) const {
    for (index_t b = 0; b < x.extent(0); ++b) advance(&x(b, 0), &h(b, 0), &c(b, 0));
  }
  floats<3> of_x = drawn(4, size, size), of_h = drawn(4, size, size);
};

bool packed_lstm() {
  const index_t offsets[] = {0, 3, 3, 8, 10}, count = 4;
  const auto cat = jagged::catted_from_offsets(dev, offsets);
  const auto x = drawn(cat.total(), size);
  const lstm cell;
  auto h = drawn(count, size), c = drawn(count, size);
  std::fill_n(h.data(), h.size(), 0.0F);
  std::fill_n(c.data(), c.size(), 0.0F);

  const auto packed = jagged::to_packed(dev, cat.over(x));
  for (const auto step : packed.steps()) {
    const auto running = jagged::slice(h.view(), 0, 0, step.extent(0));
    cell(step, running, jagged::slice(c.view(), 0, 0, step.extent(0)));
    jagged::copy(dev, running, step);
  }
  const auto outputs = jagged::to_catted(dev, packed);
  const auto finals = jagged::gather(dev, h, packed.layout().unsorted_indices());

  doubles want_outputs, want_finals;
  for (index_t b = 0; b < count; ++b) {
    float state[size] = {}, memory[size] = {};
    for (index_t row = offsets[b]; row < offsets[b + 1]; ++row) {
      cell.advance(&x(row, 0), state, memory);
      want_outputs.insert(want_outputs.end(), state, state + size);
    }
    want_finals.insert(want_finals.end(), state, state + size);
  }
  return agree(outputs.values().data(), want_outputs) && agree(finals.data(), want_finals);
}

bool weighted_average() {
  const index_t offsets[] = {0, 3, 3, 5}, ids[] = {4, 0, 4, 2, 1};
  const float weights[] = {1, 5, 0.5F, 0, 3};
  const auto bags = jagged::catted_from_offsets(dev, offsets);
  const auto table = drawn(5, size);

  const auto totals = jagged::reduce(dev, bags.over(weights), jagged::sum{});
  const auto shares = jagged::combine(dev, bags.over(weights), totals, std::divides<>{});
  const auto averages = jagged::weighted_gather_reduce(dev, table, bags.over(ids), shares, jagged::sum{});

  doubles want;
  for (index_t b = 0; b < 3; ++b) {
    average result;
    for (index_t i = offsets[b]; i < offsets[b + 1]; ++i) result.add(weights[i], &table(ids[i], 0));
    result.append_to(want);
  }
  return agree(averages.data(), want);
}

}  // namespace

int main() try {
  int wrong = 0;
  const auto report = [&](const char* recipe, bool right) {
    std::cout << recipe << (right ? ": agrees" : ": DISAGREES") << " with its definition\n";
    wrong += right ? 0 : 1;
  };
  report("a shared prefix", shared_prefix());
  report("a tree of drafts", tree_of_drafts());
  report("MaxSim", max_sim());
  report("graph attention", graph_attention());
  report("an LSTM over a packed batch", packed_lstm());
  report("a weighted average", weighted_average());
  return wrong;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
