// The models that look words up, whole or greedily in parts.
#pragma once

#include "models/model.hpp"

namespace isotok {

class WordLevel final : public Model {
 public:
  explicit WordLevel(const ModelTables& tables) : Model(tables.control), tables_(tables) {}
  void encode(Request& request, ModelWork& work) const override;

 private:
  const ModelTables tables_;
};

// Takes the longest token, again and again: with un, ##a, ##able and ##ble, "unable" is un ##able.
class WordPiece final : public Model {
 public:
  explicit WordPiece(const WordPieceTables& tables) : Model(tables.control), tables_(tables) {}
  void encode(Request& request, ModelWork& work) const override;
  void encode_many(std::span<Request> requests, ModelWork& work) const override;

 private:
  bool encode_parts(Request& request, ModelWork& work) const;
  void encode_side_by_side(std::span<Request> requests, ModelWork& work) const;

  const WordPieceTables tables_;
};

}  // namespace isotok
