// Continuous batching: each step fills a budget of tokens, and sequences join and leave between steps.
#pragma once

#include <deque>
#include <random>

#include "llama.hpp"
#include "sampling.hpp"

namespace models {

/// Every count is at least 1.
struct settings {
  index_t pages = 1024, page_size = 16;
  index_t step_tokens = 32, running = 4;  // the most in one step
  index_t new_tokens = 48;                // the most in one answer
  indices stops;                          // the tokens that end an answer
  sampling choice;
};

struct answer {
  std::size_t id;
  indices tokens;
};

class generator {
 public:
  struct {
    index_t steps = 0, mixed_steps = 0, shared_tokens = 0;
  } counts;

  generator(const jagged::cpu& dev, const llama& model, settings how)
      : dev_(dev), model_(model), how_(std::move(how)), cache_(model.make_cache(how_.pages, how_.page_size)) {}

  /// May be called between any two steps. A sequence draws from its own seed, whatever else is in the batch.
  void submit(std::size_t id, const indices& prompt, std::uint32_t seed) {
    const index_t most_pages = cache_.pages_for(size_of(prompt) + how_.new_tokens);
    const std::string name = "prompt " + std::to_string(id);
    if (prompt.empty()) throw std::runtime_error(name + " is empty");
    if (most_pages > how_.pages)
      throw std::runtime_error(name + " may need " + std::to_string(most_pages) + " pages, but the cache has " +
                               std::to_string(how_.pages));
    waiting_.push_back({id, size_of(prompt), most_pages, prompt, std::mt19937(seed), {}, 0});
  }

  bool is_idle() const { return waiting_.empty() && running_.empty(); }
  const paged_cache& cache() const { return cache_; }

  /// Runs the model once, and gives the answers that this completes.
  std::vector<answer> step() {
    const step_plan plan = schedule();
    const matrix logits = model_.logits(dev_, plan, cache_);
    std::vector<float> draws;
    for (const index_t b : plan.answering) draws.push_back(static_cast<float>(running(b).random() >> 8) * 0x1p-24F);
    const indices next = sample(dev_, logits, draws, how_.choice);
    for (index_t b = 0; b < size_of(plan.ends); ++b) running(b).cached = plan.ends.data()[b];
    for (std::size_t i = 0; i < next.size(); ++i) running(plan.answering[i]).tokens.push_back(next[i]);
    return retire();
  }

 private:
  struct sequence {
    std::size_t id;
    index_t prompt_length, most_pages;
    indices tokens;
    std::mt19937 random;
    indices pages;
    index_t cached;  // how many tokens have their keys and values in `pages`
  };

  sequence& running(index_t b) { return running_[static_cast<std::size_t>(b)]; }

  /// A sequence joins only while there is budget left. So only the newest can be partway through its prompt, and it
  /// never holds up those that are decoding.
  step_plan schedule() {
    step_plan plan;
    bool decodes = false, prefills = false;
    for (index_t b = 0; size_of(plan.tokens) < how_.step_tokens && (b < size_of(running_) || admit()); ++b) {
      sequence& s = running(b);
      const index_t end = std::min(size_of(s.tokens), s.cached + how_.step_tokens - size_of(plan.tokens));
      cache_.make_writable(s.pages, s.cached, end);
      plan.tokens.insert(plan.tokens.end(), s.tokens.begin() + s.cached, s.tokens.begin() + end);
      plan.begins.push_back(s.cached);
      plan.ends.push_back(end);
      plan.pages.insert(plan.pages.end(), s.pages.begin(), s.pages.end());
      plan.page_offsets.push_back(size_of(plan.pages));
      if (end == size_of(s.tokens)) plan.answering.push_back(b);
      (s.cached < s.prompt_length ? prefills : decodes) = true;
    }
    ++counts.steps;
    counts.mixed_steps += decodes && prefills;
    return plan;
  }

  /// Starts the first that waits, if the cache could hold it and all the others at their longest.
  bool admit() {
    if (waiting_.empty() || size_of(running_) == how_.running) return false;
    index_t promised = waiting_.front().most_pages;
    for (const sequence& other : running_) promised += other.most_pages;
    if (promised > cache_.page_count()) return false;
    share_prefix(waiting_.front());
    running_.push_back(std::move(waiting_.front()));
    waiting_.pop_front();
    return true;
  }

  /// Reuses the longest start that another sequence has in the cache. The last token must still run, for its logits.
  void share_prefix(sequence& s) {
    for (const sequence& other : running_) {
      const auto first = s.tokens.begin(), limit = first + std::min(other.cached, s.prompt_length - 1);
      const index_t common = std::mismatch(first, limit, other.tokens.begin()).first - first;
      if (common <= s.cached) continue;
      cache_.release(std::exchange(s.pages, cache_.share(other.pages, common)));
      s.cached = common;
    }
    counts.shared_tokens += s.cached;
  }

  std::vector<answer> retire() {
    std::vector<answer> done;
    for (auto s = running_.begin(); s != running_.end();) {
      const index_t written = size_of(s->tokens) - s->prompt_length;
      const bool has_stopped = written > 0 && std::count(how_.stops.begin(), how_.stops.end(), s->tokens.back()) > 0;
      if (has_stopped || written == how_.new_tokens) {
        done.push_back({s->id, indices(s->tokens.begin() + s->prompt_length, s->tokens.end())});
        cache_.release(s->pages);
        s = running_.erase(s);
      } else {
        ++s;
      }
    }
    return done;
  }

  jagged::cpu dev_;
  const llama& model_;
  settings how_;
  paged_cache cache_;
  std::deque<sequence> waiting_;
  std::vector<sequence> running_;
};

}  // namespace models
