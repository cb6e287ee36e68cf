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
  void encode_many(std::span<Request> requests, ModelWork& work) const override;

 private:
  bool encode_parts(Request& request, ModelWork& work) const;
  void encode_side_by_side(std::span<Request> requests, ModelWork& work) const;

  Trie trie_;
  u32 continuation_ = Trie::kRoot;  // The node after the prefix; 0, which has no children, if none.
  Id unknown_;
  size_t max_chars_;
};

}  // namespace isotok
