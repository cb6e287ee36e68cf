// Python objects to plain data and back. Only this folder sees Python.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <chrono>
#include <span>
#include <string>

#include "base/error.hpp"
#include "base/text.hpp"

namespace nb = nanobind;

namespace isotok {

inline std::string class_name(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

inline nb::object checked(PyObject* object) {
  if (!object) throw nb::python_error();
  return nb::steal(object);
}

using Items = std::span<PyObject* const>;

inline Items items_of(nb::handle sequence) {
  return {PySequence_Fast_ITEMS(sequence.ptr()),
          static_cast<size_t>(PySequence_Fast_GET_SIZE(sequence.ptr()))};
}

inline bool is_list_or_tuple(nb::handle value) {
  return PyList_CheckExact(value.ptr()) || PyTuple_CheckExact(value.ptr());
}

template <class T>
using Array = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> span_of(const Array<T>& array) {
  return {array.data(), array.size()};
}

// A str's own storage. Asking CPython for UTF-8 would leave a copy on every non-ASCII string.
inline Source source_of(nb::handle text) {
  if (!PyUnicode_Check(text.ptr())) throw type_error("text must be a str, not " + class_name(text));
#if PY_VERSION_HEX < 0x030C0000
  if (PyUnicode_READY(text.ptr()) != 0) throw nb::python_error();
#endif
  return {PyUnicode_DATA(text.ptr()), static_cast<size_t>(PyUnicode_GET_LENGTH(text.ptr())),
          static_cast<u32>(PyUnicode_KIND(text.ptr()))};
}

// False if `text` is not a str.
inline bool read_string(nb::handle text, String& out) {
  if (!PyUnicode_Check(text.ptr())) return false;
  const Source source = source_of(text);
  out.resize(source.size);
  if (source.width == 1) std::copy_n(static_cast<const u8*>(source.data), out.size(), out.data());
  if (source.width == 2) std::copy_n(static_cast<const u16*>(source.data), out.size(), out.data());
  if (source.width == 4) std::copy_n(static_cast<const u32*>(source.data), out.size(), out.data());
  return true;
}

inline nb::object to_str(Chars chars) {
  return checked(PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, chars.data(),
                                           static_cast<Py_ssize_t>(chars.size())));
}

// Null, with Python's error set, if that fails.
inline PyObject* decode_utf8(std::span<const char> bytes, const char* errors) {
  return PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), errors);
}

inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// A NumPy array that owns the buffer's memory.
template <class Shown, class T>
nb::object to_array(Buffer<T> buffer) {
  static_assert(sizeof(Shown) == sizeof(T));
  buffer.room(0);
  auto* held = new Buffer<T>(std::move(buffer));
  const nb::capsule owner(held, [](void* held) noexcept { delete static_cast<Buffer<T>*>(held); });
  return nb::cast(nb::ndarray<nb::numpy, Shown>(held->data(), {held->size()}, owner));
}

// Converts as nanobind does, but refuses with one of isotok's errors.
template <class T>
T argument(nb::handle object, const char* name) {
  try {
    return nb::cast<T>(object);
  } catch (const nb::cast_error&) {
    if (std::is_integral_v<T> && PyIndex_Check(object.ptr()))
      throw input_error(std::string(name) + " is negative or too large");
    throw type_error(std::string(name) + " cannot be this " + class_name(object) +
                     "; check its type and its items");
  }
}

// `wanted` begins the message for what is no collection: a str, bytes, or an array of no dimension.
inline nb::object iterator_of(nb::handle object, const char* wanted) {
  if (!PyUnicode_Check(object.ptr()) && !PyBytes_Check(object.ptr())) {
    if (PyObject* iterator = PyObject_GetIter(object.ptr())) return nb::steal(iterator);
    if (!PyErr_ExceptionMatches(PyExc_TypeError)) throw nb::python_error();
    PyErr_Clear();
  }
  throw type_error(std::string(wanted) + ", not " + class_name(object));
}

// An argument that counts by its truth, as it would in Python: 1, None and NumPy's bools too.
struct Switch {
  bool is_set;
  const char* refused_class;
  operator bool() const {
    if (refused_class)
      throw type_error(std::string("a switch must be True or False, not a ") + refused_class);
    return is_set;
  }
};

// Lets Ctrl-C end a long call. Call it often, without the GIL.
class SignalPoll {
 public:
  void operator()() {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_ < std::chrono::milliseconds(100)) return;
    last_ = now;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace isotok

template <>
struct nanobind::detail::type_caster<std::u32string> {
  NB_TYPE_CASTER(std::u32string, const_name("str"))

  bool from_python(handle source, uint8_t, cleanup_list*) noexcept {
    return isotok::read_string(source, value);
  }
  static handle from_cpp(const std::u32string& chars, rv_policy, cleanup_list*) noexcept {
    return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, chars.data(),
                                     static_cast<Py_ssize_t>(chars.size()));
  }
};

template <>
struct nanobind::detail::type_caster<isotok::Switch> {
  NB_TYPE_CASTER(isotok::Switch, const_name("bool"))

  bool from_python(handle source, uint8_t, cleanup_list*) noexcept {
    // "false" is true, and would let control tokens in. An array has no truth.
    const int truth = PyUnicode_Check(source.ptr()) ? -1 : PyObject_IsTrue(source.ptr());
    if (truth < 0) PyErr_Clear();
    value = {truth > 0, truth < 0 ? Py_TYPE(source.ptr())->tp_name : nullptr};
    return true;
  }
};
