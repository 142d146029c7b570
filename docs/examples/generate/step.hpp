// Where the tokens of one forward pass are: in the batch, in their sequences, and in the cache.
#pragma once

#include "cache.hpp"

namespace models {

/// A chunk of a prompt and a single decoded token are alike: each is a range of a sequence's tokens.
struct step_plan {
  indices tokens;                  // the ranges, end to end
  indices begins, ends;            // for each sequence
  indices page_offsets{0}, pages;  // each sequence's pages
  indices answering;               // the sequences that have no more to read, and so need logits
};

/// Built once, for all the layers.
struct step_layouts {
  jagged::paged<> whole, tails;  // each sequence in the cache, and its new tokens there
  jagged::catted<> fresh;        // the new tokens in the batch
  jagged::buffer<index_t> positions, slots, last_rows;

  step_layouts(const jagged::cpu& dev, const step_plan& plan, index_t page_size) {
    whole = jagged::paged_from_offsets(dev, plan.page_offsets, plan.pages, plan.ends, page_size);
    tails = jagged::slice_sequences(dev, whole, plan.begins, plan.ends);
    fresh = jagged::catted_from_lengths(dev, tails);
    // PITFALL: the positions of a slice restart at 0. Rotary embeddings need them counted from the sequence's start.
    positions = jagged::positions(dev, fresh);
    jagged::combine(dev, fresh.over(positions), plan.begins, positions, jagged::sum{});
    // PITFALL: the slot mapping, which is each new token's row of the cache, is neither its position nor `slots()`.
    // It is the index array of the copy from `tails` to `fresh`. Only a kernel of your own needs it.
    slots = jagged::gather_indices(dev, tails, fresh);
    last_rows = jagged::gather(dev, jagged::last_indices(dev, fresh), plan.answering);
  }
};

}  // namespace models
