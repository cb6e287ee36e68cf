// One thread's memory of what pieces encode to. Its size is bounded, and new entries replace old.
#pragma once

#include <span>

#include "base/buffer.hpp"
#include "base/chars.hpp"
#include "simd/kernel_set.hpp"

namespace isotok {

// The slots that the probe kernel reads: for pieces of under kKeyChars characters and a few ids.
template <class CodeUnit>
class ShortCache {
 public:
  static constexpr size_t kLeastBytes = 1 << 17;

  // Starts small, so that a short-lived tokenizer does not pay for memory that it never fills. The
  // size of a job is a first guess; from there it doubles when it has been filled.
  size_t wanted_bytes(size_t chars) const {
    const size_t guess = chars < (1 << 15)   ? kLeastBytes
                         : chars < (1 << 19) ? 1 << 20
                                             : sizeof(CodeUnit) << 22;
    return std::max(guess, bytes() << (stored > slots_.size()));
  }
  // Returns the old slots.
  Buffer<Slot<CodeUnit>> resize(size_t bytes) {
    // First, so that all stays as it was if there is no memory.
    auto slots = Buffer<Slot<CodeUnit>>::zeros(bytes / sizeof(Slot<CodeUnit>));
    shift_ = 32 - static_cast<u32>(__builtin_ctzll(bytes / kCacheLine));
    stored = 0;
    return std::exchange(slots_, std::move(slots));
  }
  size_t bytes() const { return slots_.size() * sizeof(Slot<CodeUnit>); }
  ProbeInput<CodeUnit> input(const CodeUnit* chars, const u32* starts, const u32* ends,
                             size_t pieces) {
    return {chars, starts, ends, pieces, slots_.data(), shift_};
  }

  size_t stored = 0;  // Misses since it last grew.

 private:
  Buffer<Slot<CodeUnit>> slots_;
  u32 shift_ = 0;
};

// For the pieces that a slot cannot hold. Entries are written one after another, and all are
// forgotten when the space is used up.
class LongCache {
 public:
  // `capacity` counts characters and ids.
  explicit LongCache(size_t capacity) : capacity_(capacity) {}

  static u64 hash_of(Chars piece) {
    // Entries are compared whole, so the ends of a long one are enough to place it.
    if (piece.size() <= 128) return hash_chars(piece);
    return (hash_chars(piece.substr(0, 48)) + piece.size()) * kGolden ^
           hash_chars(piece.substr(piece.size() - 48));
  }

  // A lookup waits for memory twice. Many are quicker if each step is taken for all of them first.
  void prefetch_place(u64 hash) const {
    if (!index_.empty()) prefetch(places(hash));
  }
  const u32* candidate(u64 hash) const {
    if (index_.empty()) return nullptr;
    for (const Place place : std::span(places(hash), kWays)) {
      if (place.check != check_of(hash)) continue;
      prefetch(&entries_[place.start]);
      prefetch(&entries_[place.start] + kCacheLine / sizeof(u32));
      return &entries_[place.start];
    }
    return nullptr;
  }
  static std::span<const Id> ids_in(const u32* entry, Chars piece) {
    if (!entry || entry[0] != piece.size() ||
        std::memcmp(entry + 2, piece.data(), 4 * piece.size()))
      return {};
    return {entry + 2 + piece.size(), entry[1]};
  }
  std::span<const Id> find(Chars piece) const { return ids_in(candidate(hash_of(piece)), piece); }

  void add(Chars piece, u64 hash, std::span<const Id> ids) {
    if (index_.empty() || is_full()) {
      index_ = Buffer<Place>::zeros(std::max(index_.size(), kFirstPlaces));
      entries_.clear();
    }
    enter({check_of(hash), static_cast<u32>(entries_.size())});
    u32* entry = entries_.extend(2 + piece.size() + ids.size());
    entry[0] = static_cast<u32>(piece.size());
    entry[1] = static_cast<u32>(ids.size());
    std::copy(ids.begin(), ids.end(), std::copy(piece.begin(), piece.end(), entry + 2));
  }

  bool is_full() const { return entries_.size() > capacity_; }
  size_t bytes() const { return capacity_ * sizeof(u32) + index_.size() * sizeof(Place); }
  // Doubles the capacity.
  void grow() {
    const Buffer<Place> old = std::exchange(index_, Buffer<Place>::zeros(2 * index_.size()));
    capacity_ *= 2;
    for (const Place place : old)
      if (place.check) enter(place);
  }

 private:
  static constexpr size_t kWays = 4, kFirstPlaces = 1 << 15;

  struct Place {
    u32 check, start;
  };
  static u32 check_of(u64 hash) { return static_cast<u32>(hash >> 32) | 1; }
  size_t first_place(u32 check) const { return (check * (index_.size() / kWays) >> 32) * kWays; }
  const Place* places(u64 hash) const { return &index_[first_place(check_of(hash))]; }
  // The newest comes first, and the oldest drops out.
  void enter(Place place) {
    Place* first = &index_[first_place(place.check)];
    for (size_t way = 0; way < kWays; ++way) std::swap(place, first[way]);
  }

  size_t capacity_;
  Buffer<Place> index_;
  Buffer<u32> entries_;
};

}  // namespace isotok
