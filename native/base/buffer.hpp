// A vector of plain values that leaves new elements unset and keeps slack past its end, so that
// kernels may load and store whole vectors there.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/types.hpp"
#include "platform/memory.hpp"

#ifdef ISOTOK_SANITIZE
#include <sanitizer/asan_interface.h>
#endif

namespace isotok {

template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { deallocate(data_, bytes(capacity_)); }

  static Buffer zeros(size_t size) {
    Buffer buffer;
    buffer.data_ = static_cast<T*>(allocate(bytes(size), true));
    buffer.size_ = buffer.capacity_ = size;
    buffer.watch_from(size);
    return buffer;
  }

  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t i) { return data_[i]; }
  const T& operator[](size_t i) const { return data_[i]; }
  T& back() { return data_[size_ - 1]; }

  void clear() {
    size_ = 0;
    watch_from(0);
  }
  T* resize(size_t size) {
    if (size > capacity_ || !data_) grow(size);
    size_ = size;
    watch_from(size);
    return data_;
  }
  // Makes room for `count` more elements and returns where they go. `end_at` then keeps them.
  T* room(size_t count) {
    if (size_ + count > capacity_ || !data_) grow(size_ + count);
    watch_from(size_ + count, true);
    return end();
  }
  void end_at(const T* end) { size_ = static_cast<size_t>(end - data_); }
  T* extend(size_t count) {
    T* first = room(count);
    size_ += count;
    return first;
  }
  void push_back(T value) { *extend(1) = value; }
  void append(const T* values, size_t count) {
    if (count) std::memcpy(extend(count), values, count * sizeof(T));
  }
  void append(size_t count, T value) { std::fill_n(extend(count), count, value); }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
#ifdef ISOTOK_SANITIZE
    std::swap(unwatched_, other.unwatched_);
#endif
  }

 private:
  static size_t bytes(size_t capacity) { return capacity * sizeof(T) + kSlackBytes; }

  // Has AddressSanitizer report any access past `size` elements and their slack. Otherwise the
  // capacity that an earlier, longer text left would hide it.
#ifdef ISOTOK_SANITIZE
  void watch_from(size_t size, bool keeps_room = false) {
    const size_t old = std::min(unwatched_, bytes(capacity_)), now = bytes(size);
    if (!data_ || (keeps_room && now < unwatched_ && unwatched_ != kNew)) return;
    [[maybe_unused]] char* const first = reinterpret_cast<char*>(data_);
    if (now > old) ASAN_UNPOISON_MEMORY_REGION(first + old, now - old);
    if (now < old) ASAN_POISON_MEMORY_REGION(first + now, old - now);
    unwatched_ = now;
  }
  static constexpr size_t kNew = ~size_t{0};
  size_t unwatched_ = kNew;
#else
  void watch_from(size_t, bool = false) {}
#endif

  [[gnu::noinline]] void grow(size_t needed) {
    Buffer larger;
    const size_t capacity = std::max(needed, 2 * capacity_);
    larger.data_ = static_cast<T*>(allocate(bytes(capacity), false));
    larger.capacity_ = capacity;
    larger.size_ = size_;
    if (size_) std::memcpy(larger.data_, data_, size_ * sizeof(T));
    swap(larger);
  }

  T* data_ = nullptr;
  size_t size_ = 0, capacity_ = 0;
};

}  // namespace isotok
