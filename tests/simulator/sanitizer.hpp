// AddressSanitizer's hooks, which are null unless it is linked in.
#pragma once

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** old_bottom, std::size_t* old_size);
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* data, std::size_t size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* data, std::size_t size);
}
// NOLINTEND(bugprone-reserved-identifier)
