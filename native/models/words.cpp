#include "models/words.hpp"

namespace isotok {
namespace {

Trie::Entries entries_of(const Vocabulary& vocabulary) {
  Trie::Entries entries;
  for (Id id = 0; id < vocabulary.size(); ++id)
    if (vocabulary.has(id)) entries.emplace_back(vocabulary[id], id);
  return entries;
}

void emit_unknown(Id unknown, Chars word, ModelWork& work) {
  if (unknown == kNone) throw missing_unknown(word);
  work.emit(unknown, 0, word.size());
}

}  // namespace

void WordLevel::encode(Request& request, ModelWork& work) const {
  const Id id = vocabulary_->find(request.text);
  if (id != kNone && admits(id, request, work))
    work.emit(id, 0, request.text.size());
  else
    emit_unknown(unknown_, request.text, work);
}

WordPiece::WordPiece(std::shared_ptr<Vocabulary> vocabulary, const std::vector<Id>& control,
                     Id unknown, const String& prefix, size_t max_chars)
    : Model(std::move(vocabulary), control),
      trie_(entries_of(*vocabulary_)),
      unknown_(unknown),
      max_chars_(max_chars) {
  for (Char c : prefix)
    if (!trie_.step(continuation_, c)) continuation_.children = 0;
}

bool WordPiece::encode_parts(Request& request, ModelWork& work) const {
  const Chars word = request.text;
  for (size_t start = 0; start < word.size();) {
    Trie::Cursor cursor = start ? continuation_ : Trie::Cursor{};
    Id id = kNone;
    size_t end = start;
    for (size_t i = start; i < word.size() && trie_.step(cursor, word[i]); ++i) {
      const bool is_token = (cursor.value != kNone) & admits(cursor.value, request, work);
      id = is_token ? cursor.value : id;
      end = is_token ? i + 1 : end;
    }
    if (id == kNone) return false;
    work.emit(id, start, end);
    start = end;
  }
  return true;
}

void WordPiece::encode(Request& request, ModelWork& work) const {
  const size_t first = work.ids.size();
  if (request.text.size() <= max_chars_ && encode_parts(request, work)) return;
  work.ids.resize(first);
  if (work.wants_spans) work.spans.resize(first);
  emit_unknown(unknown_, request.text, work);
}

}  // namespace isotok
