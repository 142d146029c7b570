// Holds the generator against a plain loop on a small seeded model, so it needs no download. The loop takes one
// sequence and one token at a time, in double, with no pages and no call of jagged.
#include <iostream>
#include <map>
#include <numeric>

#include "generator.hpp"

namespace {

using namespace models;
using numbers = std::vector<double>;

constexpr llama_sizes sizes{2, 24, 2, 6, 1e-5F};
constexpr std::size_t head_size = 6, heads = 4, group = 2;
constexpr index_t words = 40;

/// Drawn when first asked for, and then kept.
const matrix& seeded(const std::string& name, index_t columns) {
  static std::map<std::string, matrix> drawn;
  static std::minstd_rand random(7);
  matrix& m = drawn[name];
  if (m.size() != 0) return m;
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  const bool is_gain = has("norm") || has("frequencies");
  const index_t rows = is_gain                          ? 1
                       : has("embed") || has("lm_head") ? words
                       : has("k_proj") || has("v_proj") ? sizes.key_heads * sizes.head_size
                       : has("gate_") || has("up_proj") ? 32
                                                        : sizes.width;
  m.resize(rows, columns);
  for (float& x : m.reshaped()) x = static_cast<float>(random() % 1001) / 1000 + (is_gain ? 0.3F : -0.5F);
  return m;
}

class plain_model {
 public:
  /// Reads one more token, and gives the logits of the next.
  numbers read_token(index_t token) {
    const auto embedding = seeded("model.embed_tokens.weight", sizes.width).row(token);
    numbers x(embedding.begin(), embedding.end());
    for (std::size_t layer = 0; layer < keys_.size(); ++layer) {
      const std::string at = "model.layers." + std::to_string(layer) + ".";
      const auto position = static_cast<double>(keys_[layer].size());
      numbers h = norm(at + "input_layernorm", x);
      keys_[layer].push_back(turn(times(at + "self_attn.k_proj", h), position));
      values_[layer].push_back(times(at + "self_attn.v_proj", h));
      add(times(at + "self_attn.o_proj", attend(turn(times(at + "self_attn.q_proj", h), position), layer)), x);
      h = norm(at + "post_attention_layernorm", x);
      const numbers gate = times(at + "mlp.gate_proj", h);
      h = times(at + "mlp.up_proj", h);
      for (std::size_t i = 0; i < h.size(); ++i) h[i] *= gate[i] / (1 + std::exp(-gate[i]));
      add(times(at + "mlp.down_proj", h), x);
    }
    return times("lm_head", norm("model.norm", x));
  }

 private:
  static void add(const numbers& change, numbers& x) {
    for (std::size_t i = 0; i < x.size(); ++i) x[i] += change[i];
  }

  static numbers times(const std::string& name, const numbers& x) {
    const matrix& weight = seeded(name + ".weight", size_of(x));
    numbers y;
    for (index_t i = 0; i < weight.rows(); ++i) y.push_back(std::inner_product(x.begin(), x.end(), &weight(i, 0), 0.0));
    return y;
  }

  static numbers norm(const std::string& name, numbers x) {
    const double mean = std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / sizes.width;
    const float* gain = seeded(name + ".weight", sizes.width).data();
    for (double& each : x) each *= *gain++ / std::sqrt(mean + sizes.epsilon);
    return x;
  }

  static numbers turn(const numbers& x, double position) {
    constexpr std::size_t half = head_size / 2;
    const float* const frequencies = seeded("frequencies", half).data();
    numbers y;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double angle = position * frequencies[i % half],
                   partner = i % head_size < half ? -x[i + half] : x[i - half];
      y.push_back(x[i] * std::cos(angle) + partner * std::sin(angle));
    }
    return y;
  }

  numbers attend(const numbers& query, std::size_t layer) const {
    numbers out(query.size());
    for (std::size_t head = 0; head < heads; ++head) {
      const std::size_t mine = head * head_size, shared = head / group * head_size;
      double total = 0;
      for (std::size_t t = 0; t < keys_[layer].size(); ++t) {
        double score = 0;
        for (std::size_t i = 0; i < head_size; ++i) score += query[mine + i] * keys_[layer][t][shared + i];
        const double weight = std::exp(score / std::sqrt(head_size));
        total += weight;
        for (std::size_t i = 0; i < head_size; ++i) out[mine + i] += weight * values_[layer][t][shared + i];
      }
      for (std::size_t i = 0; i < head_size; ++i) out[mine + i] /= total;
    }
    return out;
  }

  std::array<std::vector<numbers>, sizes.layers> keys_, values_;
};

index_t plain_sample(const numbers& logits, double draw, const sampling& how) {
  std::multimap<double, index_t, std::greater<>> best;
  for (const double logit : logits) best.emplace(std::exp(logit), size_of(best));
  while (size_of(best) > how.top_k) best.erase(std::prev(best.end()));
  double total = 0, kept = 0;
  for (const auto& each : best) total += each.first;
  for (const auto& each : best) kept += kept < how.top_p * total ? each.first : 0;
  double rest = draw * kept;
  for (const auto& [weight, token] : best)
    if ((rest -= weight) < 0) return token;
  return -1;
}

indices plain_answer(const indices& prompt, std::uint32_t seed, const settings& how) {
  plain_model model;
  std::mt19937 random(seed);
  numbers logits;
  for (const index_t token : prompt) logits = model.read_token(token);
  indices tokens;
  do {
    tokens.push_back(plain_sample(logits, static_cast<double>(random() >> 8) / (1 << 24), how.choice));
    logits = model.read_token(tokens.back());
  } while (size_of(tokens) < how.new_tokens && tokens.back() != how.stops[0]);
  return tokens;
}

/// They begin alike for different lengths. One is a single token, one ends in the stop token, and two are the same.
std::vector<indices> seeded_prompts(index_t stop) {
  std::minstd_rand random(3);
  const auto word = [&] { return static_cast<index_t>(random() % words); };
  indices start(20);
  std::generate(start.begin(), start.end(), word);
  std::vector<indices> prompts{start, start, {word()}};
  for (const index_t common : {7, 18, 4, 13, 0, 16, 9}) {
    indices& prompt = prompts.emplace_back(start.begin(), start.begin() + common);
    std::generate_n(std::back_inserter(prompt), 1 + random() % 12, word);
  }
  prompts.back().push_back(stop);
  return prompts;
}

bool expect(bool holds, const char* what) {
  if (!holds) std::cout << "expected " << what << '\n';
  return holds;
}

template <class Call>
bool is_refused(const Call& call) try {
  call();
  return false;
} catch (const std::runtime_error&) {
  return true;
}

}  // namespace

int main() try {
  const llama model(sizes, seeded);
  settings how;
  how.new_tokens = 12;
  how.stops = {5};
  const auto prompts = seeded_prompts(how.stops[0]);
  bool right = true;
  index_t mixed = 0, copied = 0, stopped = 0;
  for (const sampling choice : {sampling{}, sampling{8, 0.8F}, sampling{2 * words, 0.95F}}) {
    how.choice = choice;
    std::vector<indices> wanted;
    for (std::uint32_t id = 0; id < prompts.size(); ++id) wanted.push_back(plain_answer(prompts[id], id, how));
    for (const indices& tokens : wanted) stopped += size_of(tokens) < how.new_tokens;

    using shape = std::tuple<index_t, index_t, index_t, index_t>;
    for (const shape& each : {shape{64, 4, 8, 4}, {99, 1, 3, 9}, {16, 5, 16, 9}, {9, 16, 99, 3}}) {
      std::tie(how.pages, how.page_size, how.step_tokens, how.running) = each;
      generator engine(jagged::cpu{}, model, how);
      right &= expect(is_refused([&] { engine.submit(0, {}, 0); }), "an empty prompt to be refused");
      right &= expect(is_refused([&] { engine.submit(0, indices(999), 0); }), "too long a prompt to be refused");
      right &= expect(engine.step().empty(), "nothing from an idle step");
      std::vector<indices> got(prompts.size());
      for (std::uint32_t id = 0; id < prompts.size() || !engine.is_idle(); ++id) {
        if (id < prompts.size()) engine.submit(id, prompts[id], id);
        for (const answer& done : engine.step()) got[done.id] = done.tokens;
      }
      right &= expect(got == wanted, "the plain loop's tokens");
      mixed += engine.counts.mixed_steps;
      copied += engine.cache().pages_copied();
    }
  }
  std::cout << mixed << " mixed steps, " << copied << " pages copied, " << stopped << " answers that stop early\n";
  right &= expect(mixed > 0 && copied > 0 && stopped > 0, "some of each");
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
