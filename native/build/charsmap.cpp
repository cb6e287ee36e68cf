#include <bitset>

#include "build/steps.hpp"

namespace isotok {
namespace {

using Node = Charsmap::Node;

Error damaged(const std::string& cause) {
  return format_error("the normaliser's precompiled charsmap is damaged: " + cause);
}

CharRanges classify_chars(const Charsmap& map, const std::bitset<256>& inner_bytes) {
  CharRanges ranges;
  for (Char c = 1; c < kPlaneSize; ++c) {
    u32 kind = inner_bytes[Utf8(c).bytes[0]] ? Charsmap::kInner : 0;
    if (Node node = map.enter(0); map.step(node, c))
      kind |= node.has_value ? Charsmap::kKey : Charsmap::kPrefix;
    if (kind) ranges.emplace_back(c, c + 1, kind);
  }
  ranges.emplace_back(kPlaneSize, kCodePoints, Charsmap::kKey | Charsmap::kInner);
  return ranges;
}

void read_replacements(Image& image, std::string_view block, Charsmap& map) {
  String replacements;
  std::vector<u32> replacement_at(block.size() + 1, kNone);
  for (size_t offset = 0; offset < block.size();) {
    Char c = 0;
    const size_t size = read_utf8(block.substr(offset), c);
    if (size == 0) throw damaged("a replacement is not UTF-8");
    replacement_at[offset] = static_cast<u32>(replacements.size());
    replacements += c;
    offset += size;
  }
  replacement_at.back() = static_cast<u32>(replacements.size());
  map.replacements = image.keep(replacements + U'\0').data();
  map.replacement_at = image.keep(std::move(replacement_at));
}

// Visits every node once, so that matching need not check values. Returns the bytes that stand in
// a key after its first.
std::bitset<256> check_nodes(const Charsmap& map) {
  std::bitset<256> inner_bytes;
  std::vector<bool> seen(map.units.size() + 256);
  std::vector<Node> waiting{map.enter(0)};
  for (bool is_root = true; !waiting.empty(); is_root = false) {
    const Node parent = waiting.back();
    waiting.pop_back();
    for (u32 byte = 1; byte < 256; ++byte) {
      Node node = parent;
      if (!map.step(node, static_cast<u8>(byte))) continue;
      if (!is_root) inner_bytes[byte] = true;
      if (node.has_value) {
        const u32 offset =
            node.base < map.units.size() ? map.units[node.base] & ~Charsmap::kIsValue : kNone;
        if (offset >= map.replacement_at.size() || map.replacement_at[offset] == kNone)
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

}  // namespace

Charsmap build_charsmap(Image& image, std::string_view blob) {
  if (blob.empty()) return {{}, nullptr, {}, build_char_set(image, {})};
  u32 trie_bytes = 0;
  if (blob.size() >= 4) std::memcpy(&trie_bytes, blob.data(), 4);
  if (trie_bytes < 4 || trie_bytes % 4 || trie_bytes > blob.size() - 4)
    throw damaged("its trie is cut short");
  std::vector<u32> units(trie_bytes / 4);
  std::memcpy(units.data(), blob.data() + 4, trie_bytes);
  Charsmap map{};
  map.units = image.keep(std::move(units));
  read_replacements(image, blob.substr(4 + size_t{trie_bytes}), map);
  map.kinds = build_char_table<u8>(image, classify_chars(map, check_nodes(map)));
  return map;
}

}  // namespace isotok
