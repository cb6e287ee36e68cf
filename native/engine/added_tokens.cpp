#include "engine/added_tokens.hpp"

namespace isotok {
namespace {

std::vector<String> contents_of(const std::vector<AddedToken>& tokens) {
  std::vector<String> contents;
  for (const AddedToken& token : tokens) contents.push_back(token.content);
  return contents;
}

}  // namespace

bool ControlPolicy::passes_guard(const AddedToken& token, const Text& text, size_t start,
                                 size_t end) const {
  if (!token.is_control && !guard_->has_tag(token.id)) return true;
  const std::vector<Span>& literal = guard_->literal;
  const auto next = std::ranges::upper_bound(literal, text.spans[start].start, {}, &Span::end);
  return next == literal.end() || next->start >= text.spans[end - 1].end;
}

AddedTokens::AddedTokens(std::vector<AddedToken> tokens, const CharRanges& word,
                         const CharRanges& space)
    : tokens_(std::move(tokens)), keys_(contents_of(tokens_)), word_(word), space_(space) {
  for (const AddedToken& token : tokens_) {
    if (!token.content.empty()) lasts_.insert(token.content.back());
    has_ordinary_ |= !token.is_control;
    strips_ |= token.lstrip || token.rstrip;
  }
}

}  // namespace isotok
