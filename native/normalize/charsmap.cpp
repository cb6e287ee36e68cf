#include "normalize/charsmap.hpp"

#include <cstring>

#include "base/error.hpp"

namespace isotok {
namespace {

constexpr u32 kIsValue = 0x80000000;

Error damaged(const std::string& cause) {
  return format_error("the normaliser's precompiled charsmap is damaged: " + cause);
}

}  // namespace

Charsmap::Charsmap(std::string_view blob) {
  if (blob.empty()) return;
  u32 trie_bytes = 0;
  if (blob.size() >= 4) std::memcpy(&trie_bytes, blob.data(), 4);
  if (trie_bytes < 4 || trie_bytes % 4 || trie_bytes > blob.size() - 4)
    throw damaged("its trie is cut short");
  units_.resize(trie_bytes / 4);
  std::memcpy(units_.data(), blob.data() + 4, trie_bytes);
  read_replacements(blob.substr(4 + size_t{trie_bytes}));
  kinds_ = CharTable<u8>(classify_chars(check_nodes()));
}

CharRanges Charsmap::classify_chars(const std::bitset<256>& inner_bytes) const {
  CharRanges ranges;
  for (Char c = 1; c < kPlaneSize; ++c) {
    u32 kind = inner_bytes[Utf8(c).bytes[0]] ? kInner : 0;
    if (Node node = enter(0); step(node, c)) kind |= node.has_value ? kKey : kPrefix;
    if (kind) ranges.emplace_back(c, c + 1, kind);
  }
  ranges.emplace_back(kPlaneSize, kCodePoints, kKey | kInner);
  return ranges;
}

void Charsmap::read_replacements(std::string_view block) {
  replacement_at_.assign(block.size() + 1, kNone);
  for (size_t offset = 0; offset < block.size();) {
    Char c = 0;
    const size_t size = read_utf8(block.substr(offset), c);
    if (size == 0) throw damaged("a replacement is not UTF-8");
    replacement_at_[offset] = static_cast<u32>(replacements_.size());
    replacements_ += c;
    offset += size;
  }
  replacement_at_.back() = static_cast<u32>(replacements_.size());
}

// Visits every node once, so that matching need not check values. Returns the bytes that stand in
// a key after its first.
std::bitset<256> Charsmap::check_nodes() const {
  std::bitset<256> inner_bytes;
  std::vector<bool> seen(units_.size() + 256);
  std::vector<Node> waiting{enter(0)};
  for (bool is_root = true; !waiting.empty(); is_root = false) {
    const Node parent = waiting.back();
    waiting.pop_back();
    for (u32 byte = 1; byte < 256; ++byte) {
      Node node = parent;
      if (!step(node, static_cast<u8>(byte))) continue;
      if (!is_root) inner_bytes[byte] = true;
      if (node.has_value) {
        const u32 offset = node.base < units_.size() ? units_[node.base] & ~kIsValue : kNone;
        if (offset >= replacement_at_.size() || replacement_at_[offset] == kNone)
          throw damaged("a rule points outside its replacements");
      }
      if (node.base < seen.size() && !seen[node.base]) {
        seen[node.base] = true;
        waiting.push_back(node);
      }
    }
  }
  return inner_bytes;
}

Charsmap::Node Charsmap::enter(u32 index) const {
  const u32 unit = units_[index];
  const u32 offset = unit >> 10 << (unit & 0x200 ? 8 : 0);
  return {index ^ offset, (unit & 0x100) != 0};
}

bool Charsmap::step(Node& node, u8 byte) const {
  const u32 index = node.base ^ byte;
  if (byte == 0 || index >= units_.size() || (units_[index] & (kIsValue | 0xFF)) != byte)
    return false;
  node = enter(index);
  return true;
}

bool Charsmap::step(Node& node, Char c) const {
  for (u8 byte : Utf8(c))
    if (!step(node, byte)) return false;
  return true;
}

Charsmap::Match Charsmap::match(Chars text, bool shortest) const {
  // Real keys have a few characters; the bound keeps a trie with a loop from taking quadratic time.
  constexpr size_t kLongestKey = 256;
  Match match;
  if (units_.empty()) return match;
  text = text.substr(0, kLongestKey);
  Node node = enter(0);
  for (size_t i = 0; i < text.size() && step(node, text[i]); ++i) {
    if (!node.has_value) continue;
    match = {i + 1, replacements_.c_str() + replacement_at_[units_[node.base] & ~kIsValue]};
    if (shortest) break;
  }
  return match;
}

}  // namespace isotok
