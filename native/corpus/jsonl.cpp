#include "corpus/jsonl.hpp"

#include <array>
#include <bit>
#include <limits>

#include "simd/json_bytes.hpp"

namespace isotok {
namespace {

// No single step reads further ahead than this; the longest is an escaped surrogate pair.
constexpr size_t kLookahead = 16;
// Plain text is read this much at a time, where the input has twice as much left.
constexpr size_t kStride = 64;
constexpr size_t kDeepest = 1024, kLongestScalar = 65536, kKeysShown = 120;
constexpr Char kNotHex = 0x10000;
const char kNotJson[] = "it is not valid JSON";

constexpr auto kHexDigits = [] {
  std::array<Char, 256> digits;
  digits.fill(kNotHex);
  for (Char i = 0; i < 16; ++i) digits["0123456789abcdef"[i]] = digits["0123456789ABCDEF"[i]] = i;
  return digits;
}();

constexpr auto kEscapes = [] {
  std::array<u8, 256> meanings{};
  for (int i = 0; i < 8; ++i) meanings["\"\\/bfnrt"[i]] = "\"\\/\b\f\n\r\t"[i];
  return meanings;
}();

// At least kNotHex unless there are four hexadecimal digits.
Char read_hex(const u8* at) {
  return kHexDigits[at[0]] << 12 | kHexDigits[at[1]] << 8 | kHexDigits[at[2]] << 4 |
         kHexDigits[at[3]];
}

// Reads ASCII and its two-byte escapes, and leaves anything else. Each copy is a whole stride, of
// which `out` keeps a part, so that no branch depends on the length of a line.
template <class CodeUnit>
ISOTOK_INLINE const u8* read_ascii(const u8* at, const u8* end, CodeUnit*& out) {
  const auto copy = [&](size_t from, size_t to) {
    if constexpr (sizeof(CodeUnit) == 1) {
      std::memcpy(out, at + from, kStride);
    } else {
      // A copy that `out` cannot alias, so that the widening is vectorised.
      u8 bytes[kStride];
      std::memcpy(bytes, at + from, kStride);
      std::copy_n(bytes, kStride, out);
    }
    out += to - from;
  };
  while (end - at > std::ptrdiff_t{2 * kStride}) {
    size_t from = 0;
    for (u64 special = find_non_literal(at); special;) {
      const size_t next = static_cast<size_t>(std::countr_zero(special));
      copy(from, next);
      const u8 meaning = at[next] == '\\' ? kEscapes[at[next + 1]] : 0;
      if (!meaning) return at + next;
      *out++ = meaning;
      from = next + 2;
      special &= ~(u64{3} << next);
    }
    const size_t to = std::max(from, kStride);
    copy(from, to);
    at += to;
  }
  return at;
}

// The readers of one character return its size in bytes, or 0 if it is malformed.
ISOTOK_INLINE size_t read_escape(const u8* at, Char& c) {
  if (at[1] != 'u') return (c = kEscapes[at[1]]) ? 2 : 0;
  c = read_hex(at + 2);
  if (c - 0xD800 >= 0x400 || at[6] != '\\' || at[7] != 'u') return c < kNotHex ? 6 : 0;
  const Char low = read_hex(at + 8) - 0xDC00;
  if (low >= 0x400) return 6;
  c = kPlaneSize + ((c - 0xD800) << 10) + low;
  return 12;
}

ISOTOK_INLINE size_t read_multibyte(const u8* at, Char& c) {
  u32 word;
  std::memcpy(&word, at, 4);
  if ((word & 0xC0C0F0) == 0x8080E0) {
    c = (word & 0xF) << 12 | (word >> 2 & 0xFC0) | (word >> 16 & 0x3F);
    if (c >= 0x800 && !is_surrogate(c)) [[likely]]
      return 3;
  } else if ((word & 0xC0E0) == 0x80C0 && (word & 0x1E)) {
    c = (word & 0x1F) << 6 | (word >> 8 & 0x3F);
    return 2;
  }
  Char rare = 0;
  const size_t size = read_utf8({reinterpret_cast<const char*>(at), 4}, rare);
  c = rare;
  return size;
}

// Reads a string's characters, up to its quote, a fault, or a character too wide for `CodeUnit`.
// That one is not taken, but is in `bits`.
template <class CodeUnit>
const u8* read_chars(const u8* at, const u8* end, bool is_text, CodeUnit*& out_end, Char& all_bits,
                     const char*& fault) {
  // Locals, which a store of a byte cannot alias.
  CodeUnit* out = out_end;
  Char bits = all_bits;
  const char* found = nullptr;
  while (at < end && *at != '"') {
    Char c = *at;
    size_t size;
    if (c >= 0x80) {
      if (!(size = read_multibyte(at, c))) found = "it is not UTF-8";
    } else if (c == '\\') {
      if (!(size = read_escape(at, c)))
        found = "a backslash in a string starts no valid escape";
      else if (is_surrogate(c) && is_text)
        found = "its text has a lone surrogate, which is not a character";
    } else if (c < ' ') {
      found = c == '\n' || (c == '\r' && at[1] == '\n')
                  ? "the line ends inside a string"
                  : "a string holds a control character that is not escaped";
      break;
    } else if (at[1] >= 0x80 || at[2] >= 0x80 || end - at <= std::ptrdiff_t{2 * kStride}) {
      // Between two words of another script, a stride would not pay.
      size = 1;
    } else {
      at = read_ascii(at, end, out);
      continue;
    }
    if (found) break;
    bits |= c;
    if (c > std::numeric_limits<CodeUnit>::max()) break;
    at += size;
    *out++ = static_cast<CodeUnit>(c);
  }
  out_end = out, all_bits = bits, fault = found;
  return at;
}

bool is_space(u8 byte) { return byte == ' ' || byte == '\t' || byte == '\r'; }

bool is_scalar(std::string_view text) {
  // Python writes the last three, and they stand in fields that are not read.
  for (auto word : {"true", "false", "null", "NaN", "Infinity", "-Infinity"})
    if (text == word) return true;
  const auto take = [&](std::string_view set, size_t most = 1) {
    const size_t count = std::min({text.find_first_not_of(set), text.size(), most});
    text.remove_prefix(count);
    return count > 0;
  };
  const auto digits = [&] { return take("0123456789", text.size()); };
  take("-");
  if (!take("0") && !digits()) return false;
  if (take(".") && !digits()) return false;
  if (take("eE") && (take("+-"), !digits())) return false;
  return text.empty();
}

}  // namespace

const JsonlScanner::Found& JsonlScanner::feed(std::string_view block) {
  found_.texts.clear();
  found_.bad.clear();
  found_.drops_open = false;
  if (has_text_) start_text();
  // A block's last bytes wait for the next, so that no step meets half a character. They are read
  // with a copy of its first bytes, and the rest of it is read in place.
  const u8* const first = reinterpret_cast<const u8*>(block.data());
  const size_t waited = held_.size();
  const bool is_long = block.size() > 2 * kLookahead;
  held_.append(first, is_long ? kLookahead : block.size());
  if (block.empty()) {
    if (!held_.empty() && held_.back() != '\n') held_.push_back('\n');
    std::memset(held_.extend(kLookahead), '\n', kLookahead);
  }
  const u8* end = held_.end();
  const u8* at = scan(held_.data(), end - std::min(held_.size(), kLookahead));
  if (is_long) {
    end = first + block.size();
    at = scan(first + (static_cast<size_t>(at - held_.data()) - waited), end - kLookahead);
  }
  const size_t left = block.empty() ? 0 : static_cast<size_t>(end - at);
  std::memmove(held_.resize(left), at, left);
  found_.is_open = was_open_ = has_text_;
  return found_;
}

const u8* JsonlScanner::scan(const u8* at, const u8* end) {
  while (at < end) at = state_ == State::kString ? read_string(at, end) : step(at);
  return at;
}

const u8* JsonlScanner::step(const u8* at) {
  const u8 byte = *at;
  if (state_ == State::kScalar) return read_scalar(at);
  if (byte == '\n') end_line();
  if (byte == '\n' || is_space(byte) || state_ == State::kBadLine) return at + 1;
  if (state_ == State::kLineStart) return start_line(at);
  const bool may_close =
      state_ == State::kAfterValue || state_ == State::kFirstKey || state_ == State::kFirstValue;
  if (closers_.empty()) {
    fail("something follows the record on its line");
  } else if (may_close && byte == closers_.back()) {
    closers_.pop_back();
    state_ = State::kAfterValue;
  } else if (state_ == State::kValue || state_ == State::kFirstValue) {
    return start_value(at);
  } else if (byte == '"' && (state_ == State::kKey || state_ == State::kFirstKey)) {
    other_.clear();
    target_ = Target::kKey;
    state_ = State::kString;
  } else if (byte == ':' && state_ == State::kColon) {
    state_ = State::kValue;
  } else if (byte == ',' && state_ == State::kAfterValue) {
    state_ = closers_.back() == '}' ? State::kKey : State::kValue;
  } else {
    fail(kNotJson);
  }
  return at + 1;
}

const u8* JsonlScanner::start_line(const u8* at) {
  // Files that were joined end to end have byte order marks on later lines too.
  if (std::memcmp(at, "\xEF\xBB\xBF", 3) == 0) return at + 3;
  if (*at == '{') return start_value(at);
  fail(*at >= 0xFE ? "it is not UTF-8" : "it is not a JSON object; JSONL holds one on each line");
  return at + 1;
}

const u8* JsonlScanner::start_value(const u8* at) {
  const bool is_text = std::exchange(at_field_, false);
  if (is_text && (has_text_ || *at != '"')) {
    fail("its field " + quoted(field_) + (has_text_ ? " stands twice" : " is not a string"));
  } else if (*at == '"') {
    has_text_ |= is_text;
    if (is_text) start_text();
    target_ = is_text ? Target::kText : Target::kOther;
    state_ = State::kString;
  } else if (*at == '{' || *at == '[') {
    closers_ += *at == '{' ? '}' : ']';
    state_ = *at == '{' ? State::kFirstKey : State::kFirstValue;
    if (closers_.size() > kDeepest) fail("it is nested too deeply");
  } else {
    scalar_.clear();
    state_ = State::kScalar;
    return at;
  }
  return at + 1;
}

const u8* JsonlScanner::read_scalar(const u8* at) {
  if (*at > ' ' && *at != ',' && *at != '}' && *at != ']' && scalar_.size() < kLongestScalar) {
    scalar_ += static_cast<char>(*at);
    return at + 1;
  }
  state_ = State::kAfterValue;
  if (!is_scalar(scalar_)) fail(kNotJson);
  return at;
}

void JsonlScanner::start_text() {
  const size_t used = found_.texts.empty() ? 0 : found_.texts.back().end();
  found_.texts.push_back({.offset = (used + sizeof(Char) - 1) / sizeof(Char) * sizeof(Char)});
}

template <class CodeUnit>
const u8* JsonlScanner::read_text(const u8* at, const u8* end, const char*& fault) {
  Text& text = found_.texts.back();
  // With room to widen it.
  found_.storage.resize(text.end());
  found_.storage.room((text.size + static_cast<size_t>(end - at) + kLookahead) * sizeof(Char));
  u8* const stored = found_.storage.data() + text.offset;
  CodeUnit* const chars = reinterpret_cast<CodeUnit*>(stored);
  CodeUnit* out = chars + text.size;
  at = read_chars(at, end, true, out, text.bits, fault);
  text.size = static_cast<size_t>(out - chars);
  if (text.width() > sizeof(CodeUnit)) {
    unwidened_.clear();
    unwidened_.append(stored, text.size * sizeof(CodeUnit));
    const CodeUnit* const unwidened = reinterpret_cast<const CodeUnit*>(unwidened_.data());
    if (text.width() == 2)
      std::copy_n(unwidened, text.size, reinterpret_cast<u16*>(stored));
    else
      std::copy_n(unwidened, text.size, reinterpret_cast<Char*>(stored));
  }
  // Growing keeps only what is counted.
  found_.storage.resize(text.end());
  return at;
}

const u8* JsonlScanner::read_string(const u8* at, const u8* end) {
  const char* fault = nullptr;
  if (target_ == Target::kText) {
    const size_t width = found_.texts.back().width();
    at = width == 1   ? read_text<u8>(at, end, fault)
         : width == 2 ? read_text<u16>(at, end, fault)
                      : read_text<Char>(at, end, fault);
    if (found_.texts.back().width() > width) return at;
  } else {
    // This much of a key still tells that it is not the field.
    other_.resize(std::min(other_.size(), field_.size() + kKeysShown));
    Char* out = other_.room(static_cast<size_t>(end - at) + kLookahead);
    Char bits = 0;
    at = read_chars(at, end, false, out, bits, fault);
    other_.end_at(out);
  }
  if (fault) fail(fault);
  if (fault || at >= end) return at;
  state_ = target_ == Target::kKey ? State::kColon : State::kAfterValue;
  if (target_ == Target::kKey && closers_.size() == 1) end_key();
  return at + 1;
}

void JsonlScanner::end_key() {
  const Chars key(other_.data(), other_.size());
  at_field_ = key == field_;
  if (keys_.size() < kKeysShown)
    keys_.append(keys_.empty() ? U"" : U", ").append(key.substr(0, kKeysShown));
}

void JsonlScanner::end_line() {
  if (state_ != State::kLineStart && state_ != State::kBadLine) {
    if (!closers_.empty())
      fail("the line ends inside the record; JSONL holds one on each line");
    else if (!has_text_)
      fail("it has no field " + quoted(field_) + (keys_.empty() ? "" : ", only " + to_utf8(keys_)),
           true);
  }
  ++lines_;
  state_ = State::kLineStart;
  closers_.clear();
  keys_.clear();
  at_field_ = has_text_ = was_open_ = false;
}

void JsonlScanner::fail(const std::string& reason, bool lacks_field) {
  found_.bad.push_back({lines_, reason, lacks_field});
  if (has_text_) found_.texts.pop_back();
  found_.drops_open |= was_open_;
  has_text_ = was_open_ = false;
  state_ = State::kBadLine;
}

}  // namespace isotok
