// The models that look words up, whole or greedily in parts.
#pragma once

#include "base/trie.hpp"
#include "models/model.hpp"

namespace isotok {

class WordLevel final : public Model {
 public:
  WordLevel(std::shared_ptr<Vocabulary> vocabulary, const std::vector<Id>& control, Id unknown)
      : Model(std::move(vocabulary), control), unknown_(unknown) {}
  void encode(Request& request, ModelWork& work) const override;

 private:
  Id unknown_;
};

class WordPiece final : public Model {
 public:
  WordPiece(std::shared_ptr<Vocabulary> vocabulary, const std::vector<Id>& control, Id unknown,
            const String& prefix, size_t max_chars);
  void encode(Request& request, ModelWork& work) const override;

 private:
  bool encode_parts(Request& request, ModelWork& work) const;

  Trie trie_;
  Trie::Cursor continuation_;  // After the prefix.
  Id unknown_;
  size_t max_chars_;
};

}  // namespace isotok
