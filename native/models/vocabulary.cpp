#include "models/vocabulary.hpp"

#include "base/error.hpp"
#include "kernels/layouts.hpp"

namespace isotok {
namespace {

void check_limits(Chars token, u64 id) {
  if (id >= kNoSymbol)
    throw unsupported("token " + quoted(token) + " has the id " + std::to_string(id) +
                      "; isotok's limit is " + std::to_string(kNoSymbol - 1));
  if (token.size() > Vocabulary::kLongestToken)
    throw unsupported("token " + std::to_string(id) + " has " + std::to_string(token.size()) +
                      " characters; isotok's limit is " +
                      std::to_string(Vocabulary::kLongestToken));
}

}  // namespace

Vocabulary::Vocabulary(size_t expected_tokens)
    : slots_(Buffer<Entry>::zeros(2 * expected_tokens + 2)) {
  chars_.room(8 * expected_tokens);
  places_.reserve(expected_tokens);
}

void Vocabulary::add(Chars token, u64 id) {
  check_limits(token, id);
  if (++count_ >= slots_.size() || chars_.size() + token.size() >= kNone)
    throw unsupported("the vocabulary is too large");
  if (has(static_cast<Id>(id)))
    throw format_error("tokens " + quoted((*this)[static_cast<Id>(id)]) + " and " + quoted(token) +
                       " have the same id, " + std::to_string(id));
  if (id >= places_.size()) places_.resize(id + 1, {kNone, kNone});
  places_[id] = {static_cast<u32>(chars_.size()), static_cast<u32>(chars_.size() + token.size())};
  chars_.append(token.data(), token.size());
  const u64 hash = hash_chars(token);
  Entry& slot = slots_[locate(token, hash)];
  has_twins_ = has_twins_ || slot.id_plus_one;
  slot = {static_cast<u32>(hash >> 8), static_cast<u32>(id + 1)};
}

void Vocabulary::overlay(String token, u64 id) {
  check_limits(token, id);
  overlay_[static_cast<Id>(id)] = std::move(token);
  overlay_end_ = std::max<size_t>(overlay_end_, id + 1);
}

std::optional<Chars> Vocabulary::decoded(Id id) const {
  if (const auto added = overlay_.find(id); added != overlay_.end()) return added->second;
  return has(id) ? std::optional((*this)[id]) : std::nullopt;
}

}  // namespace isotok
