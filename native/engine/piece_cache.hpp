// One thread's memory of what pieces encode to. Its size is bounded, and new entries replace old.
#pragma once

#include <span>

#include "base/buffer.hpp"
#include "base/chars.hpp"
#include "simd/kernel_set.hpp"

namespace isotok {

// The slots that the probe kernel reads: pieces of up to kKeyChars characters and kSlotIds ids.
class ShortCache {
 public:
  // Starts small, so that a short-lived tokenizer does not pay for memory that it never fills.
  // Returns the old slots if it has grown.
  Buffer<Slot> expect(size_t chars) {
    const u32 bits = chars < (1 << 15) ? 11 : chars < (1 << 19) ? 14 : chars < (1 << 23) ? 17 : 19;
    if (bits <= bits_) return {};
    Buffer<Slot> old = std::exchange(slots_, Buffer<Slot>::zeros(size_t{1} << bits));
    bits_ = bits;
    return old;
  }
  Slot* slots() { return slots_.data(); }
  u32 shift() const { return 32 - bits_; }

 private:
  Buffer<Slot> slots_;
  u32 bits_ = 0;
};

// For the pieces that a slot cannot hold. Entries are written one after another, and all are
// forgotten when the space is used up.
class LongCache {
 public:
  static constexpr size_t kLongestPiece = 128;

  LongCache() = default;
  // `capacity` counts characters and ids. It is set aside at first use, as it will soon be filled.
  explicit LongCache(size_t capacity) : capacity_(capacity), reserved_(capacity + capacity / 4) {}

  std::span<const Id> find(Chars piece) const {
    if (index_.empty()) return {};
    const u64 hash = hash_of(piece);
    const Place place = index_[hash >> (64 - kIndexBits)];
    if (place.check != check_of(hash)) return {};
    const u32* entry = &entries_[place.start];
    if (entry[0] != piece.size() || std::memcmp(entry + 2, piece.data(), 4 * piece.size()))
      return {};
    return {entry + 2 + piece.size(), entry[1]};
  }

  void add(Chars piece, std::span<const Id> ids) {
    if (index_.empty() || entries_.size() > capacity_) {
      index_ = Buffer<Place>::zeros(size_t{1} << kIndexBits);
      entries_.clear();
      entries_.room(reserved_);
    }
    const u64 hash = hash_of(piece);
    index_[hash >> (64 - kIndexBits)] = {check_of(hash), static_cast<u32>(entries_.size())};
    u32* entry = entries_.extend(2 + piece.size() + ids.size());
    entry[0] = static_cast<u32>(piece.size());
    entry[1] = static_cast<u32>(ids.size());
    std::copy(ids.begin(), ids.end(), std::copy(piece.begin(), piece.end(), entry + 2));
  }

 private:
  static constexpr u32 kIndexBits = 15;

  struct Place {
    u32 check, start;
  };
  // Entries are compared whole, so the ends of a long one are enough to place it.
  static u64 hash_of(Chars piece) {
    if (piece.size() <= kLongestPiece) return hash_chars(piece);
    return (hash_chars(piece.substr(0, 48)) + piece.size()) * kGolden ^
           hash_chars(piece.substr(piece.size() - 48));
  }
  static u32 check_of(u64 hash) { return static_cast<u32>(hash >> 16) | 1; }

  size_t capacity_ = 500'000, reserved_ = 0;
  Buffer<Place> index_;
  Buffer<u32> entries_;
};

}  // namespace isotok
