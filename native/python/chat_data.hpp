// The plain data that a chat template works on.
#pragma once

#include "python/convert.hpp"

namespace isotok {

// A value in a list or dict counts as this many characters, beside its own.
constexpr Py_ssize_t kItemChars = 16;

inline bool is_scalar(nb::handle value) {
  PyObject* object = value.ptr();
  return value.is_none() || PyBool_Check(object) || PyLong_CheckExact(object) ||
         PyFloat_CheckExact(object);
}

inline Py_ssize_t length_of(nb::handle text) {
  return static_cast<Py_ssize_t>(source_of(text).size);
}

// Data that holds itself gets Python's RecursionError.
struct Descent {
  Descent() {
    if (Py_EnterRecursiveCall("")) throw nb::python_error();
  }
  ~Descent() { Py_LeaveRecursiveCall(); }
};

}  // namespace isotok
