// Replaces the global operator new with one that counts, and fails on request. Include it in one file of a program.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace counted_new {

inline std::atomic<std::int64_t> calls{0};
inline std::atomic<std::int64_t> live{0};
inline std::atomic<std::int64_t> bytes_asked{0};
inline std::atomic<std::int64_t> failing_call{-1};

template <class Call>
std::int64_t calls_during(const Call& call) {
  const std::int64_t before = calls;
  call();
  return calls - before;
}

inline void* take(std::size_t bytes, std::size_t alignment, bool throws = true) {
  bytes_asked += static_cast<std::int64_t>(bytes);
  void* data = calls++ == failing_call ? nullptr : std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
  if (data == nullptr && throws) throw std::bad_alloc();
  live += data != nullptr;
  return data;
}

inline void give_back(void* data) {
  live -= data != nullptr;
  std::free(data);
}

}  // namespace counted_new

// Replacements cannot be inline functions. Nor may they be inlined, or g++ takes new and free for a mismatch.
// NOLINTBEGIN(misc-definitions-in-headers)
[[gnu::noinline]] void* operator new(std::size_t bytes) { return counted_new::take(bytes, 16); }
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return counted_new::take(bytes, 16, false);
}
[[gnu::noinline]] void* operator new(std::size_t bytes, std::align_val_t to) {
  return counted_new::take(bytes, static_cast<std::size_t>(to));
}
[[gnu::noinline]] void operator delete(void* data) noexcept { counted_new::give_back(data); }
[[gnu::noinline]] void operator delete(void* data, std::size_t /*bytes*/) noexcept { counted_new::give_back(data); }
[[gnu::noinline]] void operator delete(void* data, std::align_val_t /*to*/) noexcept { counted_new::give_back(data); }
// NOLINTEND(misc-definitions-in-headers)
