// The work behind the calls in ops/edit/filter.hpp.
#pragma once

#include <jagged/ops/detail/token_edits.hpp>

namespace jagged::detail {

JAGGED_HOST_DEVICE inline index_t count_bits(std::uint64_t x) {
  x -= (x >> 1) & 0x5555555555555555U;
  x = (x & 0x3333333333333333U) + ((x >> 2) & 0x3333333333333333U);
  return static_cast<index_t>((((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U) >> 56);
}

/// A mask as words of `Bits` tokens, so that counting and listing them costs no unpredictable branch for each token.
template <int Bits>
struct mask_words {
  std::uint64_t* words;
  index_t* kept_before;

  JAGGED_HOST_DEVICE index_t operator()(index_t w) const { return count_bits(words[w]); }
  JAGGED_HOST_DEVICE index_t kept_below(index_t i) const {
    const auto at = static_cast<std::uint64_t>(i);
    return kept_before[at / Bits] + count_bits(words[at / Bits] & ((std::uint64_t{1} << (at % Bits)) - 1));
  }
};

template <class T, int Bits>
struct read_word {
  flat_tokens<T> mask;
  std::uint64_t* words;

  JAGGED_HOST_DEVICE void operator()(index_t w) const {
    const index_t size = clamp(mask.size() - w * Bits, 0, Bits);
    const index_t first = mask.shift() + w * Bits;
    std::uint64_t word = 0;
    index_t k = 0;
    if constexpr (sizeof(T) == 1 && std::is_integral_v<T> && Bits >= 8) {
      for (; mask.values.stride == 1 && k + 8 <= size; k += 8) {
        const auto* at = reinterpret_cast<const unsigned char*>(mask.values.data + first + k);
        const auto byte = [at](int i) { return std::uint64_t{at[i]} << (8 * i); };
        const std::uint64_t x = byte(0) | byte(1) | byte(2) | byte(3) | byte(4) | byte(5) | byte(6) | byte(7);
        constexpr std::uint64_t low = 0x7F7F7F7F7F7F7F7FU;
        const std::uint64_t tops = (((x & low) + low) | x) & ~low;  // the top bit of each byte that is not 0
        word |= ((tops >> 7) * 0x0102040810204080U) >> 56 << k;
      }
    }
    for (; k < size; ++k) word |= std::uint64_t{mask.values.data[(first + k) * mask.values.stride] != T{}} << k;
    words[w] = word;
  }
};

template <int Bits>
struct kept_length {
  mask_words<Bits> mask;
  const index_t* offsets;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const {
    return mask.kept_below(offsets[b + 1]) - mask.kept_below(offsets[b]);
  }
};

template <class T, int Bits, class Index>
struct list_word {
  flat_tokens<T> tokens;
  mask_words<Bits> mask;
  write_at<Index> write;

  JAGGED_HOST_DEVICE void operator()(index_t w) const {
    const index_t first = tokens.shift() + w * Bits;
    index_t place = mask.kept_before[w];
    for (std::uint64_t word = mask.words[w]; word != 0; word &= word - 1) {
      const index_t i = first + lowest_bit(word);
      write(place++, tokens.rows != nullptr ? tokens.rows[i] : i);
    }
  }
};

template <class Device, class Planner, class View, class Output>
void filter_tokens(const Device& dev, const Planner& planner, const layout_sizes& sizes, const layout_arrays& at,
                   const View& mask, const length_bounds& given, const Output& output, catted<Device::space>& layout) {
  using T = typename View::value_type;
  constexpr int bits = Planner::space == memory::host ? 64 : 4;
  with_flat_tokens(planner, "mask", sizes, at, mask, [&](const flat_tokens<T>& tokens) {
    const index_t count = sizes.total / bits + 1;
    const quick_scratch<std::uint64_t> words(planner, count);
    const quick_scratch<> kept_before(planner, count + 1);
    const mask_words<bits> kept{words.data(), kept_before.data()};
    for_each_index(planner, count, read_word<T, bits>{tokens, words.data()}, bits * size_of<T>);
    scan(planner, count, kept, writer(kept_before.data()));
    auto source = lengths_by("mask", sizes.count, kept_length<bits>{kept, at.offsets},
                             bounds_on(planner, given, sizes.total, sizes.max_length));
    source.reads = first_held(layout, at.offsets, mask.data());
    build_with_indices(dev, planner, source, sizes.rows, mask, output, layout, [&](const index_t*, const auto& out) {
      for_each_index(planner, count, list_word<T, bits, value_of<decltype(out)>>{tokens, kept, writer(out)},
                     bits * size_of<index_t>);
    });
  });
}

template <class Device, class Layout, class Mask, class Output>
void filter_layout(const Device& dev, const Layout& source, const Mask& mask, const Output& output,
                   catted<Device::space>& layout) {
  const layout_state& state = indexed_input(dev, source);
  const auto given = unwrap_tokens<Layout>(dev, mask);
  const auto filter = [&](const auto& planner, const layout_arrays& at, const auto& values) {
    filter_tokens(dev, planner, state.sizes, at, values, given.bounds, output, layout);
  };
  plan_edit(dev, state, filter, given);
}

/// Takes a `[count, width]` mask for a catted batch of equal lengths.
template <class Device, class Mask, class Output>
void filter_cells(const Device& dev, const Mask& mask, const Output& output, catted<Device::space>& layout) {
  const auto given = unwrap_tokens<padded<Device::space>>(dev, mask);
  const auto filter = [&](const auto& planner, const layout_arrays& /*at*/, const auto& cells) {
    const auto rows = equal_lengths(planner, cells.extent(0), cells.extent(1));
    const auto dense = contiguous(planner, cells);
    filter_tokens(dev, planner, state_of(rows).sizes, state_of(rows).arrays,
                  array_view<bare<decltype(planner)>::space>(dense.view.data(), cells.size()), given.bounds, output,
                  layout);
  };
  plan_edit(dev, no_layout(), filter, given);
}

}  // namespace jagged::detail
