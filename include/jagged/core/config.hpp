// Vocabulary that every other header uses.
#pragma once

#if defined(_MSC_VER) && !defined(__clang__)
#error "jagged needs GNU vector extensions, which MSVC lacks. Build with clang-cl (CMake: -T ClangCL), or MinGW."
#endif

#include <cstddef>
#include <cstdint>
#include <type_traits>

/// 1 in version 1.2.3.
#define JAGGED_VERSION_MAJOR 0
/// 2 in version 1.2.3.
#define JAGGED_VERSION_MINOR 3
/// 3 in version 1.2.3.
#define JAGGED_VERSION_PATCH 0
/// For comparisons: 10203 is version 1.2.3.
#define JAGGED_VERSION (JAGGED_VERSION_MAJOR * 10000 + JAGGED_VERSION_MINOR * 100 + JAGGED_VERSION_PATCH)

/// Marks a function, such as a member of your own token map, as callable from kernels too.
#if defined(__CUDACC__)
#define JAGGED_HOST_DEVICE __host__ __device__
#define JAGGED_DETAIL_DEVICE __device__ __forceinline__
#else
#define JAGGED_HOST_DEVICE
#define JAGGED_DETAIL_DEVICE
#endif

// Lets host code pass its own lambdas to a template that kernels use too.
#if defined(__NVCC__) && defined(__CUDACC__)
#define JAGGED_DETAIL_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define JAGGED_DETAIL_EITHER_SIDE
#endif

// Forcing this on a debug build would only make it slow to compile.
#if defined(__OPTIMIZE__)
#define JAGGED_DETAIL_INLINE inline __attribute__((always_inline))
#define JAGGED_DETAIL_FLATTEN __attribute__((flatten))
#else
#define JAGGED_DETAIL_INLINE inline
#define JAGGED_DETAIL_FLATTEN
#endif
#define JAGGED_DETAIL_NOINLINE __attribute__((noinline))
#define JAGGED_DETAIL_COLD __attribute__((cold, noinline))  // for text that is seldom needed, and best kept small

// libc++ compares types by address, so an exception type must be visible even from a library that hides its symbols.
#if defined(_WIN32)
#define JAGGED_DETAIL_EXPORT
#else
#define JAGGED_DETAIL_EXPORT __attribute__((visibility("default")))
#endif

// Runs a function before the static constructors of the file, whatever their priority.
#define JAGGED_DETAIL_EARLY __attribute__((constructor(101))) static

namespace jagged {

/// The type of every size, stride and address computation.
using index_t = std::int64_t;

/// The index of a row that does not exist.
inline constexpr std::int32_t none = -1;

/// Where data lives. Pinned memory is host memory, and views of it are host views.
enum class memory {
  host,    ///< the CPU's
  pinned,  ///< the CPU's, and page-locked for a GPU's transfers
  device,  ///< a GPU's
};

namespace detail {

/// Addresses are integers, so that one formula yields byte addresses for copies and row numbers for index arrays.
using address_t = index_t;
/// The difference of two addresses.
using byte_stride = index_t;

inline constexpr index_t index_max = INT64_MAX;

/// The most tokens, rows or bytes in one object. No processor addresses more, and sums of a few cannot overflow.
inline constexpr index_t size_limit = index_t{1} << 56;

inline constexpr int max_ndim = 8;

template <class T>
struct type_identity {
  using type = T;
};

template <class T>
using bare = std::remove_cv_t<std::remove_reference_t<T>>;

template <bool Condition>
using when = std::enable_if_t<Condition, int>;

template <class T>
inline constexpr bool is_integer = std::is_integral_v<T> && !std::is_same_v<std::remove_cv_t<T>, bool>;

/// A two-byte type that converts to and from float, such as Eigen's or CUDA's fp16 and bf16.
template <class T>
inline constexpr bool is_half =
    sizeof(T) == 2 && !std::is_integral_v<T> && std::is_constructible_v<float, T> && std::is_constructible_v<T, float>;

template <class T>
inline constexpr index_t size_of = static_cast<index_t>(sizeof(T));

/// The largest value that both `T` and `index_t` hold.
template <class T>
inline constexpr index_t largest = static_cast<index_t>(UINT64_MAX >>
                                                        (64 - 8 * sizeof(T) + (std::is_signed_v<T> || sizeof(T) == 8)));

constexpr memory view_space(memory space) { return space == memory::device ? memory::device : memory::host; }

// The standard library's versions of these cannot be called from kernels.
JAGGED_HOST_DEVICE constexpr index_t min(index_t a, index_t b) { return b < a ? b : a; }
JAGGED_HOST_DEVICE constexpr index_t max(index_t a, index_t b) { return a < b ? b : a; }
JAGGED_HOST_DEVICE constexpr index_t clamp(index_t x, index_t low, index_t high) { return min(max(x, low), high); }
JAGGED_HOST_DEVICE constexpr index_t magnitude(index_t x) { return x < 0 ? -x : x; }
JAGGED_HOST_DEVICE constexpr index_t divide_up(index_t a, index_t b) { return (a + b - 1) / b; }

/// True unless 0 <= x < end.
JAGGED_HOST_DEVICE constexpr bool outside(index_t x, index_t end) {
  return static_cast<std::uint64_t>(x) >= static_cast<std::uint64_t>(end);
}

/// The number of binary digits in x >= 0.
JAGGED_HOST_DEVICE constexpr int bit_width(index_t x) {
  int width = 0;
  for (int shift = 32; shift > 0; shift /= 2) {
    const int step = (x >> shift) != 0 ? shift : 0;
    x >>= step;
    width += step;
  }
  return width + static_cast<int>(x);
}

/// The number of zeros below the lowest one in x != 0.
JAGGED_HOST_DEVICE inline int lowest_bit(std::uint64_t x) {
#if defined(__CUDA_ARCH__)
  return __ffsll(static_cast<long long>(x)) - 1;
#else
  return __builtin_ctzll(x);
#endif
}

/// The place of the highest one in x != 0.
JAGGED_HOST_DEVICE inline int highest_bit(std::uint64_t x) {
#if defined(__CUDA_ARCH__)
  return 63 - __clzll(static_cast<long long>(x));
#else
  return 63 - __builtin_clzll(x);
#endif
}

/// a * b for non-negative operands, or `index_max` where that would overflow.
constexpr index_t saturating_product(index_t a, index_t b) {
  if (((a | b) >> 31) == 0) return a * b;
  return a != 0 && b > index_max / a ? index_max : a * b;
}

/// a + b for non-negative operands, or `index_max` where that would overflow.
JAGGED_HOST_DEVICE constexpr index_t saturating_sum(index_t a, index_t b) {
  return b > index_max - a ? index_max : a + b;
}

/// The first i in [low, high) for which `before(i)` is false, or `high`.
JAGGED_DETAIL_EITHER_SIDE
template <class Before>
JAGGED_HOST_DEVICE index_t partition_point(index_t low, index_t high, const Before& before) {
  while (low < high) {
    const index_t middle = low + (high - low) / 2;
    if (before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// As `partition_point`, in time logarithmic in the distance from `low`.
JAGGED_DETAIL_EITHER_SIDE
template <class Before>
JAGGED_HOST_DEVICE index_t gallop(index_t low, index_t high, const Before& before) {
  index_t step = 1;
  for (; low + step <= high && before(low + step - 1); step *= 2) low += step;
  return partition_point(low, min(low + step - 1, high), before);
}

// A template, because g++ takes a pointer to const for a read, and warns of arrays that are yet to be written.
template <class T>
JAGGED_HOST_DEVICE address_t address_of(T* pointer) {
  return static_cast<index_t>(reinterpret_cast<std::uintptr_t>(pointer));
}

template <class T = char>
JAGGED_HOST_DEVICE T* pointer_to(address_t address) {
  return reinterpret_cast<T*>(static_cast<std::uintptr_t>(address));  // NOLINT(performance-no-int-to-ptr)
}

/// Stores a signed integer of 1, 2, 4 or 8 bytes.
JAGGED_HOST_DEVICE inline void store_integer(address_t address, index_t bytes, index_t value) {
  const auto store = [address](auto narrow) { __builtin_memcpy(pointer_to(address), &narrow, sizeof narrow); };
  if (bytes == 8) return store(value);
  if (bytes == 4) return store(static_cast<std::int32_t>(value));
  bytes == 2 ? store(static_cast<std::int16_t>(value)) : store(static_cast<std::int8_t>(value));
}

template <class Body>
JAGGED_DETAIL_FLATTEN void call_flattened(const Body& body) {
  body();
}

/// Calls `body()`, on the CPU with all that it reaches inlined, so whatever is long or rare there must be `NOINLINE`.
/// Small structs then stay in registers. In memory, g++ copies them by vectors, each of which waits for the stores of
/// its members, and a call on a few sequences is mostly such waits.
template <class Device, class Body>
JAGGED_DETAIL_INLINE void as_one_function(const Body& body) {
  if constexpr (Device::space == memory::host) {
    call_flattened(body);
  } else {
    body();
  }
}

constexpr std::size_t to_size(index_t n) { return static_cast<std::size_t>(n); }

}  // namespace detail
}  // namespace jagged
