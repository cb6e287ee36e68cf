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
    if (!ranges.empty()) lowest_ = std::get<0>(ranges[0]), highest_ = covered - 1;
  }

  CharLookup<T> lookup() const {
    return {plane_.data(), starts_.data(), values_.data(), starts_.size(), lowest_, highest_};
  }
  T operator[](Char c) const { return lookup()[c]; }

 private:
  std::vector<T> plane_;
  std::vector<Char> starts_{kPlaneSize};
  std::vector<T> values_{T{}};
  Char lowest_ = 0, highest_ = 0;
};

}  // namespace isotok
