#pragma once

#include <stdexcept>
#include <string>

namespace isotok {

// Becomes the class of `isotok.errors` that `kind` names.
struct Error : std::runtime_error {
  Error(const char* kind, const std::string& message) : runtime_error(message), kind(kind) {}
  const char* kind;
};

inline Error format_error(const std::string& message) {
  return {"FormatError", message + "; repair the tokenizer, or fetch its file again"};
}
inline Error input_error(const std::string& message) { return {"InputError", message}; }
inline Error type_error(const std::string& message) { return {"InputTypeError", message}; }
inline Error unsupported(const std::string& message) { return {"UnsupportedError", message}; }

inline void check_limit(const std::string& subject, size_t value, const char* unit, size_t limit,
                        const char* way_out = "use a tokenizer within it") {
  if (value > limit)
    throw unsupported(subject + " " + std::to_string(value) + unit + "; isotok's limit is " +
                      std::to_string(limit) + ", so " + way_out);
}

}  // namespace isotok
