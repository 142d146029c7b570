#include "runtime.hpp"

#include <map>
#include <numeric>

#include "sanitizer.hpp"

namespace simulator {
namespace {

using jagged::detail::to_size;

constexpr unsigned char unwritten = 0xCD;
constexpr std::size_t guard_bytes = 2048;
constexpr std::align_val_t alignment{256};

struct graph {
  std::vector<std::function<void()>> work;
  std::vector<allocation> memory;  // freed during capture, but used by every replay
};

graph* recording = nullptr;

/// The live allocations. Never destroyed, since static buffers are freed at exit.
std::map<unsigned char*, std::size_t>& device_memory() {
  static auto* live = new std::map<unsigned char*, std::size_t>;
  return *live;
}

bool on_device(const void* data) {
  auto* byte = static_cast<unsigned char*>(const_cast<void*>(data));
  auto after = device_memory().upper_bound(byte);
  return after != device_memory().begin() && byte < std::prev(after)->first + std::prev(after)->second;
}

void set_reachable(const void* data, std::size_t bytes, bool reachable) {
  if (__asan_poison_memory_region != nullptr)
    (reachable ? __asan_unpoison_memory_region : __asan_poison_memory_region)(data, bytes);
}

/// Does device work now, with device memory within reach, or records it.
void enqueue(const std::function<void()>& work) {
  if (recording != nullptr) return recording->work.push_back(work);
  for (const auto& [data, bytes] : device_memory()) set_reachable(data, bytes, true);
  work();
  for (const auto& [data, bytes] : device_memory()) set_reachable(data, bytes, false);
}

void release(const allocation::record& held) noexcept {
  if (recording != nullptr) return recording->memory.push_back(allocation(held));
  auto* data = static_cast<unsigned char*>(held.data);
  set_reachable(data, to_size(held.bytes) + guard_bytes, true);
  const unsigned char* guard = data + held.bytes;
  if (guard[0] != unwritten || std::memcmp(guard, guard + 1, guard_bytes - 1) != 0)
    defect("a kernel wrote past the end of an allocation");
  device_memory().erase(data);
  ::operator delete(data, alignment);
}

}  // namespace

counters& counted() {
  static counters all;
  return all;
}

std::function<void()> capture(const std::function<void()>& calls) {
  const auto recorded = std::make_shared<graph>();
  const std::shared_ptr<void> stop(nullptr, [](void*) { recording = nullptr; });
  recording = recorded.get();
  calls();
  return [recorded] { std::for_each(recorded->work.begin(), recorded->work.end(), enqueue); };
}

allocation runtime::allocate(index_t bytes, jagged::detail::lifetime life) {
  if (recording != nullptr && life == jagged::detail::lifetime::result) jagged::detail::fail_to_allocate_in_capture();
  ++(life == jagged::detail::lifetime::result ? counted().results : counted().scratch);
  const std::size_t guarded = to_size(bytes) + guard_bytes;
  auto* data = static_cast<unsigned char*>(::operator new(guarded, alignment));
  std::memset(data, unwritten, guarded);
  set_reachable(data, guarded, false);
  device_memory()[data] = to_size(bytes);
  return allocation({data, bytes, release});
}

void runtime::transfer(void* to, const void* from, index_t bytes) {
  if (recording != nullptr) jagged::detail::fail_in_capture();
  if (on_device(to) && on_device(from)) defect("a transfer has no host side");
  ++counted().transfers;
  enqueue([=] { std::memcpy(to, from, to_size(bytes)); });
}

void runtime::clear(void* data, index_t bytes) {
  enqueue([=] { std::memset(data, 0, to_size(bytes)); });
}

void runtime::prefix_sum(index_t* data, index_t n) {
  counted().launches += 2;  // CUB first clears its tiles' states
  ++counted().scratch;
  auto* words = reinterpret_cast<std::uint64_t*>(data);  // after a fault these are unwritten, and wrap around
  enqueue([=] {
    for (std::uint64_t i = 0, sum = 0; i < to_size(n); ++i) sum += std::exchange(words[i], sum);
  });
}

void runtime::sort_pairs(const std::uint64_t* keys, std::uint64_t* sorted_keys, const index_t* items,
                         index_t* sorted_items, index_t n, int bits) {
  // CUB sorts a few thousand items in one block. More take a histogram, its scan, and a pass for each byte.
  counted().launches += n <= 2304 ? 1 : 2 + (bits + 7) / 8;
  ++counted().scratch;
  if (keys == sorted_keys || items == sorted_items) defect("a sort is asked to work in place");
  enqueue([=] {
    std::vector<std::size_t> order(to_size(n));
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return keys[a] << (64 - bits) < keys[b] << (64 - bits); });
    for (std::size_t i = 0; i < order.size(); ++i) {
      sorted_keys[i] = keys[order[i]];
      sorted_items[i] = items[order[i]];
    }
  });
}

void runtime::run_grid(index_t blocks, std::size_t shared_bytes,
                       const std::function<void(const thread&, void*)>& kernel) const {
  if (blocks < 1 || blocks > blocks_) defect("a grid is empty or over its limit");
  ++counted().launches;
  enqueue([order = order_, count = static_cast<int>(blocks), shared_bytes, kernel] {
    static std::mt19937 random(1);
    static shuffle_slots slots;
    for (const int block : ordered(order, count, random)) {
      std::vector<unsigned char> shared(shared_bytes, unwritten);
      const block_body body = [&](int index, meeting& meet) {
        kernel(thread(index, block, count, meet, slots), shared.data());
      };
      if (order == schedule::threads) {
        run_on_threads(body);
      } else {
        run_on_fibers(order, random, body);
      }
    }
  });
}

}  // namespace simulator
