// Crosses a call on batches with `every_layout`. The table of calls is in ops/batch_calls.cpp.
#pragma once

#include "numbers.hpp"
#include "thresholds.hpp"

namespace call_table {

template <class T>
using stored = stored_batch<T, all_kinds>;
using columns = std::vector<reals>;  // as `columns_of` gives them

/// Eighths in [-4, 4), so that sums are exact, and there are ties and zeros.
inline std::function<float(i64)> eighths(i64 seed) {
  return [any = numbers<float>(seed)](i64 i) { return std::min(std::floor(any(i) * 8), 31.0F) / 8; };
}

/// The operands of one call, and the model's account of them. All have the same lengths.
struct trial {
  trial(const device& on, dice& roll, const batch_request& asked, const std::function<float(i64)>& values)
      : dev(on), request(asked), width(asked.width), count(len(asked.lengths)) {
    tested = batch_maker<float, all_kinds>(dev, roll, request, values, 0).make();
    batch_request other = request;
    other.width = 1;
    const auto small = [any = numbers<std::int32_t>(roll(99))](i64 i) { return (any(i) + 4) % 3; };
    integers = batch_maker<std::int32_t, all_kinds>(dev, roll, other, small, 0).make();
    other = {kind_of<jagged::catted>, request.lengths, 1, width, true};
    plain = batch_maker<float, all_kinds>(dev, roll, other, eighths(roll(99)), 0).make();
    counting = upload<float>(dev, model::iota(std::max<i64>(count, 3) * width));
    x = columns_of(dev, tested);
    y = columns_of(dev, plain);
    ids = columns_of(dev, integers);
  }

  /// A catted batch of other values.
  const auto& other() const { return std::get<0>(plain.any); }
  /// Rows whose elements count from 0.
  view<const float, 3> rows(i64 n) const { return {counting.data(), {n, 1, width}}; }
  /// Integers in [0, 3), in a layout of the type of `like`.
  template <class Batch>
  const auto& ids_like(const Batch& /*like*/) const {
    return std::get<jagged::batch<typename Batch::layout_type, std::int32_t, 3>>(integers.any);
  }

  const device& dev;
  batch_request request;
  i64 width;
  i64 count;
  stored<float> tested, plain;
  stored<std::int32_t> integers;
  jagged::buffer<float, 1, space> counting;
  columns x, y, ids;  // of `tested`, `other()` and `ids_like`
};

using model_of_call = std::function<columns(const trial&)>;

/// `batch` without the first axis of its rows, which has one entry.
template <class Layout, class T, int Rank>
auto lower(const trial& t, const jagged::batch<Layout, T, Rank>& batch) {
  if constexpr (is_among<Layout, jagged::list>) {
    std::vector<view<T, Rank - 1>> views;
    for (const auto& sequence : batch) views.push_back(jagged::select(sequence, 1, 0));
    return jagged::list_from_views(t.dev, views, batch.fill());
  } else {
    const int axis = is_among<Layout, jagged::padded, jagged::paged> ? 2 : 1;
    return batch.layout().over(jagged::select(batch.values(), axis, 0), batch.fill());
  }
}

/// A batch whose tokens are single numbers, with no axes of their own.
template <class Batch>
auto single(const trial& t, const Batch& batch) {
  return lower(t, lower(t, batch));
}

/// The elements of an array, in row-major order.
template <class Array>
reals elements(const trial& t, const Array& array) {
  const auto on_host = jagged::to_host(t.dev, array);
  return reals(on_host.data(), on_host.data() + on_host.size());
}

/// An array with a row for each sequence, as columns of one entry.
template <class Array>
columns per_sequence(const trial& t, const Array& array) {
  columns out;
  for (const long double element : elements(t, array)) out.push_back({element});
  return out;
}

/// The columns of a catted batch from row 0.
template <class Batch>
columns of_catted(const trial& t, const Batch& batch) {
  static_assert(is_among<typename Batch::layout_type, jagged::catted>);
  const reals values = elements(t, batch.values());
  columns out;
  for (const ints& rows : model::catted(fetch(t.dev, jagged::lengths_of(t.dev, batch.layout())))) {
    for (i64 c = 0; c < t.width; ++c) {
      out.emplace_back();
      for (const i64 row : rows) out.back().push_back(nth(values, row * t.width + c));
    }
  }
  return out;
}

template <class Batch>
columns of_batch(const trial& t, const Batch& batch) {
  return of_catted(t, jagged::to_catted(t.dev, batch));
}

/// An owning result with a row for each token of `like`: in its layout, or catted where that could not serve.
template <class Batch, class Array>
columns per_token(const trial& t, const Batch& like, const Array& array) {
  if constexpr (is_among<typename Batch::layout_type, jagged::paged, jagged::list, jagged::packed_spans>) {
    REQUIRE(array.extent(0) == like.layout().total());
    return of_catted(t, jagged::catted_from_lengths(t.dev, t.request.lengths).over(array));
  } else {
    return of_batch(t, like.layout().over(array));
  }
}

inline void require_columns(const columns& got, const columns& want) {
  REQUIRE(got.size() == want.size());
  for (i64 c = 0; c < len(got); ++c) {
    const reals &a = nth(got, c), &b = nth(want, c);
    if (a.size() != b.size()) FAIL("column " << c << " has " << a.size() << " entries, not " << b.size());
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (!close(a[i], b[i], 2e-5L + 1e-4L * std::abs(b[i])))
        FAIL("entry " << i << " of column " << c << " is " << a[i] << ", not " << b[i]);
    }
  }
}

/// Runs `body` on every device, or unless the run is whole on one of them.
inline void on_sampled_devices(dice& roll, const std::function<void(const device&)>& body) {
  if (runs_whole()) return on_each_device(body);
  const named_device& each = nth(devices(), roll(len(devices())));
  INFO("device: " << each.name);
  body(each.dev);
  each.dev.wait();
}

/// One line of the table. `widths` are the elements in a row that it is tried with.
class line {
 public:
  line(std::string name, model_of_call model, ints widths = {1, 3, 70})
      : name_(std::move(name)), model_(std::move(model)), widths_(std::move(widths)), roll_(len(name_)) {}

  /// `call(trial, x)` gives columns. `x` is in each layout.
  template <class Call>
  line& gives(const Call& call) {
    for (i64 kind = 0; kind < all_kinds; ++kind) {
      each_trial(kind, [&](const trial& t) {
        require_columns(std::visit([&](const auto& x) { return call(t, x); }, t.tested.any), model_(t));
      });
    }
    return *this;
  }

  /// `call(trial, x, out)` writes a batch. Each layout meets catted, on either side, and itself.
  template <class Call>
  line& writes(const Call& call) {
    each_pair([&](const trial& t, const stored<float>& to) {
      const auto& from = t.tested.any;
      const auto from_any = [&](const auto& x) { call(t, x, std::get<0>(to.any)); };
      const auto to_any = [&](const auto& out) {
        using Out = std::decay_t<decltype(out)>;
        if constexpr (is_destination<Out>)
          from.index() == 0 ? call(t, std::get<0>(from), out) : call(t, std::get<Out>(from), out);
      };
      to.any.index() == 0 ? std::visit(from_any, from) : std::visit(to_any, to.any);
    });
    return *this;
  }

  /// `call(trial, x)` gives an array with a row for each token.
  template <class Call>
  line& gives_tokens(const Call& call) {
    spans_overlap_ = false;  // the result is written in their layout
    return gives([&](const trial& t, const auto& x) { return per_token(t, x, call(t, x)); });
  }

  /// `call(trial, x, out...)` has both forms.
  template <class Call>
  line& writes_or_gives(const Call& call) {
    return writes(call).gives_tokens(call);
  }

 private:
  void each_trial(i64 kind, const std::function<void(const trial&)>& body) {
    for (const i64 width : widths_) {
      on_sampled_devices(roll_, [&](const device& dev) {
        ints lengths = model::random_lengths(roll_);
        const i64 budget = on_cpu ? 12000 : 4000;
        while (len(lengths) * model::longest(lengths) * width > budget) lengths.pop_back();
        if (lengths.empty() && roll_(4) > 0) lengths = {roll_(9), 0, budget / 3 / width};
        CAPTURE(name_, kind, width, len(lengths), model::sum(lengths));
        body(trial(dev, roll_, {kind, lengths, 1, width, spans_overlap_ || kind != kind_of<jagged::spans>},
                   eighths(roll_(99))));
      });
    }
  }

  void each_pair(const std::function<void(const trial&, const stored<float>&)>& call) {
    const auto cross = [&](i64 from_kind, i64 to_kind) {
      each_trial(from_kind, [&](const trial& t) {
        CAPTURE(to_kind);
        const columns want = model_(t);
        ints lengths;
        for (i64 c = 0; c < len(want); c += t.width) lengths.push_back(len(nth(want, c)));
        const auto to = poisoned_batch<float, all_kinds>(t.dev, roll_, {to_kind, lengths, 1, t.width, false});
        call(t, to);
        require_columns(checked_columns(t.dev, to), want);
      });
    };
    for (i64 kind = 0; kind < all_kinds; ++kind) {
      cross(kind, kind_of<jagged::catted>);
      if (!is_written(kind) || kind == kind_of<jagged::catted>) continue;
      cross(kind_of<jagged::catted>, kind);
      cross(kind, kind);
    }
  }

  std::string name_;
  model_of_call model_;
  ints widths_;
  dice roll_;
  bool spans_overlap_ = true;
};

}  // namespace call_table

/// An expression of the trial `t`, the batch `x` and the outputs `out...`, as a call for a line of the table.
#define CALL(...)                                                                                       \
  [](const call_table::trial& t, [[maybe_unused]] const auto& x, [[maybe_unused]] const auto&... out) { \
    return __VA_ARGS__;                                                                                 \
  }
