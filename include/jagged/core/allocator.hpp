// Sources of raw memory.
#pragma once

#include <new>
#include <utility>

#include <jagged/core/error.hpp>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace jagged {

/// A source of host scratch memory, aligned to 64 bytes. It must be thread-safe if calls on several threads share it.
class allocator {
 public:
  virtual ~allocator() = default;
  /// Returns `bytes` of memory, or throws.
  virtual void* allocate(std::size_t bytes) = 0;
  /// Takes back what `allocate` gave for these `bytes`.
  virtual void deallocate(void* data, std::size_t bytes) noexcept = 0;
};

namespace detail {

inline constexpr index_t cache_line = 64;

/// Raw memory in any space, with the means to give it back.
class allocation {
 public:
  struct record {
    void* data = nullptr;
    index_t bytes = 0;
    void (*release)(const record&) noexcept = nullptr;
    void* owner = nullptr;
    void* stream = nullptr;
  };

  allocation() = default;
  explicit allocation(const record& held) : held_(held) {}
  allocation(allocation&& other) noexcept : held_(std::exchange(other.held_, {})) {}
  allocation& operator=(allocation other) noexcept {
    std::swap(held_, other.held_);
    return *this;
  }
  JAGGED_DETAIL_INLINE ~allocation() {
    if (held_.release != nullptr) held_.release(record(held_));  // a copy, so that this one can stay in registers
  }

  template <class T = void>
  T* data() const {
    return static_cast<T*>(held_.data);
  }
  index_t bytes() const { return held_.bytes; }

 private:
  record held_;
};

/// Faulting in a large block by small pages takes several times as long as writing it. This is only advice.
inline void ask_for_huge_pages([[maybe_unused]] const void* data, [[maybe_unused]] index_t bytes) {
#if defined(__linux__)
  constexpr index_t huge_page = index_t{2} << 20;
  const index_t skipped = -address_of(data) & (huge_page - 1);
  if (bytes < 2 * huge_page) return;
  madvise(pointer_to(address_of(data) + skipped), to_size((bytes - skipped) & -huge_page), MADV_HUGEPAGE);
#endif
}

/// The size to ask an allocator for. Where `size_t` has 32 bits, one that would wrap around becomes one that fails.
inline std::size_t request_size(index_t bytes) {
  if (bytes <= PTRDIFF_MAX) return to_size(bytes);
  const volatile std::size_t too_large = SIZE_MAX - 4096;  // g++ warns of a constant
  return too_large;
}

/// Host memory from `source`, or from the heap if that is null.
JAGGED_DETAIL_NOINLINE inline allocation allocate_host(index_t bytes, allocator* source = nullptr) {
  if (require_addressable("allocation", bytes) == 0) return {};
  if (source != nullptr) {
    const auto release = [](const allocation::record& r) noexcept {
      static_cast<allocator*>(r.owner)->deallocate(r.data, request_size(r.bytes));
    };
    return allocation({source->allocate(request_size(bytes)), bytes, release, source});
  }
  // Aligning by hand: glibc's aligned allocation is several times slower for small blocks.
  void* block = ::operator new(request_size(bytes + cache_line));
  ask_for_huge_pages(block, bytes);
  void* aligned = static_cast<char*>(block) + (-address_of(block) & (cache_line - 1));
  return allocation({aligned, bytes, [](const allocation::record& r) noexcept { ::operator delete(r.owner); }, block});
}

/// Scratch dies within a call and comes from the device tag's allocator. Results outlive it, so they never do.
enum class lifetime { result, scratch };

/// `count` uninitialised elements of scratch memory on `dev`.
template <class T = index_t>
class scratch {
 public:
  scratch() = default;
  template <class Device>
  scratch(const Device& dev, index_t count)
      : memory_(allocate(dev, saturating_product(count, size_of<T>), lifetime::scratch)) {}

  T* data() const { return memory_.template data<T>(); }

 private:
  allocation memory_;
};

/// As `scratch`, but on the host a few elements take the stack, which costs no lock.
template <class T = index_t>
class quick_scratch {
 public:
  template <class Device>
  quick_scratch(const Device& dev, index_t count) {
    if (Device::space != memory::host || count > size_of<decltype(few_)> / size_of<T>) {
      many_ = scratch<T>(dev, count);
      data_ = many_.data();
    }
  }
  quick_scratch(const quick_scratch&) = delete;
  quick_scratch& operator=(const quick_scratch&) = delete;

  T* data() const { return data_; }

 private:
  alignas(T) char few_[1024];
  T* data_ = pointer_to<T>(address_of(few_));
  scratch<T> many_;
};

}  // namespace detail
}  // namespace jagged
