// The one owner of tables' memory. The rest of this folder is layouts, which hold no pointer, and
// views of them, which own nothing.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/buffer.hpp"
#include "base/chars.hpp"

namespace isotok {

class Image {
 public:
  // Takes a finished table over, without a copy. Its view holds for as long as the image lives.
  template <class Table>
  std::span<const std::ranges::range_value_t<Table>> keep(Table table) {
    static_assert(std::is_trivially_copyable_v<std::ranges::range_value_t<Table>>);
    const auto held = std::make_shared<const Table>(std::move(table));
    tables_.push_back(held);
    return *held;
  }
  Chars keep_text(String text) {
    const auto chars = keep(std::move(text));
    return {chars.data(), chars.size()};
  }

 private:
  std::vector<std::shared_ptr<const void>> tables_;
};

}  // namespace isotok
