#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "base/error.hpp"
#include "base/types.hpp"

namespace isotok {

// (first, past the last, value), in order and without overlap.
using CharRanges = std::vector<std::tuple<u32, u32, u32>>;

// Owns a `CharLookup`. Characters outside the ranges, and events, have the value 0.
template <class T>
class CharTable {
 public:
  explicit CharTable(const CharRanges& ranges) : plane_(kPlaneSize) {
    u32 covered = 0;
    for (auto [first, stop, value] : ranges) {
      if (first < covered || stop <= first || stop > kCodePoints)
        throw format_error("character ranges are out of order");
      covered = stop;
      if (first < kPlaneSize)
        std::fill_n(&plane_[first], std::min<u32>(stop, kPlaneSize) - first, static_cast<T>(value));
      if (stop > kPlaneSize) {
        starts_.insert(starts_.end(), {std::max<u32>(first, kPlaneSize), stop});
        values_.insert(values_.end(), {static_cast<T>(value), T{}});
      }
    }
    only_ascii_ = covered < 0x80;
  }

  CharLookup<T> lookup() const {
    return {plane_.data(), starts_.data(), values_.data(), starts_.size()};
  }
  T operator[](Char c) const { return lookup()[c]; }
  // True if everything from U+007F up has the value 0.
  bool only_ascii() const { return only_ascii_; }

 private:
  std::vector<T> plane_;
  std::vector<Char> starts_{kPlaneSize};
  std::vector<T> values_{T{}};
  bool only_ascii_;
};

}  // namespace isotok
