// Arrow's list arrays, through its C data interface. `Schema` and `Array` are its `ArrowSchema` and `ArrowArray`, from
// whichever header declares them for you. Values are read in place. They are numbers or, for rank 2, fixed-size lists.
#pragma once

#include <jagged/interop/exported.hpp>
#include <numeric>

#include <jagged/core/begin_header.inc>

namespace jagged {

/// What a null list is read as. A null among the values of a list that is read is an error, unless the call
/// is given a mask to note it in.
enum class null_lists {
  refuse,    ///< an error
  as_empty,  ///< an empty sequence
};

namespace detail {

template <class T>
const char* arrow_format() {
  const type_code<const char*> table[] = {
      {dtype_of<std::int8_t>(), "c"},   {dtype_of<std::uint8_t>(), "C"},  {dtype_of<std::int16_t>(), "s"},
      {dtype_of<std::uint16_t>(), "S"}, {dtype_of<std::int32_t>(), "i"},  {dtype_of<std::uint32_t>(), "I"},
      {dtype_of<std::int64_t>(), "l"},  {dtype_of<std::uint64_t>(), "L"}, {float16, "e"},
      {dtype_of<float>(), "f"},         {dtype_of<double>(), "g"}};
  return code_for(table, dtype_of<T>(), "Arrow");
}

/// One level of an array, once it is seen to be usable.
template <class Schema, class Array>
class arrow_level {
 public:
  arrow_level(const Schema& schema, const Array& array) : schema_(schema), array_(array) {
    if (schema.release == nullptr || array.release == nullptr) fail("array", "or its schema has been released");
    if (schema.dictionary != nullptr) fail("array", "is dictionary-encoded; decode it first");
    require_within("array length", array.length, 0);
    require_within("array offset", array.offset, 0);
  }

  std::string_view format() const { return schema_.format; }
  index_t length() const { return array_.length; }
  index_t offset() const { return array_.offset; }

  void expect(bool has_format, const std::string& wanted, index_t buffers, index_t children) const {
    if (!has_format) fail("array", ("has the format \"" + std::string(format()) + "\", not " + wanted).c_str());
    require_size("array buffers", array_.n_buffers, buffers);
    require_size("array children", array_.n_children, children);
    require_size("schema children", schema_.n_children, children);
  }
  arrow_level child() const { return {*schema_.children[0], *array_.children[0]}; }

  /// `count` entries of a buffer, from the array's offset.
  template <class T>
  tensor_view<const T> entries(int buffer, index_t count) const {
    const auto* const data = static_cast<const char*>(array_.buffers[buffer]);
    return any_view(data == nullptr ? data : data + offset() * size_of<T>, dtype_of<T>(), {count})
        .template as<const T>();
  }

  bool may_have_nulls() const { return array_.null_count != 0 && array_.buffers[0] != nullptr; }
  bool is_null(index_t i) const {
    return may_have_nulls() &&
           (static_cast<const std::uint8_t*>(array_.buffers[0])[(offset() + i) / 8] >> ((offset() + i) % 8) & 1) == 0;
  }
  /// Whether each of the first `count` entries is not null.
  void write_validity(index_t count, bool* out) const {
    if (!may_have_nulls()) return static_cast<void>(std::fill_n(out, count, true));
    const auto* const bits = static_cast<const std::uint8_t*>(array_.buffers[0]);
    const std::size_t first = to_size(offset());
    for (std::size_t i = 0; i < to_size(count); ++i) out[i] = (bits[(first + i) / 8] >> ((first + i) % 8) & 1) != 0;
  }
  void refuse_nulls(index_t list, index_t begin, index_t end) const {
    for (index_t i = begin; may_have_nulls() && i < end; ++i) {
      if (is_null(i)) raise(error("array[" + std::to_string(list) + "] holds a null value", "array", list));
    }
  }

 private:
  const Schema& schema_;
  const Array& array_;
};

/// Whether list b is null and is to be read as empty.
template <class Level>
bool reads_as_empty(const Level& lists, index_t b, null_lists nulls) {
  if (lists.is_null(b) && nulls == null_lists::refuse) {
    raise(
        error("array[" + std::to_string(b) + "] is a null list; pass null_lists::as_empty to read it so", "array", b));
  }
  return lists.is_null(b);
}

/// The numbers under the last level of lists, once they are seen to be rows of `Rank` of type `T`.
template <class T, int Rank, class Level>
Level checked_numbers(const Level& lists) {
  static_assert(Rank == 1 || Rank == 2, "jagged: Arrow's values are numbers or fixed-size lists of them");
  const Level rows = lists.child();
  if (Rank == 2) rows.expect(rows.format().substr(0, 3) == "+w:", "a fixed-size list", 1, 1);
  const Level leaf = Rank == 2 ? rows.child() : rows;
  leaf.expect(leaf.format() == arrow_format<T>(), "that of " + std::string(dtype_of<T>().name), 2, 0);
  return leaf;
}

/// The batch of `layout` over the child of `lists`. `valid`, unless null, gets whether each row is free of nulls.
template <class T, int Rank, class Layout, class Level>
batch<Layout, const T, Rank> over_child(const Layout& layout, const Level& lists, buffer<bool>* valid) {
  const Level leaf = checked_numbers<T, Rank>(lists);
  const Level rows = lists.child();
  const index_t width = Rank == 2 ? std::strtoll(rows.format().data() + 3, nullptr, 10) : 1;
  require_within("fixed list size", width, 0, INT32_MAX);
  const index_t first = Rank == 2 ? saturating_product(rows.offset(), width) : 0;
  const auto values = slice(leaf.template entries<T>(1, leaf.length()), 0, first,
                            saturating_sum(first, saturating_product(rows.length(), width)));
  dims<Rank> shape{rows.length()};
  if constexpr (Rank == 2) shape[1] = width;
  auto result = layout.over(tensor_view<const T, Rank>(values.data(), shape));
  if (valid != nullptr) {
    if (valid->extent(0) != layout.rows()) *valid = make_buffer<bool>(cpu{}, layout.rows());
    if constexpr (Rank == 1) {
      leaf.write_validity(layout.rows(), valid->data());
    } else {
      rows.write_validity(layout.rows(), valid->data());
      for (index_t i = 0; leaf.may_have_nulls() && i < layout.rows() * width; ++i) {
        if (leaf.is_null(first + i)) (*valid)[i / width] = false;
      }
    }
    return result;
  }
  for (index_t b = 0; (rows.may_have_nulls() || leaf.may_have_nulls()) && b < layout.count(); ++b) {
    const index_t start = state_of(layout).arrays.starts[b];
    if (Rank == 2) rows.refuse_nulls(b, start, start + layout.length(b));
    leaf.refuse_nulls(b, first + start * width, first + (start + layout.length(b)) * width);
  }
  return result;
}

/// Calls `use` with a zero of the type of the array's offsets.
template <class Level, class Use>
auto with_offset_type(const Level& lists, const Use& use) {
  return lists.format().back() == 'L' ? use(std::int64_t{}) : use(std::int32_t{});
}

template <class Level>
catted<> list_layout(const cpu& dev, const Level& lists, index_t begin, index_t end) {
  if (begin == end) return {};  // its offsets may be absent
  return with_offset_type(lists, [&](auto zero) {
    return catted_from_offsets(dev, slice(lists.template entries<decltype(zero)>(1, end + 1), 0, begin, end + 1));
  });
}

/// The layout of lists [begin, end) of a level, in which a null list keeps what it covers.
template <class Level>
catted<> checked_lists(const cpu& dev, const Level& lists, index_t begin, index_t end) {
  lists.expect(lists.format() == "+l" || lists.format() == "+L", "a list or large list", 2, 1);
  if (end > lists.length()) fail("array", {fault_kind::too_few_rows, none, lists.length(), end});
  return list_layout(dev, lists, begin, end);
}

/// The first null list that covers anything, or `none`. `layout` starts at list `begin`.
template <class Level>
index_t first_covering_null(const Level& lists, index_t begin, const catted<>& layout) {
  for (index_t b = 0; lists.may_have_nulls() && b < layout.count(); ++b) {
    if (lists.is_null(begin + b) && layout.length(b) > 0) return begin + b;
  }
  return none;
}

template <class Level>
void check_null_lists(const Level& lists, index_t begin, index_t end, null_lists nulls) {
  for (index_t b = begin; nulls == null_lists::refuse && lists.may_have_nulls() && b < end; ++b)
    reads_as_empty(lists, b, nulls);
}

/// Reads the lists `kept`, in rising order, as level k of `out`, and then the levels below. Null lists are empty, and
/// what they cover is left out, so the values are copied.
template <class Level, int Depth, class T, int Rank>
void copy_kept_lists(const cpu& dev, const Level& lists, int k, const std::vector<index_t>& kept, buffer<bool>* valid,
                     nested_batch<nested<Depth>, const T, Rank>& out) {
  const index_t begin = kept.empty() ? 0 : kept.front();
  const catted<> all = checked_lists(dev, lists, begin, kept.empty() ? 0 : kept.back() + 1);
  if (all.rows() > lists.child().length())
    fail("array", {fault_kind::too_few_rows, none, lists.child().length(), all.rows()});
  std::vector<index_t> picks(kept.size());
  for (std::size_t i = 0; i < kept.size(); ++i) picks[i] = lists.is_null(kept[i]) ? none : kept[i] - begin;
  const spans<> layout = select_sequences(dev, all, picks);
  if (k + 1 < Depth) {
    access::upper(out)[to_size(k)] = catted_from_lengths(dev, layout);
    std::vector<index_t> children(to_size(layout.total()));
    auto next = children.begin();
    for (index_t b = 0; b < layout.count(); next += layout.length(b++))
      std::iota(next, next + layout.length(b), state_of(layout).arrays.starts[b]);
    return copy_kept_lists(dev, lists.child(), k + 1, children, valid, out);
  }
  buffer<bool> valid_in_place;
  batch<catted<>, const T, Rank>& leaves = access::leaves(out);
  leaves = to_catted(dev, over_child<T, Rank>(layout, lists, valid != nullptr ? &valid_in_place : nullptr));
  if (valid == nullptr) return;
  if (valid->extent(0) != layout.total()) *valid = make_buffer<bool>(cpu{}, layout.total());
  jagged::copy(dev, layout.over(valid_in_place), leaves.layout().over(*valid));
}

/// Reads lists [begin, end) as level k of `out`, and then the levels below.
template <class Level, int Depth, class T, int Rank>
void read_levels(const cpu& dev, const Level& lists, int k, index_t begin, index_t end, null_lists nulls,
                 buffer<bool>* valid, nested_batch<nested<Depth>, const T, Rank>& out) {
  const catted<> layout = checked_lists(dev, lists, begin, end);
  check_null_lists(lists, begin, end, nulls);
  if (first_covering_null(lists, begin, layout) != none) {
    std::vector<index_t> all(to_size(end - begin));
    std::iota(all.begin(), all.end(), begin);
    return copy_kept_lists(dev, lists, k, all, valid, out);
  }
  if (k + 1 == Depth) {
    static_cast<batch<catted<>, const T, Rank>&>(access::leaves(out)) = over_child<T, Rank>(layout, lists, valid);
    return;
  }
  access::upper(out)[to_size(k)] = catted_from_lengths(dev, layout);
  read_levels(dev, lists.child(), k + 1, layout.rows() - layout.total(), layout.rows(), nulls, valid, out);
}

/// The private data of one exported schema or array. Each level has its own, since a receiver may move a child out.
template <class Node>
struct arrow_export {
  std::string format;
  std::shared_ptr<void> owner;
  const void* buffers[3] = {};
  Node child{};
  Node* children[1] = {&child};

  ~arrow_export() {
    if (child.release != nullptr) child.release(&child);
  }
  static void release(Node* node) {
    delete static_cast<arrow_export*>(node->private_data);
    node->release = nullptr;
  }
};

/// Makes the schema and array, if they hold a level already, the child of a new one.
template <class Schema, class Array>
void wrap_level(Schema& schema, Array& array, const std::string& format, index_t length,
                std::initializer_list<const void*> buffers, const std::shared_ptr<void>& owner = {}) {
  auto type = std::make_unique<arrow_export<Schema>>();
  auto data = std::make_unique<arrow_export<Array>>();
  const index_t children = array.release != nullptr;
  type->format = format;
  type->child = schema;
  type->child.name = "item";
  data->child = array;
  data->owner = owner;
  std::copy(buffers.begin(), buffers.end(), data->buffers + 1);
  constexpr index_t nullable = 2;  // as Arrow's own list types are
  schema = {type->format.c_str(),          "",        nullptr, nullable, children, type->children, nullptr,
            arrow_export<Schema>::release, type.get()};
  array = {length,
           0,
           0,
           static_cast<index_t>(buffers.size()) + 1,
           children,
           data->buffers,
           data->children,
           nullptr,
           arrow_export<Array>::release,
           data.get()};
  static_cast<void>(type.release());
  static_cast<void>(data.release());
}

template <class Layout, class T, int Rank>
void require_exportable(const batch<Layout, T, Rank>& sequences) {
  static_assert((std::is_same_v<Layout, catted<>> || std::is_same_v<Layout, spans<>>)&&Rank <= 2,
                "jagged: Arrow takes a catted or spans batch on the host, of rank 1 or 2");
  const auto values = sequences.values();
  arrow_format<T>();
  if (!values.is_contiguous()) fail("values", "must be contiguous; copy them first");
  if (Rank == 2) require_within("row size", values.extent(Rank - 1), 0, INT32_MAX);
}

/// `owner`, if any, keeps the values alive.
template <class Layout, class T, int Rank, class Schema, class Array>
void export_lists(const batch<Layout, T, Rank>& sequences, const std::shared_ptr<void>& owner, Schema& schema,
                  Array& array) {
  const auto values = sequences.values();
  const index_t count = sequences.size();
  const index_t* const starts = state_of(sequences.layout()).arrays.starts;
  const auto held =
      std::make_shared<std::pair<Layout, std::vector<index_t>>>(sequences.layout(), std::vector<index_t>());
  for (index_t b = 0; Layout::kind == layout_kind::spans && b < count; ++b)
    held->second.push_back(held->first.length(b));
  schema = {};
  array = {};
  wrap_level(schema, array, arrow_format<T>(), values.size(), {values.data()}, owner);
  if (Rank == 2) wrap_level(schema, array, "+w:" + std::to_string(values.extent(Rank - 1)), values.extent(0), {});
  if (Layout::kind == layout_kind::spans)
    return wrap_level(schema, array, "+vL", count, {starts, held->second.data()}, held);
  wrap_level(schema, array, "+L", count, {starts}, held);
}

}  // namespace detail

/// A list or large-list array, sliced or not, which the caller keeps alive. A null list that covers values cannot be
/// empty in a catted layout, so that takes `spans_from_arrow`. With `valid`, null values are accepted: it becomes the
/// mask, for `filter_indices`, of the rows that have none.
template <class T, int Rank = 1, class Schema, class Array>
batch<catted<>, const T, Rank> catted_from_arrow(const cpu& dev, const Schema& schema, const Array& array,
                                                 null_lists nulls = null_lists::refuse, buffer<bool>* valid = nullptr) {
  using namespace detail;
  const arrow_level lists(schema, array);
  const catted<> layout = checked_lists(dev, lists, 0, lists.length());
  checked_numbers<T, Rank>(lists);  // first, since the advice below is only for lists of these
  if (const index_t b = first_covering_null(lists, 0, layout); b != none) {
    raise(error("array[" + std::to_string(b) +
                    "] is a null list that covers values; use spans_from_arrow with null_lists::as_empty",
                "array", b));
  }
  check_null_lists(lists, 0, lists.length(), nulls);
  return over_child<T, Rank>(layout, lists, valid);
}

/// `Depth` levels of lists or large lists, with `nulls` and `valid` as for `catted_from_arrow`. If a null list of any
/// level covers children, they are left out, and the result owns a copy of the other values.
template <class T, int Depth = 2, int Rank = 1, class Schema, class Array>
nested_batch<nested<Depth>, const T, Rank> nested_from_arrow(const cpu& dev, const Schema& schema, const Array& array,
                                                             null_lists nulls = null_lists::refuse,
                                                             buffer<bool>* valid = nullptr) {
  const detail::arrow_level lists(schema, array);
  nested_batch<nested<Depth>, const T, Rank> out;
  detail::read_levels(dev, lists, 0, 0, lists.length(), nulls, valid, out);
  return out;
}

/// A list, large-list, list-view or large-list-view array. `valid` is as for `catted_from_arrow`.
template <class T, int Rank = 1, class Schema, class Array>
batch<spans<>, const T, Rank> spans_from_arrow(const cpu& dev, const Schema& schema, const Array& array,
                                               null_lists nulls = null_lists::refuse, buffer<bool>* valid = nullptr) {
  using namespace detail;
  const arrow_level lists(schema, array);
  const bool is_view = lists.format() == "+vl" || lists.format() == "+vL";
  lists.expect(is_view || lists.format() == "+l" || lists.format() == "+L", "a list or list view", 2 + is_view, 1);
  checked_numbers<T, Rank>(lists);  // before a null list is refused with advice
  const index_t count = lists.length();
  const catted<> whole = is_view ? catted<>() : list_layout(dev, lists, 0, count);
  const scratch<> words(dev, 2 * count);
  const auto starts = view(words.data(), count);
  const auto lengths = view(words.data() + count, count);
  with_offset_type(lists, [&](auto zero) {
    const auto offsets = lists.template entries<decltype(zero)>(1, count);
    const auto sizes = is_view ? lists.template entries<decltype(zero)>(2, count) : offsets;
    for (index_t b = 0; b < count; ++b) {
      const bool empty = reads_as_empty(lists, b, nulls);
      starts[b] = empty ? 0 : offsets[b];
      lengths[b] = empty ? 0 : is_view ? sizes[b] : whole.length(b);
    }
  });
  return over_child<T, Rank>(spans_from_starts(dev, starts, lengths), lists, valid);
}

/// Exports a catted batch as a large list, or spans as a large list view. The values must be contiguous, and must
/// outlive the array unless the batch owns them. The receiver releases both structures.
template <class Layout, class T, int Rank, class Schema, class Array>
void to_arrow(const batch<Layout, T, Rank>& sequences, Schema& schema, Array& array) {
  detail::require_exportable(sequences);
  detail::export_lists(sequences, detail::access::memory_of(sequences), schema, array);
}

/// The same for a nested batch, with a large list for each further level.
template <class Layout, class T, int Rank, class Schema, class Array>
void to_arrow(const nested_batch<Layout, T, Rank>& sequences, Schema& schema, Array& array) {
  to_arrow(sequences.leaves(), schema, array);
  for (int k = Layout::depth() - 2; k >= 0; --k) {
    const auto level = std::make_shared<catted<>>(sequences.layout().level(k));
    detail::wrap_level(schema, array, "+L", level->count(), {level->offsets().data()}, level);
  }
}

/// The same for `layout.over(values)`. It takes over a buffer or vector that is moved in, and otherwise refers to it.
template <class Layout, class Values, class Schema, class Array>
void to_arrow(const Layout& layout, Values&& values, Schema& schema, Array& array) {
  detail::require_exportable(layout.over(values));  // refused before anything is moved
  if constexpr (detail::is_expiring<Values>) {
    const auto kept = std::make_shared<detail::bare<Values>>(std::forward<Values>(values));
    detail::export_lists(layout.over(*kept), kept, schema, array);
  } else {
    detail::export_lists(layout.over(values), {}, schema, array);
  }
}

}  // namespace jagged

#include <jagged/core/end_header.inc>
