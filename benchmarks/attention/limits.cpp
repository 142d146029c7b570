// Attention on one thread as a share of the machine's limit: the longer of its multiply-adds at the core's peak, and
// one plain read of its keys and values. Those lie in shuffled pages of fp16. Then the cost of each option, and the
// gain of an 8-bit cache.
#include <Eigen/Core>
#include <jagged/attention.hpp>

#include "../cells/cells.hpp"
#include "../cells/device.hpp"
#include "values.hpp"

namespace {

using attending::random_values;
using cells::i64;
using cells::ints;

struct model {
  const char* name;
  i64 heads, key_heads, size, value_size;
  bool causal = true;
};

const model decoders[] = {
    {"GPT-2", 12, 12, 64, 64},       {"Phi-3-mini", 32, 32, 96, 96},       {"Llama-2-7B", 32, 32, 128, 128},
    {"Gemma-2-9B", 16, 8, 256, 256}, {"SmolLM2-135M", 9, 3, 64, 64},       {"Llama-3.2-1B", 32, 8, 64, 64},
    {"Llama-3-8B", 32, 8, 128, 128}, {"Qwen2.5-7B", 28, 4, 128, 128},      {"gpt-oss", 64, 8, 64, 64},
    {"GLM-4-9B", 32, 2, 128, 128},   {"DeepSeek-V2-Lite", 16, 1, 576, 512}};
const model encoders[] = {{"BERT", 12, 12, 64, 64, false}, {"MiniLM", 12, 12, 32, 32, false}};

constexpr i64 page = 16;
constexpr i64 cache_elements = i64{64} << 20;  // far more than a processor's caches hold
constexpr double most_products = 1e9;          // in a prefill, which takes fewer heads to keep near it

/// The least seconds of each of two calls, which take turns. A busy neighbour on the core slows attention far more than
/// it does the limit's loops, so a median would measure the neighbour.
std::pair<double, double> best_of_both(const cells::call& first, const cells::call& second) {
  const auto seconds = [](const cells::call& body) {
    const auto start = std::chrono::steady_clock::now();
    body();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  std::pair<double, double> best{seconds(first), seconds(second)};
  for (int round = 0; round < 7; ++round)
    best = {std::min(best.first, seconds(first)), std::min(best.second, seconds(second))};
  return best;
}

/// One call's arguments, in a cache that all calls share.
class step {
 public:
  /// A prefill if `queries` is 0. Otherwise each sequence has that many, and from half to one and a half times `keys`.
  step(const jagged::cpu& dev, const model& m, i64 queries, i64 keys, std::mt19937_64& random) : dev_(dev), m_(m) {
    const i64 width = m.size + m.value_size, group = m.heads / m.key_heads;
    pages_ = cache_elements / (page * m.key_heads * width);
    ints asking, asked, page_offsets{0}, pages(static_cast<std::size_t>(pages_));
    std::iota(pages.begin(), pages.end(), 0);
    std::shuffle(pages.begin(), pages.end(), random);
    double each_head = 0;
    while (queries > 0 || each_head * static_cast<double>(m.key_heads) < most_products / 2) {
      const i64 room = (pages_ - page_offsets.back()) * page;
      const i64 n = std::min(queries == 0 ? keys : keys / 2 + static_cast<i64>(random() >> 1) % keys, room);
      if (n == 0) break;
      const i64 own = queries == 0 ? n : queries;
      asking.push_back(own);
      asked.push_back(n);
      page_offsets.push_back(page_offsets.back() + (n + page - 1) / page);
      each_head += static_cast<double>((own * n - (m.causal ? own * (own - 1) / 2 : 0)) * group * width);
    }
    key_heads_ =
        queries > 0 ? m.key_heads : std::clamp<i64>(static_cast<i64>(most_products / each_head), 1, m.key_heads);
    asking_ = jagged::catted_from_lengths(dev, asking);
    asked_ = jagged::paged_from_offsets(dev, page_offsets, pages, asked, page);
    queries_ = random_values<float>(asking_.total() * heads() * m.size, random);
    out_ = jagged::make_buffer<float>(dev, asking_.total(), heads(), m.value_size);
    products = static_cast<i64>(each_head) * key_heads_;
    elements = asked_.total() * key_heads_ * width;
    plain.causal = m.causal;
  }

  i64 heads() const { return key_heads_ * m_.heads / m_.key_heads; }
  i64 most_queries() const { return asking_.max_length(); }
  i64 most_keys() const { return asked_.max_length(); }

  void attend(const Eigen::half* cache, const jagged::attention_options& options) {
    run(side(cache, false), side(cache, true), options);
  }
  /// With a scale for each token and head.
  void attend(const std::int8_t* codes, const float* scales) {
    const auto scales_from = [&](i64 first) { return jagged::view(scales + first, pages_, page, key_heads_); };
    run(jagged::quantized(side(codes, false), scales_from(0)),
        jagged::quantized(side(codes, true), scales_from(pages_ * page * key_heads_)), plain);
  }

  i64 products;
  i64 elements;
  jagged::attention_options plain;

 private:
  template <class T>
  auto side(const T* cache, bool values) const -> jagged::batch<jagged::paged<>, const T, 3> {
    const T* const first = cache + (values ? pages_ * page * m_.key_heads * m_.size : 0);
    const auto all = jagged::view(first, pages_, page, m_.key_heads, values ? m_.value_size : m_.size);
    return asked_.over(jagged::slice(all, 2, 0, key_heads_));
  }
  template <class Side>
  void run(const Side& keys, const Side& values, const jagged::attention_options& options) {
    const auto queries = asking_.over(jagged::view(queries_.data(), asking_.total(), heads(), m_.size));
    jagged::attention(dev_, queries, keys, values, out_, options);
  }

  jagged::cpu dev_;
  model m_;
  i64 pages_;
  i64 key_heads_;
  jagged::catted<> asking_;
  jagged::paged<> asked_;
  jagged::buffer<float> queries_;
  jagged::buffer<float, 3> out_;
};

class limits {
 public:
  explicit limits(const cells::options& options)
      : options_(options),
        dev_(cells::device_for(options["set"])),
        random_(options["seed"].empty() ? 0 : std::stoull(options["seed"])),
        cache_(random_values<Eigen::half>(cache_elements, random_)) {
    constexpr i64 products = 1'000'000'000;
    const auto [adding, reading] =
        best_of_both([] { attending::multiply_add(products, 0.5F); }, [&] { read(cache_elements); });
    product_seconds_ = adding / products;
    element_seconds_ = reading / cache_elements;
    std::printf("The limit: %.0f G multiply-adds, or %.1f GB, a second.\n", 1e-9 / product_seconds_,
                2e-9 / element_seconds_);
  }

  void prefill() {
    cells::report results({"prefill", "tokens"});
    for (const i64 tokens : {300, 1000, 4000}) {
      for (const std::size_t i : {0U, 3U, 4U, 6U, 8U}) share(results, "prefill", decoders[i], 0, tokens, tokens);
      for (const model& m : encoders) share(results, "prefill", m, 0, tokens, tokens);
    }
    results.print_table(0, 1);
  }

  void drafts() {
    cells::report results({"drafts", "queries"});
    for (const i64 queries : {2, 4, 8, 16}) {
      for (const std::size_t i : {0U, 2U, 3U, 4U, 6U, 7U})
        share(results, "drafts", decoders[i], queries, 2000, queries);
    }
    results.print_table(0, 1);
  }

  void decoding() {
    cells::report results({"decoding", "keys"});
    for (const i64 keys : {300, 2000}) {
      for (const model& m : decoders) share(results, "decoding", m, 1, keys, keys);
    }
    results.print_table(0, 1);
  }

  /// The time with each option over the time without.
  void option_costs() {
    cells::report results({"cost", "work"});
    const auto numbers = random_values<float>(i64{16} << 20, random_);
    const std::tuple<const char*, model, i64, i64> works[] = {{"BERT", encoders[0], 0, 512},
                                                              {"prefill", decoders[6], 0, 1000},
                                                              {"drafts", decoders[6], 4, 2000},
                                                              {"decoding", decoders[5], 1, 2000}};
    for (const auto& [work, m, queries, keys] : works) {
      step s(dev_, m, queries, keys, random_);
      std::map<std::string, jagged::attention_options> all;
      const auto with = [&](const char* name) -> auto& { return all[name] = s.plain; };
      with("softcap").softcap = 50.0F;
      with("slopes").slopes = jagged::view(numbers.data(), s.heads());
      with("sinks").sinks = jagged::view(numbers.data(), s.heads());
      with("distance_bias").distance_bias = jagged::view(numbers.data(), s.heads(), 257);
      with("bias").bias = jagged::view(numbers.data(), 1, 1, s.most_queries(), s.most_keys());
      with("bias by head").bias = jagged::view(numbers.data(), 1, s.heads(), s.most_queries(), s.most_keys());
      for (const auto& option : all) {
        if (!options_.wants({"cost", option.first, work})) continue;
        const auto [bare, costly] =
            best_of_both([&] { s.attend(cache_.data(), s.plain); }, [&] { s.attend(cache_.data(), option.second); });
        results.add({option.first, work}, bare, costly);
      }
    }
    results.print_table(0, 1);
  }

  /// The time with fp16 over the time with 8 bits, for the models whose decoding reads the most for its arithmetic.
  void codes() {
    cells::report results({"8 bits", "keys"});
    const auto* const bytes = reinterpret_cast<const std::int8_t*>(cache_.data());
    auto scales = random_values<float>(cache_elements / 64, random_);
    for (float& scale : scales) scale /= 127;
    for (std::size_t i = 0; i < 7; ++i) {
      if (!options_.wants({"8 bits", decoders[i].name})) continue;
      step s(dev_, decoders[i], 1, 2000, random_);
      const auto [narrow, wide] =
          best_of_both([&] { s.attend(bytes, scales.data()); }, [&] { s.attend(cache_.data(), s.plain); });
      results.add({decoders[i].name, "2000"}, narrow, wide);
    }
    results.print_table(0, 1);
  }

 private:
  void read(i64 elements) const {
    attending::read_all(reinterpret_cast<const std::uint64_t*>(cache_.data()), elements / 4);
  }

  /// The limit's loop takes turns with the call, so that both meet the same machine.
  void share(cells::report& results, const char* work, const model& m, i64 queries, i64 keys, i64 label) {
    if (!options_.wants({work, m.name, std::to_string(label)})) return;
    step s(dev_, m, queries, keys, random_);
    const bool reading_limits =
        static_cast<double>(s.elements) * element_seconds_ > static_cast<double>(s.products) * product_seconds_;
    const auto [ours, limit] = best_of_both(
        [&] { s.attend(cache_.data(), s.plain); },
        [&] { reading_limits ? read(s.elements) : static_cast<void>(attending::multiply_add(s.products, 0.5F)); });
    results.add({m.name, std::to_string(label)}, ours, limit);
  }

  const cells::options& options_;
  jagged::cpu dev_;
  std::mt19937_64 random_;
  jagged::buffer<Eigen::half> cache_;
  double product_seconds_;
  double element_seconds_;
};

}  // namespace

int main(int argc, char** argv) try {
  const cells::options options(argc, argv);
  limits races(options);
  races.prefill();
  races.drafts();
  races.decoding();
  races.option_costs();
  races.codes();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
