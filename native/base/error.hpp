#pragma once

#include <stdexcept>
#include <string>

namespace isotok {

// Becomes the class of `isotok.errors` that `kind` names.
struct Error : std::runtime_error {
  Error(const char* kind, const std::string& message) : runtime_error(message), kind(kind) {}
  const char* kind;
};

inline Error format_error(const std::string& message) { return {"FormatError", message}; }
inline Error input_error(const std::string& message) { return {"InputError", message}; }
inline Error type_error(const std::string& message) { return {"InputTypeError", message}; }
inline Error unsupported(const std::string& message) { return {"UnsupportedError", message}; }

}  // namespace isotok
