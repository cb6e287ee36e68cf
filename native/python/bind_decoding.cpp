#include <nanobind/stl/vector.h>

#include "build/token_table.hpp"
#include "decode/join.hpp"
#include "python/built.hpp"

namespace isotok {
namespace {

template <class T>
void read_array(const TokenTable& table, const Py_buffer& view, Buffer<Id>& ids) {
  const size_t size = static_cast<size_t>(view.shape[0]);
  Id* out = ids.resize(size);
  for (size_t i = 0; i < size; ++i) {
    T id;
    std::memcpy(&id, static_cast<const char*>(view.buf) + i * sizeof(T), sizeof(T));
    if (!std::in_range<Id>(id)) throw table.refusal(std::to_string(id));
    out[i] = static_cast<Id>(id);
  }
}

// False unless `object` is a flat array of native 32-bit or 64-bit integers.
bool read_buffer(const TokenTable& table, nb::handle object, Buffer<Id>& ids) {
  Py_buffer view;
  if (!PyObject_CheckBuffer(object.ptr())) return false;
  if (PyObject_GetBuffer(object.ptr(), &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return false;
  }
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, PyBuffer_Release);
  const std::string_view format = view.ndim == 1 ? view.format : "";
  if (format == "I")
    read_array<u32>(table, view, ids);
  else if (format == "i")
    read_array<std::int32_t>(table, view, ids);
  else if ((format == "l" || format == "q") && view.itemsize == 8)
    read_array<std::int64_t>(table, view, ids);
  else
    return false;
  return true;
}

Id read_any_id(const TokenTable& table, nb::handle item) {
  const nb::object number = nb::steal(PyNumber_Index(item.ptr()));
  if (!number.is_valid()) {
    PyErr_Clear();
    throw type_error("ids must be integers, not " + class_name(item));
  }
  Id id = 0;
  if (nb::try_cast(number, id)) return id;
  // Python refuses to print a very long number.
  std::int64_t shown = 0;
  throw table.refusal(nb::try_cast(number, shown) ? std::to_string(shown) : "of over 18 digits");
}

// The value of an int of one digit, read without a call; kNone for anything else.
ISOTOK_INLINE Id read_small_id(PyObject* item) {
  if (!PyLong_CheckExact(item)) return kNone;
  const auto* number = reinterpret_cast<PyLongObject*>(item);
#if PY_VERSION_HEX >= 0x030C0000
  const Py_ssize_t value =
      PyUnstable_Long_IsCompact(number) ? PyUnstable_Long_CompactValue(number) : -1;
  return value < 0 ? kNone : static_cast<Id>(value);
#else
  return Py_SIZE(item) == 1 ? number->ob_digit[0] : Py_SIZE(item) == 0 ? 0 : kNone;
#endif
}

Buffer<Id> read_ids(const TokenTable& table, nb::handle object) {
  Buffer<Id> ids;
  if (PyList_CheckExact(object.ptr())) {
    const size_t size = static_cast<size_t>(PyList_GET_SIZE(object.ptr()));
    PyObject** items = PySequence_Fast_ITEMS(object.ptr());
    std::transform(items, items + size, ids.resize(size), read_small_id);
    if (std::count(ids.begin(), ids.end(), kNone) == 0) return ids;
    ids.clear();
  }
  if (!read_buffer(table, object, ids))
    for (nb::handle item : iterator_of(object, "ids must be a list of integers"))
      ids.push_back(read_any_id(table, item));
  return ids;
}

nb::bytes joined_bytes(const TokenTable& table, nb::handle ids) {
  const Buffer<char> bytes = join(table, read_ids(table, ids));
  return nb::bytes(bytes.data(), bytes.size());
}

nb::object any_text(const TokenTable& table, nb::handle ids) {
  return checked(decode_utf8(join(table, read_ids(table, ids)), "replace"));
}

nb::object valid_text(const TokenTable& table, nb::handle object) {
  const Buffer<Id> ids = read_ids(table, object);
  PyObject* text = decode_utf8(join(table, ids), "strict");
  if (!text && PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) {
    PyErr_Clear();
    return nb::none();
  }
  const nb::object held = checked(text);
  return has_blank_inside_char(table, ids) ? nb::none() : held;
}

TokenTable read_table(Image& image, const nb::list& entries) {
  return build_token_table(image, entries.size(), [&](Id id) {
    const nb::handle entry = PyList_GET_ITEM(entries.ptr(), id);
    return entry.is_none() ? std::nullopt : std::optional(view_of(nb::cast<nb::bytes>(entry)));
  });
}

template <auto Build, class... Args>
nb::object new_table(const Args&... args) {
  Image image;
  const TokenTable tables = Build(image, args...);
  const nb::object table = nb::cast(tables);
  attach(std::move(image), tables, table);
  return table;
}

}  // namespace

void bind_decoding(nb::module_& module) {
  const auto ids = nb::arg("ids").none();
  bind_built<TokenTable>(module, "TokenTable", read_table)
      .def_static("byte_level", new_table<build_byte_level_table, Vocabulary>)
      .def("without", new_table<build_blanked_table, TokenTable, std::vector<Id>>)
      .def("join", joined_bytes, ids)
      .def("text", any_text, ids)
      .def("valid_text", valid_text, ids);
}

}  // namespace isotok
