// A frame of a transducer's beam search: each utterance keeps its best extensions, and those that come out equal merge.
#include <numeric>

#include "compare.hpp"

constexpr index_t utterances = 16, beam = 4, labels = 500, blank = 0, most = utterances * beam, longest = 40;

struct job {
  dice roll;
  std::vector<index_t> counts, lengths, tokens;  // hypotheses in each utterance, and tokens in each hypothesis
  jagged::buffer<float> scores = roll.floats(most), logits = roll.floats(most * labels);
  jagged::buffer<index_t> next_counts = output<index_t>(utterances), next_lengths = output<index_t>(most);
  jagged::buffer<index_t> next_tokens = output<index_t>(most * longest);
  jagged::buffer<float> next_scores = output<float>(most);

  /// Hypothesis h of an utterance has one token more than the one before, so a blank after it is that one extended.
  job() : counts(utterances, beam) {
    for (index_t h = 0, length = 0; h < most; ++h) {
      length = h % beam == 0 ? roll.between(5, 30) : length + 1;
      lengths.push_back(length);
      for (index_t t = 1; t <= length; ++t) tokens.push_back(t);
      for (const index_t likely : {blank, length + 1})
        logits[h * labels + likely] += static_cast<float>(roll.between(0, 99)) / 101;
    }
  }
  auto results() const { return std::tie(next_counts, next_lengths, next_tokens, next_scores); }
};

struct with_jagged {
  jagged::catted<> beams, old, rows, candidates, full, grown, next;
  jagged::spans<> parents, added, kept;
  jagged::equal_sequences<> equal;
  std::array<float, most> best{};
  std::array<index_t, most> picks{}, ids{}, label{}, adds{}, own{};
  std::vector<float> totals = std::vector<float>(most * labels);
  std::vector<index_t> tokens = std::vector<index_t>(most * longest);

  void operator()(const jagged::cpu& dev, job& j) {
    jagged::catted_from_lengths(dev, j.counts, beams);
    jagged::catted_from_lengths(dev, j.lengths, old);
    jagged::catted_from_lengths(dev, jagged::view(&labels, {old.count()}, {0}), rows);
    jagged::combine(dev, rows.over(j.logits), j.scores, totals, jagged::sum{});
    jagged::merge_levels(dev, jagged::nest(dev, beams, rows), candidates);
    const auto chosen = jagged::view(picks.data(), utterances, beam);
    jagged::top_k(dev, candidates.over(totals), jagged::view(best.data(), utterances, beam), chosen);
    jagged::take_indices(dev, candidates, chosen, ids);
    for (std::size_t i = 0; i < most; ++i) {
      label[i] = ids[i] % labels;
      adds[i] = label[i] != blank;
      ids[i] /= labels;
    }
    std::iota(own.begin(), own.end(), 0);
    jagged::select_sequences(dev, old, ids, parents);
    jagged::spans_from_starts(dev, own, adds, added);
    jagged::concat_layouts(dev, std::tie(parents, added), grown);
    jagged::concat_sequences(dev, std::tuple(parents.over(j.tokens), added.over(label)), grown.over(tokens));
    jagged::catted_from_lengths(dev, jagged::view(&beam, {utterances}, {0}), full);
    jagged::group_equal_sequences(dev, jagged::nest(dev, full, grown).over(tokens), equal);
    const index_t count = equal.groups.count();
    jagged::reduce(dev, equal.groups.over(best), jagged::view(j.next_scores.data(), count), jagged::logsumexp{});
    jagged::reduce(dev, equal.groups.over(own), jagged::view(ids.data(), count), jagged::first{});
    jagged::select_sequences(dev, grown, jagged::view(ids.data(), count), kept);
    jagged::catted_from_lengths(dev, kept, next);
    jagged::copy(dev, kept.over(tokens), next.over(j.next_tokens));
    jagged::lengths_of(dev, next, jagged::view(j.next_lengths.data(), count));
    jagged::lengths_of(dev, equal.layout, j.next_counts);
  }
};

struct by_hand {
  struct candidate {
    float score = -INFINITY;
    std::size_t parent = 0;
    index_t label = blank;
  };
  std::array<index_t, most + 1> starts{}, next_starts{};

  void operator()(job& j) {
    std::partial_sum(j.lengths.begin(), j.lengths.end(), starts.begin() + 1);
    std::size_t h = 0, kept = 0;
    for (index_t u = 0; u < utterances; ++u) {
      std::array<candidate, beam> best;
      for (const std::size_t end = h + std::size_t(j.counts[std::size_t(u)]); h < end; ++h) {
        const float* const logits = j.logits.data() + h * labels;
        const float before = j.scores.data()[h];
        for (index_t label = 0; label < labels; ++label) {
          const float score = logits[label] + before;
          if (score <= best.back().score) continue;
          std::size_t place = beam - 1;
          for (; place > 0 && best[place - 1].score < score; --place) best[place] = best[place - 1];
          best[place] = {score, h, label};
        }
      }
      const std::size_t first = kept;
      for (const candidate& c : best) {
        index_t* const all = j.next_tokens.data();
        std::array<index_t, longest> tokens;
        index_t* end = std::copy_n(j.tokens.data() + starts[c.parent], j.lengths[c.parent], tokens.data());
        if (c.label != blank) *end++ = c.label;
        std::size_t same = first;
        while (same < kept && !std::equal(tokens.data(), end, all + next_starts[same], all + next_starts[same + 1]))
          ++same;
        float& score = j.next_scores.data()[same];
        if (same < kept) {
          score += std::log1p(std::exp(c.score - score));
          continue;
        }
        score = c.score;
        j.next_lengths.data()[kept] = end - tokens.data();
        next_starts[kept + 1] = std::copy(tokens.data(), end, all + next_starts[kept]) - all;
        ++kept;
      }
      j.next_counts[u] = index_t(kept - first);
    }
  }
};

int main(int argc, char** argv) { return compare<job, with_jagged, by_hand>(__FILE__, argc, argv); }
