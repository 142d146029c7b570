// What lets one test body run on every back end.
#pragma once

#include <cstdlib>
#include <functional>

#include "backend.hpp"
#include "catch.hpp"
#include "model.hpp"

inline constexpr jagged::memory space = device::space;
inline constexpr bool on_cpu = space == jagged::memory::host;

template <class T, int Rank = 1>
using view = jagged::tensor_view<T, Rank, space>;

inline void on_each_device(const std::function<void(const device&)>& body) {
  for (const named_device& each : devices()) {
    INFO("device: " << each.name);
    body(each.dev);
    each.dev.wait();
  }
}

/// Runs `body` for seeds 0, 1, ..., taking the devices in turn. GPU back ends are slower to test, and get a fifth.
/// JAGGED_TEST_PERCENT in the environment scales their number.
inline void for_seeds(i64 seeds, const std::function<void(const device&, dice&)>& body) {
  const char* const percent = std::getenv("JAGGED_TEST_PERCENT");
  seeds = std::max(seeds * (percent != nullptr ? std::stoi(percent) : 100) / (on_cpu ? 100 : 500), len(devices()));
  for (i64 seed = 0; seed < seeds; ++seed) {
    const named_device& each = nth(devices(), seed % len(devices()));
    INFO("device: " << each.name << "; seed: " << seed);
    dice roll(seed);
    body(each.dev, roll);
    each.dev.wait();
  }
}

template <class T = i64, class Array>
std::vector<T> fetch(const device& dev, const Array& array) {
  return cast<T>(jagged::to_host(dev, array));
}

template <class T = i64>
auto upload(const device& dev, const ints& values) {
  return jagged::to_device(dev, cast<T>(values));
}

/// Comparing through this keeps a failure's message short.
template <class T>
void require_equal(const std::vector<T>& got, const std::vector<T>& want) {
  REQUIRE(got.size() == want.size());
  const auto [a, b] = std::mismatch(got.begin(), got.end(), want.begin());
  if (a != got.end()) FAIL("entry " << a - got.begin() << " is " << +*a << ", not " << +*b);
}

inline constexpr int poison = 77;

/// An output view with poison in, around and, if `stride` is above 1, between its entries.
template <class T = i64>
class guarded {
 public:
  guarded(const device& dev, i64 size, i64 stride = 1)
      : dev_(dev),
        size_(size),
        stride_(stride),
        memory_(upload<T>(dev, filled<i64>(size * stride + 2 * margin, poison))) {}

  view<T> out() { return jagged::slice(memory_.view(), 0, margin, margin + size_ * stride_, stride_); }

  /// The entries, once everything else is seen to be untouched.
  ints read() const {
    ints all = fetch(dev_, memory_);
    ints entries;
    for (i64 i = 0; i < size_; ++i) entries.push_back(std::exchange(nth(all, margin + i * stride_), poison));
    require_equal(all, filled<i64>(len(all), poison));
    return entries;
  }
  bool untouched() const { return read() == filled<i64>(size_, poison); }

 private:
  static constexpr i64 margin = 70;

  device dev_;
  i64 size_;
  i64 stride_;
  jagged::buffer<T, 1, space> memory_;
};

/// The error that `call`, or the wait after it, throws.
inline jagged::error error_of(const device& dev, const std::function<void()>& call) {
  try {
    call();
    dev.wait();
  } catch (const jagged::error& error) {
    return error;
  }
  FAIL("no error was thrown");
  return jagged::error("");
}

inline void require_error(const device& dev, const std::string& text, const std::function<void()>& call) {
  REQUIRE_THAT(error_of(dev, call).what(), mentions(text));
}

/// Checks the owning form of an operation, and the form with an output view of `Index`.
template <class Index = i64, class Call>
void require_both_forms(const device& dev, const ints& want, const Call& call, i64 stride = 1) {
  require_equal(fetch(dev, call()), want);
  guarded<Index> out(dev, len(want), stride);
  call(out.out());
  require_equal(out.read(), want);
}
