// Tensors with random strides, beside the place in memory of each element in row-major order.
#pragma once

#include "random_batches.hpp"

inline i64 product(const ints& shape) {
  return std::accumulate(shape.begin(), shape.end(), i64{1}, std::multiplies<>());
}

/// The index on each axis of element i in row-major order, and back.
inline ints unravel(i64 i, const ints& shape) {
  ints index(shape.size());
  for (i64 axis = len(shape) - 1; axis >= 0; i /= nth(shape, axis--)) nth(index, axis) = i % nth(shape, axis);
  return index;
}

inline i64 ravel(const ints& index, const ints& shape) {
  i64 i = 0;
  for (i64 axis = 0; axis < len(shape); ++axis) i = i * nth(shape, axis) + nth(index, axis);
  return i;
}

/// Often row-major; otherwise transposed, flipped, with gaps and, if it is an input, broadcast.
template <class T, int Rank>
class random_tensor {
 public:
  /// An input, whose memory at place i is `initial(i)`.
  random_tensor(const device& dev, dice& roll, const ints& extents, const std::function<T(i64)>& initial)
      : random_tensor(dev, roll, extents, initial, roll(5) == 0) {}
  /// A poisoned output.
  random_tensor(const device& dev, dice& roll, const ints& extents)
      : random_tensor(
            dev, roll, extents, [](i64) { return static_cast<T>(poison); }, false) {}

  /// The elements in row-major order, once all other memory is seen to be untouched.
  std::vector<T> read() const {
    std::vector<T> now = fetch<T>(dev_, memory_);
    std::vector<T> elements;
    for (const i64 place : places_) elements.push_back(nth(now, place));
    for (const i64 place : places_) nth(now, place) = nth(before_, place);
    REQUIRE(std::memcmp(now.data(), before_.data(), now.size() * sizeof(T)) == 0);
    return elements;
  }
  bool untouched() const { return read() == filled<T>(len(places_), static_cast<T>(poison)); }

  ints shape;
  view<T, Rank> v;

 private:
  random_tensor(const device& dev, dice& roll, const ints& extents, const std::function<T(i64)>& initial,
                bool broadcasts)
      : shape(extents), dev_(dev) {
    arrangement a(roll, shape, roll.pick({0, 0, 1, 4}), roll(2) == 0);
    if (broadcasts) nth(a.strides, roll(Rank)) = 0;
    for (i64 i = 0; i < a.end + 9; ++i) before_.push_back(initial(i));
    memory_ = jagged::to_device(dev, before_);
    jagged::dims<Rank> sizes{}, strides{};
    std::copy(shape.begin(), shape.end(), sizes.begin());
    std::copy(a.strides.begin(), a.strides.end(), strides.begin());
    v = {memory_.data() + a.first, sizes, strides};
    places_ = {a.first};
    for (i64 axis = 0; axis < Rank; ++axis) {
      ints longer;
      for (const i64 place : places_) {
        for (i64 i = 0; i < nth(shape, axis); ++i) longer.push_back(place + i * nth(a.strides, axis));
      }
      places_ = longer;
    }
  }

  device dev_;
  std::vector<T> before_;
  jagged::buffer<T, 1, space> memory_;
  ints places_;
};

/// Small extents, now and then 0, with at most one long axis.
inline ints random_shape(dice& roll, i64 rank) {
  ints shape = filled(rank);
  for (i64& n : shape) n = roll(25) == 0 ? 0 : 1 + roll(4);
  if (roll(3) == 0) nth(shape, roll(rank)) = roll.pick({8, 33, 80, 700});
  return shape;
}
