// Memory that is flush against an unreadable page on one side or the other.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "numbers.hpp"

template <class T>
class fenced {
 public:
  fenced(const ints& values, i64 columns, bool at_end) : size_(len(values)), columns_(columns) {
    const i64 page = sysconf(_SC_PAGESIZE);
    const i64 usable = (size_ * i64{sizeof(T)} + page - 1) / page * page;
    bytes_ = static_cast<std::size_t>(usable + 2 * page);
    pages_ = static_cast<char*>(mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (usable > 0)  // qemu refuses an empty range
      REQUIRE(mprotect(pages_ + page, static_cast<std::size_t>(usable), PROT_READ | PROT_WRITE) == 0);
    data_ = reinterpret_cast<T*>(pages_ + page + (at_end ? usable - size_ * i64{sizeof(T)} : 0));
    for (i64 i = 0; i < size_; ++i) data_[i] = static_cast<T>(static_cast<through>(nth(values, i)));
  }
  fenced(const fenced&) = delete;
  fenced& operator=(const fenced&) = delete;
  ~fenced() { munmap(pages_, bytes_); }

  jagged::tensor_view<T, 2> rows() const { return jagged::view(data_, size_ / columns_, columns_); }
  jagged::tensor_view<T, 1> flat() const { return jagged::view(data_, size_); }
  reals read() const {
    reals values;
    for (i64 i = 0; i < size_; ++i) values.push_back(static_cast<long double>(static_cast<through>(data_[i])));
    return values;
  }

 private:
  using through = std::conditional_t<std::is_arithmetic_v<T>, T, float>;

  i64 size_;
  i64 columns_;
  std::size_t bytes_;
  char* pages_;
  T* data_;
};
