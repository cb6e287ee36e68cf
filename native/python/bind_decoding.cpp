#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include "build/token_table.hpp"
#include "decode/stream.hpp"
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
  if (is_list_or_tuple(object)) {
    const Items items = items_of(object);
    std::ranges::transform(items, ids.resize(items.size()),
                           [](PyObject* item) { return read_small_id(item); });
    if (std::count(ids.begin(), ids.end(), kNone) == 0) return ids;
    ids.clear();
  }
  if (!read_buffer(table, object, ids))
    for (nb::handle item : iterator_of(object, "ids must be a list of integers"))
      ids.push_back(read_any_id(table, item));
  return ids;
}

// The bytes of a short list or tuple, joined without an allocation. Empty for anything else, and if
// an id is no token or a blank.
class FewIds {
 public:
  FewIds(const TokenTable& table, nb::handle ids) {
    if (!is_list_or_tuple(ids) || items_of(ids).size() > kMostIds) return;
    size_t size = 0;
    for (PyObject* item : items_of(ids)) {
      const Id id = read_small_id(item);
      const std::string_view token = has_token(table, id) ? bytes_of(table, id) : "";
      if (token.empty() || size + token.size() > kMostBytes) return;
      if (token.size() <= TokenTable::kInlineBytes)
        std::memcpy(bytes_ + size, &table.entries[id], sizeof(TokenTable::Entry));
      else
        token.copy(bytes_ + size, token.size());
      size += token.size();
    }
    size_ = size;
  }

  std::string_view bytes() const { return {bytes_, size_}; }

 private:
  static constexpr size_t kMostIds = 32, kMostBytes = 512;
  char bytes_[kMostBytes + sizeof(TokenTable::Entry)];
  size_t size_ = 0;
};

nb::bytes joined_bytes(const TokenTable& table, nb::handle ids) {
  if (const FewIds few(table, ids); !few.bytes().empty())
    return nb::bytes(few.bytes().data(), few.bytes().size());
  const Buffer<char> bytes = join(table, read_ids(table, ids));
  return nb::bytes(bytes.data(), bytes.size());
}

nb::object any_text(const TokenTable& table, nb::handle ids) {
  if (const FewIds few(table, ids); !few.bytes().empty())
    return checked(decode_utf8(few.bytes(), "replace"));
  return checked(decode_utf8(join(table, read_ids(table, ids)), "replace"));
}

nb::object text_or_none(std::span<const char> bytes) {
  PyObject* text = decode_utf8(bytes, "strict");
  if (text || !PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) return checked(text);
  PyErr_Clear();
  return nb::none();
}

nb::object valid_text(const TokenTable& table, nb::handle object) {
  if (const FewIds few(table, object); !few.bytes().empty()) return text_or_none(few.bytes());
  const Buffer<Id> ids = read_ids(table, object);
  const nb::object text = text_or_none(join(table, ids));
  return has_blank_inside_char(table, ids) ? nb::none() : text;
}

// The ids after the last anchor, or None if there is no anchor. Every id is checked.
nb::object after_anchor(const TokenTable& table, nb::handle object) {
  const Buffer<Id> ids = read_ids(table, object);
  for (Id id : ids) bytes_of(table, id);
  for (const Id* rest = ids.end(); rest != ids.begin(); --rest)
    if (is_anchor(table, rest[-1])) return nb::cast(std::vector(rest, ids.end()));
  return nb::none();
}

// Both give null, with Python's error set, if that fails.
ISOTOK_INLINE PyObject* new_str(std::string_view ascii) {
  if (ascii.size() == 1) return PyUnicode_FromOrdinal(ascii[0]);
  PyObject* text = PyUnicode_New(static_cast<Py_ssize_t>(ascii.size()), 0x7F);
  if (text) std::memcpy(PyUnicode_1BYTE_DATA(text), ascii.data(), ascii.size());
  return text;
}

ISOTOK_INLINE PyObject* new_str(const WholeChars& chars) {
  PyObject* text = PyUnicode_New(static_cast<Py_ssize_t>(chars.count), chars.highest);
  if (!text || !chars.count) return text;
  if (chars.highest < 0x100)
    chars.copy_to(PyUnicode_1BYTE_DATA(text));
  else if (chars.highest < kPlaneSize)
    chars.copy_to(PyUnicode_2BYTE_DATA(text));
  else
    chars.copy_to(PyUnicode_4BYTE_DATA(text));
  return text;
}

// The text of a few ids; "" if it ends amid a character. None if `FewIds` does not take them, or
// if the bytes are invalid or spell U+FFFD.
nb::object step_text(const TokenTable& table, nb::handle ids) {
  const FewIds few(table, ids);
  const WholeChars chars(few.bytes());
  if (few.bytes().empty() || !chars.is_valid_so_far() ||
      (chars.highest >= 0xFFFD && chars.bytes.find("\xEF\xBF\xBD") != Chars::npos))
    return nb::none();
  return checked(new_str(chars.rest.empty() ? chars : WholeChars({})));
}

struct BoundStream : TableStream {
  nb::object owner;  // Of the table.
};

// A plain CPython method, since nanobind's dispatch would cost as much as the work.
PyObject* push(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* names) {
  if (count == 1 && !names && nb::inst_ready(self)) {
    TableStream& stream = *nb::inst_ptr<BoundStream>(self);
    const Id id = read_small_id(args[0]);
    if (const std::string_view ascii = stream.ascii(id); !ascii.empty()) return new_str(ascii);
    try {
      if (const auto chars = stream.push(id)) return new_str(*chars);
    } catch (const std::exception&) {
      return PyErr_NoMemory();
    }
  }
  static PyObject* const name = PyUnicode_InternFromString("_push");
  const nb::object other = nb::steal(PyObject_GetAttr(self, name));
  return other.is_valid()
             ? PyObject_Vectorcall(other.ptr(), args, static_cast<size_t>(count), names)
             : nullptr;
}

PyMethodDef stream_methods[] = {
    {"push", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(push)),
     METH_FASTCALL | METH_KEYWORDS,
     "push($self, token_id)\n--\n\n"
     "The text that is certain after one id or several; empty amid a character."},
    {}};
PyType_Slot stream_slots[] = {{Py_tp_methods, stream_methods}, {}};

void follow(BoundStream& stream, nb::pointer_and_handle<TokenTable> table) {
  stream.table = *table.p;
  stream.owner = nb::borrow(table.h);
}

nb::bytes leave(BoundStream& stream) {
  stream.table = {};
  const std::string held = std::exchange(stream.held, {});
  return nb::bytes(held.data(), held.size());
}

TokenTable read_table(Image& image, const Vocabulary& vocabulary,
                      const std::vector<std::pair<Id, String>>& respelled, bool adds_spaces,
                      const std::optional<String>& continuing_prefix,
                      const std::vector<std::pair<String, String>>& replacements,
                      const std::vector<std::pair<String, nb::bytes>>& fixed,
                      bool fixed_are_fallback_bytes, bool is_byte_level, u32 space) {
  Spelling spelling{adds_spaces, continuing_prefix,        replacements,
                    {},          fixed_are_fallback_bytes, is_byte_level,
                    space};
  for (const auto& [old, with] : replacements)
    if (old.empty()) throw input_error("a replacement needs something to look for");
  for (const auto& [token, bytes] : fixed) spelling.fixed.emplace_back(token, view_of(bytes));
  return build_token_table(image, vocabulary, respelled, spelling);
}

nb::object without(const TokenTable& table, const std::vector<Id>& blanks) {
  Image image;
  const TokenTable tables = build_blanked_table(image, table, blanks);
  const nb::object blanked = nb::cast(tables);
  attach(std::move(image), tables, blanked);
  return blanked;
}

}  // namespace

void bind_decoding(nb::module_& module) {
  using namespace nb::literals;
  const auto ids = "ids"_a.none();
  bind_built<TokenTable>(module, "TokenTable", read_table, "vocabulary"_a, "respelled"_a,
                         "adds_spaces"_a, "continuing_prefix"_a.none(), "replacements"_a, "fixed"_a,
                         "fixed_are_fallback_bytes"_a, "is_byte_level"_a, "space"_a)
      .def("without", without)
      .def("join", joined_bytes, ids)
      .def("text", any_text, ids)
      .def("valid_text", valid_text, ids)
      .def("after_anchor", after_anchor, ids)
      .def("step_text", step_text);
  nb::class_<BoundStream>(module, "TableStream", nb::type_slots(stream_slots))
      .def(nb::init<>())
      .def("_follow", follow)
      .def("_leave", leave);
  module.def("ids_spelled_as", ids_spelled_as);
}

}  // namespace isotok
