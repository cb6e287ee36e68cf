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
  struct Table {
    std::shared_ptr<const void> owner;
    std::span<const std::byte> bytes;
  };

  // Takes a finished table over, without a copy. Its view holds for as long as the image lives.
  template <class Values>
  std::span<const std::ranges::range_value_t<Values>> keep(Values values) {
    static_assert(std::is_trivially_copyable_v<std::ranges::range_value_t<Values>>);
    const auto held = std::make_shared<const Values>(std::move(values));
    tables_.push_back({held, std::as_bytes(std::span(*held))});
    return *held;
  }
  Chars keep_text(String text) {
    const auto chars = keep(std::move(text));
    return {chars.data(), chars.size()};
  }
  void share(const Image& other) {
    tables_.insert(tables_.end(), other.tables_.begin(), other.tables_.end());
  }
  std::span<const Table> tables() const { return tables_; }

 private:
  std::vector<Table> tables_;
};

}  // namespace isotok
