// The models that look words up, whole or greedily in parts.
#pragma once

#include "models/model.hpp"

namespace isotok {

inline void emit_unknown_word(Id unknown, Chars word, ModelWork& work) {
  if (unknown == kNone) throw missing_unknown(word);
  work.emit(unknown, 0, word.size());
}

class WordLevel final : public Model {
 public:
  explicit WordLevel(const ModelTables& tables) : Model(tables), tables_(tables) {}

  void encode(Request& request, ModelWork& work) const override {
    const Id id = tables_.vocabulary.find(request.text);
    if (id != kNone && admits(id, request, work))
      work.emit(id, 0, request.text.size());
    else
      emit_unknown_word(tables_.unknown, request.text, work);
  }

 private:
  const ModelTables tables_;
};

// Takes the longest token, again and again: with un, ##a, ##able and ##ble, "unable" is un ##able.
class WordPiece final : public Model {
 public:
  explicit WordPiece(const WordPieceTables& tables) : Model(tables), tables_(tables) {}

  void encode(Request& request, ModelWork& work) const override {
    const size_t first = work.ids.size();
    if (request.text.size() <= tables_.max_chars && encode_parts(request, work)) return;
    work.ids.resize(first);
    if (work.wants_spans) work.spans.resize(first);
    emit_unknown_word(tables_.unknown, request.text, work);
  }

  void encode_many(std::span<Request> requests, ModelWork& work) const override {
    for (size_t first = 0; first < requests.size() && work.scratch->shortcuts.fast_merges;
         first += kSideBySide)
      encode_side_by_side(requests.subspan(first, std::min(kSideBySide, requests.size() - first)),
                          work);
    for (Request& request : requests) {
      const Id* ids = work.ids.data() + request.first;
      if (request.count == 0 ||
          std::any_of(ids, ids + request.count, [&](Id id) { return control_.contains(id); }))
        encode_counted(request, work);
    }
  }

 private:
  static constexpr size_t kSideBySide = 128;

  bool encode_parts(Request& request, ModelWork& work) const {
    const Chars word = request.text;
    for (size_t start = 0; start < word.size();) {
      u32 node = start ? tables_.continuation : Trie::kRoot;
      Id id = kNone;
      size_t end = start;
      for (size_t i = start; i < word.size() && tables_.trie.step(node, word[i]); ++i) {
        const Id found = tables_.trie.nodes[node].value;
        if (found != kNone && admits(found, request, work)) id = found, end = i + 1;
      }
      if (id == kNone) return false;
      work.emit(id, start, end);
      start = end;
    }
    return true;
  }

  // The same search as `encode_parts`, a character of every word a round, so that cache misses
  // overlap and no branch depends on them. A word that fails gets no ids.
  void encode_side_by_side(std::span<Request> requests, ModelWork& work) const {
    struct Walk {
      u32 node, child;
      u32 at;       // The character that leads to `child`.
      Id id;        // The longest token so far,
      u32 id_end;   // and where it ends.
      u32 written;  // Where that token goes in `work.ids`.
      u32 end, request;
    } walks[kSideBySide];
    const Trie::Node* nodes = tables_.trie.nodes;
    size_t count = 0;
    work.codes.clear();
    for (u32 index = 0; index < requests.size(); ++index) {
      Request& request = requests[index];
      if (request.text.size() > tables_.max_chars) continue;
      const u32 start = static_cast<u32>(work.codes.size());
      for (Char c : request.text) work.codes.push_back(tables_.trie.codes[c]);
      work.codes.push_back(0);
      request.first = static_cast<u32>(work.ids.size());
      work.ids.extend(request.text.size());
      walks[count++] = {Trie::kRoot,
                        tables_.trie.place(nodes[Trie::kRoot].base, work.codes[start]),
                        start,
                        kNone,
                        start,
                        request.first,
                        static_cast<u32>(work.codes.size() - 1),
                        index};
    }
    const u32* codes = work.codes.data();
    Id* ids = work.ids.data();
    const auto pick = [](u32 mask, u32 if_set, u32 if_clear) {
      return if_clear ^ ((if_set ^ if_clear) & mask);
    };
    while (count) {
      size_t kept = 0;
      for (size_t i = 0; i < count; ++i) {
        Walk walk = walks[i];
        const Trie::Node child = nodes[walk.child];
        const u32 exists = -u32{child.parent == walk.node};
        const u32 is_token = exists & -u32{child.value != kNone};
        const Id id = ids[walk.written] = pick(is_token, child.value, walk.id);
        walk.id_end = pick(is_token, walk.at + 1, walk.id_end);
        // Where the trie ends, the token is kept and the search starts again after it.
        walk.written += ~exists & 1;
        walk.id = id | ~exists;
        walk.at = pick(exists, walk.at + 1, walk.id_end);
        walk.node = pick(exists, walk.child, tables_.continuation);
        walk.child = tables_.trie.place(nodes[walk.node].base, codes[walk.at]);
        prefetch(nodes + walk.child);
        const u32 is_done = ~exists & -u32{walk.at == walk.end};
        Request& request = requests[walk.request];
        request.count = (walk.written - request.first) & is_done;
        walks[kept] = walk;
        kept += ~is_done & (exists | (id != kNone)) & 1;
      }
      count = kept;
    }
  }

  const WordPieceTables tables_;
};

}  // namespace isotok
