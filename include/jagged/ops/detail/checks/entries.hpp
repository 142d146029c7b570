// What valid offsets, batch sizes and permutations look like, as functors for `check`.
#pragma once

#include <jagged/backend/cpu/backend.hpp>

namespace jagged::detail {

/// Entries are in [0, limit] and never decrease.
template <class T>
struct rising {
  read_at<T> entry;
  index_t limit;

  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    if (i > 0 && entry(i) < entry(i - 1))
      return as_written<read_at<T>>({fault_kind::decreasing, i, entry(i), entry(i - 1)});
    return as_written<read_at<T>>(unless_within(i, entry(i), 0, limit));
  }
};

template <class T>
rising(read_at<T>, index_t) -> rising<T>;

/// If the steps add up to the whole rise, none of them has wrapped around.
template <class T>
bool surely_passes(const cpu& dev, const rising<T>& test, index_t begin, index_t end) {
  begin = max(begin - 1, 0);
  const length_survey steps = survey<true>(dev, test.entry, begin, end - 1);
  return steps.usual() && test.entry(begin) >= 0 && test.entry(end - 1) >= 0 && test.entry(end - 1) <= test.limit &&
         static_cast<index_t>(steps.total) == test.entry(end - 1) - test.entry(begin);
}

/// Entries are in [0, limit] and never increase.
template <class Entry>
struct falling {
  Entry entry;
  index_t limit;
  fault_kind increase;

  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    if (i > 0 && entry(i) > entry(i - 1)) return {increase, i, entry(i), entry(i - 1)};
    return as_written<Entry>(unless_within(i, entry(i), 0, limit));
  }
};

template <class Entry>
falling(Entry, index_t, fault_kind) -> falling<Entry>;

/// No entry repeats, given the result of `first_positions`.
template <class T>
struct unrepeated {
  read_at<T> entry;
  const index_t* first;

  JAGGED_HOST_DEVICE fault operator()(index_t i) const {
    return first[entry(i)] != i ? fault{fault_kind::repeated, i, entry(i), first[entry(i)]} : fault{};
  }
};

template <class T>
unrepeated(read_at<T>, const index_t*) -> unrepeated<T>;

/// The inverse of a permutation, in scratch memory.
template <class Device, class View>
scratch<> checked_inverse(const Device& dev, const char* argument, const View& permutation) {
  const index_t n = permutation.size();
  scratch<> inverse(dev, n);
  check(dev, argument, n, below{reader(permutation), n});
  first_positions(dev, n, reader(permutation), inverse.data());
  check(dev, argument, n, unrepeated{reader(permutation), inverse.data()});
  return inverse;
}

/// The number of sequences that `offsets` describe.
template <class View>
index_t count_of_offsets(const View& offsets) {
  if (offsets.empty()) fail("offsets", "is empty, but needs one entry more than there are sequences");
  return offsets.size() - 1;
}

template <class T>
struct difference {
  read_at<T> offset;

  JAGGED_HOST_DEVICE index_t operator()(index_t b) const { return offset(b + 1) - offset(b); }
};

template <class T>
difference(read_at<T>) -> difference<T>;

template <class Length>
length_survey survey_of(const cpu& /*dev*/, const Length& /*length*/, index_t /*count*/) {
  return {UINT64_MAX};
}

template <class T>
length_survey survey_of(const cpu& dev, const read_at<T>& length, index_t count) {
  return survey<false>(dev, length, 0, count);
}

/// For offsets that have been checked.
template <class T>
length_survey survey_of(const cpu& dev, const difference<T>& length, index_t count) {
  return survey<true>(dev, length.offset, 0, count);
}

}  // namespace jagged::detail
