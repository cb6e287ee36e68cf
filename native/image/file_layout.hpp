// The tables of several images, one after another as a file holds them.
#pragma once

#include <map>

#include "image/image.hpp"
#include "image/pointers.hpp"

namespace isotok {

class FileLayout {
 public:
  using Bytes = std::span<const std::byte>;

  // Gives each of the image's tables a place, and returns `tables` with places for pointers.
  template <class Tables>
  Tables add(const Image& image, Tables tables) {
    for (const Image::Table& table : image.tables())
      if (!table.bytes.empty() && places_.emplace(table.bytes.data(), Place{size_, table}).second) {
        const size_t gap = kSlackBytes + -table.bytes.size() % kAlignment;
        parts_.insert(parts_.end(), {table.bytes, Bytes(kZeros).first(gap)});
        size_ += table.bytes.size() + gap;
      }
    move_pointers(tables, [&](const void* pointer) {
      return reinterpret_cast<const void*>(pointer ? place_of(pointer) : 0);
    });
    return tables;
  }

  // The reverse of `add`, for parts that now lie in a row from `start` on.
  template <class Tables>
  static Tables mapped(Tables tables, const std::byte* start) {
    move_pointers(tables, [&](const void* place) -> const void* {
      return place ? start + reinterpret_cast<size_t>(place) : nullptr;
    });
    return tables;
  }

  const std::vector<Bytes>& parts() const { return parts_; }

 private:
  // Kernels read whole vectors past a table's end, as a Buffer allows.
  static constexpr size_t kAlignment = 64;
  static constexpr std::byte kZeros[kSlackBytes + kAlignment] = {};

  struct Place {
    size_t offset;
    Image::Table table;
  };

  size_t place_of(const void* pointer) const {
    const auto* address = static_cast<const std::byte*>(pointer);
    auto found = places_.upper_bound(address);
    if (found == places_.begin()) return kAlignment;
    const Place& place = (--found)->second;
    const size_t inside = static_cast<size_t>(address - found->first);
    // What is in no table is the view of an empty one, and gets zeros.
    return inside < place.table.bytes.size() ? place.offset + inside : kAlignment;
  }

  std::map<const std::byte*, Place> places_;
  // No table has the place 0, which stands for null.
  std::vector<Bytes> parts_{kZeros};
  size_t size_ = sizeof kZeros;
};

}  // namespace isotok
