// A language model's decode step over a paged cache: append, attend, sample by top-k and top-p, then leave and join.
#include <jagged/attention.hpp>
#include <numeric>

#include "compare.hpp"

constexpr index_t running = 32, requests = 2 * running, heads = 8, size = 64, page = 16, pages_each = 16;
constexpr index_t words = 50257, k = 40;
constexpr float top_p = 0.9F;

inline bool is_stop(index_t token) { return token % 8 == 0; }

/// The first requests are running. The others wait, with their prompts in the cache.
struct job {
  dice roll;
  jagged::buffer<float, 4> keys = roll.floats(requests * pages_each, page, heads, size);
  jagged::buffer<float, 4> values = roll.floats(requests * pages_each, page, heads, size);
  jagged::buffer<float, 3> query = roll.floats(running, heads, size), key = roll.floats(running, heads, size),
                           value = roll.floats(running, heads, size), attended = output<float>(running, heads, size);
  jagged::buffer<float, 2> logits = roll.floats(running, words);
  jagged::buffer<float> draws = roll.floats(running);
  jagged::buffer<index_t, 2> table = output<index_t>(requests, pages_each),
                             next_table = output<index_t>(running, pages_each);
  jagged::buffer<index_t> lengths = output<index_t>(requests), next_lengths = output<index_t>(running),
                          tokens = output<index_t>(running);

  job() {
    for (index_t i = 0; i < requests * pages_each; ++i) table.data()[i] = i * 389 % (requests * pages_each);
    for (index_t& n : lengths) n = roll.between(20, pages_each * page - 1);
    for (float& x : logits) x = x * static_cast<float>(roll.between(0, 999) * roll.between(0, 999)) / 25000;
    for (float& x : draws) x = 0.5F + 2 * x;
  }
  auto results() const { return std::tie(attended, tokens, next_table, next_lengths); }
};

struct with_jagged {
  jagged::paged<> cache, tails;
  jagged::catted<> ones, rows, tops;
  std::array<index_t, requests> grown{};
  std::array<index_t, running> order{};
  std::array<index_t, running * k> picks{};
  std::array<float, running * k> shares{};

  void operator()(const jagged::cpu& dev, job& j) {
    for (index_t b = 0; b < requests; ++b) grown.data()[b] = j.lengths[b] + (b < running);
    const auto before = jagged::view(j.lengths.data(), running), after = jagged::view(grown.data(), running);
    jagged::paged_from_table(dev, jagged::view(j.table.data(), running, pages_each), after, page, cache);
    jagged::slice_sequences(dev, cache, before, after, tails);
    jagged::catted_from_lengths(dev, tails, ones);
    jagged::copy(dev, ones.over(j.key), tails.over(j.keys));
    jagged::copy(dev, ones.over(j.value), tails.over(j.values));
    jagged::attention(dev, ones.over(j.query), cache.over(j.keys), cache.over(j.values), j.attended);

    jagged::catted_from_lengths(dev, jagged::view(&words, {running}, {0}), rows);
    jagged::catted_from_lengths(dev, jagged::view(&k, {running}, {0}), tops);
    jagged::top_k(dev, rows.over(jagged::view(j.logits.data(), running * words)),
                  jagged::view(shares.data(), running, k), jagged::view(picks.data(), running, k));
    jagged::softmax(dev, tops.over(shares), shares);
    jagged::inclusive_scan(dev, tops.over(shares), shares, jagged::sum{});
    index_t* stays = order.data();
    for (index_t b = 0; b < running; ++b) {
      const auto reaching = [sums = shares.data() + b * k](float x) { return std::lower_bound(sums, sums + k - 1, x); };
      j.tokens[b] = picks.data()[reaching(j.draws[b] * *reaching(top_p)) - shares.data()];
      if (!is_stop(j.tokens[b])) *stays++ = b;
    }
    std::iota(stays, order.data() + running, running);
    jagged::gather(dev, j.table, order, j.next_table);
    jagged::gather(dev, grown, order, j.next_lengths);
  }
};

struct by_hand {
  static void attend(job& j, index_t b, index_t head, index_t n) {
    std::array<float, pages_each * page> scores{};
    const auto row = [&](auto& cache, index_t t) { return &cache(j.table(b, t / page), t % page, head, 0); };
    const float* const query = &j.query(b, head, 0);
    for (index_t t = 0; t < n; ++t)
      scores.data()[t] = std::transform_reduce(query, query + size, row(j.keys, t), 0.0F) / std::sqrt(float{size});
    const float peak = *std::max_element(scores.data(), scores.data() + n);
    std::array<float, size> sum{};
    float total = 0;
    for (index_t t = 0; t < n; ++t) {
      const float weight = std::exp(scores.data()[t] - peak), *const value = row(j.values, t);
      total += weight;
      for (std::size_t i = 0; i < size; ++i) sum[i] += weight * value[i];
    }
    std::transform(sum.begin(), sum.end(), &j.attended(b, head, 0), [=](float x) { return x / total; });
  }

  static index_t sample(const float* logits, float draw) {
    std::array<std::pair<float, index_t>, k> best;
    best.fill({-INFINITY, 0});
    for (index_t word = 0; word < words; ++word) {
      if (logits[word] <= best.back().first) continue;
      std::size_t place = k - 1;
      for (; place > 0 && best[place - 1].first < logits[word]; --place) best[place] = best[place - 1];
      best[place] = {logits[word], word};
    }
    std::array<float, k> sums;
    float total = 0;
    for (std::size_t i = 0; i < k; ++i) sums[i] = total += std::exp(best[i].first - best[0].first);
    const auto reaching = [&](float x) { return std::lower_bound(sums.begin(), sums.end() - 1, x); };
    return best.data()[reaching(draw * *reaching(top_p * total)) - sums.begin()].second;
  }

  void operator()(job& j) const {
    index_t kept = 0;
    const auto keep = [&](index_t b, index_t n) {
      std::copy_n(&j.table(b, 0), pages_each, &j.next_table(kept, 0));
      j.next_lengths[kept++] = n;
    };
    for (index_t b = 0; b < running; ++b) {
      const index_t n = j.lengths[b], last = j.table(b, n / page);
      std::copy_n(&j.key(b, 0, 0), heads * size, &j.keys(last, n % page, 0, 0));
      std::copy_n(&j.value(b, 0, 0), heads * size, &j.values(last, n % page, 0, 0));
      for (index_t head = 0; head < heads; ++head) attend(j, b, head, n + 1);
      j.tokens[b] = sample(&j.logits(b, 0), j.draws[b]);
      if (!is_stop(j.tokens[b])) keep(b, n + 1);
    }
    for (index_t b = running; kept < running; ++b) keep(b, j.lengths[b]);
  }
};

int main(int argc, char** argv) { return compare<job, with_jagged, by_hand>(__FILE__, argc, argv); }
