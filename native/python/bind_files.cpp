// What reading a tokenizer's files needs of C++.
#include "python/convert.hpp"

namespace isotok {
namespace {

void untrack_lists(PyObject* value, int depth) {
  const bool is_list = PyList_CheckExact(value);
  if (depth == 0 || !PyObject_IS_GC(value) || !PyObject_GC_IsTracked(value)) return;
  if (is_list) {
    for (PyObject* item : items_of(value)) untrack_lists(item, depth - 1);
    PyObject_GC_UnTrack(value);
  } else if (PyDict_CheckExact(value)) {
    for (auto [key, item] : nb::borrow<nb::dict>(value)) untrack_lists(item.ptr(), depth - 1);
  }
}

// A parser makes a list for each merge. None is in a cycle, yet the collector would run after every
// few hundred, and scan each three times as it ages. `parse` is compiled code that keeps the GIL,
// so no other code sees the pause.
nb::object parse_uncollected(const nb::callable& parse, nb::handle data) {
  const bool was_on = PyGC_Disable();
  PyObject* const parsed = PyObject_CallOneArg(parse.ptr(), data.ptr());
  if (parsed) untrack_lists(parsed, 4);
  if (was_on) PyGC_Enable();
  return checked(parsed);
}

// Walks over GGUF's strings, which each follow their size in eight little-endian bytes, until there
// have been `count` or the next is not whole. Returns where that one starts, and how many are left.
std::pair<size_t, size_t> walk_strings(std::string_view data, size_t at, size_t count, auto visit) {
  for (; count && at <= data.size() && data.size() - at >= 8; --count) {
    u64 size = 0;
    for (size_t i = 0; i < 8; ++i) size |= u64{static_cast<u8>(data[at + i])} << 8 * i;
    if (size > data.size() - at - 8) break;
    visit(data.substr(at + 8, size));
    at += 8 + size;
  }
  return {at, count};
}

nb::tuple skip_strings(const nb::bytearray& data, size_t at, size_t count) {
  const auto [end, left] = walk_strings({data.c_str(), data.size()}, at, count, [](auto) {});
  return nb::make_tuple(end, left);
}

// Each ends at its first NUL, as a string of C does.
nb::list read_strings(const nb::bytearray& data, size_t at, size_t count) {
  nb::list strings;
  walk_strings({data.c_str(), data.size()}, at, count, [&](std::string_view text) {
    strings.append(checked(decode_utf8(text.substr(0, text.find('\0')), nullptr)));
  });
  return strings;
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("parse_uncollected", parse_uncollected);
  module.def("skip_strings", skip_strings);
  module.def("read_strings", read_strings);
}

}  // namespace isotok
