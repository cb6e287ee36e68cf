// A vector of plain values that leaves new elements unset and keeps slack past its end, so that
// kernels may load and store whole vectors there.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/types.hpp"
#include "platform/memory.hpp"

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

  void clear() { size_ = 0; }
  T* resize(size_t size) {
    if (size > capacity_ || !data_) grow(size);
    size_ = size;
    return data_;
  }
  // Makes room for `count` more elements and returns where they go. `end_at` then keeps them.
  T* room(size_t count) {
    if (size_ + count > capacity_ || !data_) grow(size_ + count);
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
  }

 private:
  static constexpr size_t kSlackBytes = 512;
  static size_t bytes(size_t capacity) { return capacity * sizeof(T) + kSlackBytes; }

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
