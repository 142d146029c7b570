// Batches of each layout over memory with random strides, and where the model says each element is.
#pragma once

#include <variant>

#include "random_layouts.hpp"

/// A test of many element types or maps takes only the first so many kinds of `every_layout`, to be quick to compile.
inline constexpr i64 batch_kinds = kind_of<jagged::list> + 1;
inline constexpr i64 kinds_with_paged = kind_of<jagged::paged> + 1;

template <class T, std::size_t... Kind>
std::variant<jagged::batch<std::tuple_element_t<Kind, every_layout>, T, 3>...> batch_among(
    std::index_sequence<Kind...>);

template <i64 Kinds>
using first_kinds = std::make_index_sequence<static_cast<std::size_t>(Kinds)>;

template <class Batch>
inline constexpr bool is_destination = !is_among<typename Batch::layout_type, jagged::packed_spans>;
inline bool is_written(i64 kind) { return kind != kind_of<jagged::packed_spans>; }

/// Rows are `[height, width]`.
template <class T, i64 Kinds = batch_kinds>
struct stored_batch {
  jagged::buffer<T, 1, space> memory;
  decltype(batch_among<T>(first_kinds<Kinds>{})) any;
  nested tokens;   // for each sequence, the place in memory of each token's first element
  nested columns;  // for each sequence, how far each element of a row is from the first
  ints padding;    // the place of each element of each padding cell
};

/// Where a tensor of some shape lies in flat memory.
struct arrangement {
  ints strides;
  i64 first = 0;
  i64 end = 0;

  /// Usually row-major; otherwise with the axes in any order, some flipped, and gaps.
  arrangement(dice& roll, const ints& shape, i64 begin, bool plain) : strides(shape.size()), first(begin) {
    ints axes = model::reversed(model::iota(len(shape)));
    if (!plain && roll(3) > 0) roll.shuffle(axes);
    if (!plain && len(shape) == 4 && roll(2) == 0) axes = {3, 2, 0, 1};  // time-major
    const bool ragged = !plain && roll(2) == 0;
    i64 size = 1;
    for (const i64 axis : axes) {
      const bool flipped = ragged && roll(3) == 0;
      nth(strides, axis) = flipped ? -size : size;
      if (flipped) first += size * std::max<i64>(nth(shape, axis) - 1, 0);
      size = size * std::max<i64>(nth(shape, axis), 1) + (ragged && roll(3) == 0);
    }
    end = begin + size;
  }

  ints columns(i64 height, i64 width) const {
    ints out;
    for (i64 i = 0; i < height * width; ++i) out.push_back(i / width * strides.end()[-2] + i % width * strides.back());
    return out;
  }
};

struct batch_request {
  i64 kind;
  ints lengths;
  i64 height;
  i64 width;
  bool read_only;
  i64 page_size = 0;  // any
};

/// Element i of the memory starts as `initial(i)`.
template <class T, i64 Kinds = batch_kinds>
class batch_maker {
 public:
  batch_maker(const device& dev, dice& roll, const batch_request& request, std::function<T(i64)> initial, T fill)
      : dev_(dev), roll_(roll), request_(request), initial_(std::move(initial)), fill_(fill), plain_(roll(3) > 0) {}

  stored_batch<T, Kinds> make() {
    make_among(first_kinds<Kinds>{});
    return std::move(out_);
  }

 private:
  template <std::size_t... Kind>
  void make_among(std::index_sequence<Kind...> /*kinds*/) {
    const std::array makers{&batch_maker::make_as<std::tuple_element_t<Kind, every_layout>>...};
    (this->*nth(makers, request_.kind))();
  }

  template <class Layout>
  void make_as() {
    if constexpr (is_among<Layout, jagged::list>) {
      over_views();
    } else {
      over(random_layout<Layout>(dev_, roll_, request_.lengths, request_.read_only, request_.page_size));
    }
  }

  template <class Layout, class Place>
  void note_padding(const placed<Layout>& p, const ints& columns, const Place& place) {
    const ints used = model::arranged(p.rows, p.rows, p.row_count);
    for (i64 row = 0; row < p.row_count; ++row) {
      for (i64 i = 0; nth(used, row) < 0 && i < len(columns); ++i) out_.padding.push_back(place(row) + nth(columns, i));
    }
  }

  void allocate(i64 size) {
    std::vector<T> values = filled<T>(size + 20);
    for (i64 i = 0; i < len(values); ++i) nth(values, i) = initial_(i);
    out_.memory = jagged::to_device(dev_, values);
  }

  view<T, 3> rows_at(const arrangement& a, i64 rows) {
    return {out_.memory.data() + a.first,
            {rows, request_.height, request_.width},
            {a.strides[0], a.strides[1], a.strides[2]}};
  }

  template <class Layout>
  void over(const placed<Layout>& p) {
    const arrangement a(roll_, {p.row_count, request_.height, request_.width}, roll_.pick({0, 0, 4, 17}), plain_);
    allocate(a.end);
    out_.any = p.layout.over(rows_at(a, p.row_count), fill_);
    out_.columns.assign(p.rows.size(), a.columns(request_.height, request_.width));
    out_.tokens = p.rows;
    for (ints& sequence : out_.tokens) {
      for (i64& row : sequence) row = a.first + row * a.strides[0];
    }
    if (std::is_same_v<Layout, jagged::binned<space>>)
      note_padding(p, a.columns(request_.height, request_.width),
                   [&](i64 row) { return a.first + row * a.strides[0]; });
  }

  /// Rows that are `[count, cells]`. Returns the place of each.
  template <class Layout>
  auto over_grid(const placed<Layout>& p, i64 count, i64 cells, ints& columns) {
    const arrangement a(roll_, {count, cells, request_.height, request_.width}, roll_.pick({0, 0, 4, 17}), plain_);
    allocate(a.end);
    out_.any = p.layout.over(view<T, 4>(out_.memory.data() + a.first, {count, cells, request_.height, request_.width},
                                        {a.strides[0], a.strides[1], a.strides[2], a.strides[3]}),
                             fill_);
    columns = a.columns(request_.height, request_.width);
    auto place = [=](i64 row) { return a.first + row / cells * a.strides[0] + row % cells * a.strides[1]; };
    out_.columns.assign(p.rows.size(), columns);
    out_.tokens = p.rows;
    for (ints& sequence : out_.tokens) std::transform(sequence.begin(), sequence.end(), sequence.begin(), place);
    return place;
  }

  void over(const placed<jagged::padded<space>>& p) {
    ints columns;
    const auto place = over_grid(p, p.layout.count(), p.layout.width(), columns);
    note_padding(p, columns, place);
  }

  void over(const placed<jagged::paged<space>>& p) {
    ints columns;
    over_grid(p, p.row_count / p.layout.page_size(), p.layout.page_size(), columns);
  }

  void over_views() {
    std::vector<arrangement> parts;
    for (const i64 n : request_.lengths) {
      parts.emplace_back(roll_, ints{n, request_.height, request_.width},
                         parts.empty() ? 0 : parts.back().end + roll_(2), plain_);
    }
    allocate(parts.empty() ? 0 : parts.back().end);
    std::vector<view<T, 3>> views;
    for (const arrangement& a : parts) {
      const i64 n = nth(request_.lengths, len(views));
      views.push_back(rows_at(a, n));
      out_.columns.push_back(a.columns(request_.height, request_.width));
      out_.tokens.push_back(model::iota(n));
      for (i64& row : out_.tokens.back()) row = a.first + row * a.strides[0];
    }
    out_.any = jagged::list_from_views(dev_, views, fill_);
  }

  const device& dev_;
  dice& roll_;
  const batch_request& request_;
  std::function<T(i64)> initial_;
  T fill_;
  bool plain_;
  stored_batch<T, Kinds> out_;
};

inline constexpr int batch_fill = 5;

template <class T>
T source_value(i64 place) {
  return static_cast<T>((static_cast<std::uint64_t>(place + 1) * 0x9E3779B97F4A7C15U) >> (64 - 8 * sizeof(T)));
}

template <class T, i64 Kinds = batch_kinds>
stored_batch<T, Kinds> poisoned_batch(const device& dev, dice& roll, const batch_request& request) {
  return batch_maker<T, Kinds>(
             dev, roll, request, [](i64) { return T{poison}; }, batch_fill)
      .make();
}

/// For each sequence, the elements of its tokens one after another.
template <class T>
using batch_elements = std::vector<std::vector<T>>;

/// Of a batch of `source_value`s, the tokens at `places`. A negative place stands for the fill.
template <class T, i64 Kinds>
batch_elements<T> elements_of(const stored_batch<T, Kinds>& from, const nested& places) {
  batch_elements<T> out(places.size());
  for (i64 b = 0; b < len(places); ++b) {
    for (const i64 place : nth(places, b)) {
      for (const i64 column : nth(from.columns, b))
        nth(out, b).push_back(place < 0 ? T{batch_fill} : source_value<T>(place + column));
    }
  }
  return out;
}

/// The memory of a `poisoned_batch` once it holds `elements`.
template <class T, i64 Kinds>
std::vector<T> memory_after(const stored_batch<T, Kinds>& to, const batch_elements<T>& elements) {
  std::vector<T> want(to.memory.size(), poison);
  for (const i64 place : to.padding) nth(want, place) = batch_fill;
  for (i64 b = 0; b < len(elements); ++b) {
    i64 i = 0;
    for (const i64 place : nth(to.tokens, b)) {
      for (const i64 column : nth(to.columns, b)) nth(want, place + column) = nth(nth(elements, b), i++);
    }
  }
  return want;
}
