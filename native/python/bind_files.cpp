// What reading and writing a tokenizer's files needs of C++.
#include <system_error>

#include "platform/mapping.hpp"
#include "platform/privacy.hpp"
#include "python/built.hpp"

namespace isotok {
namespace {

void untrack_lists(PyObject* value, int depth) {
  const bool is_list = PyList_CheckExact(value);
  if (depth == 0 || !PyObject_IS_GC(value) || !PyObject_GC_IsTracked(value)) return;
  if (is_list) {
    for (PyObject* item :
         std::span(PySequence_Fast_ITEMS(value), static_cast<size_t>(PyList_GET_SIZE(value))))
      untrack_lists(item, depth - 1);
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

// Valid while the layout lives.
nb::list parts_of(const FileLayout& layout) {
  nb::list parts;
  for (FileLayout::Bytes part : layout.parts())
    parts.append(checked(
        PyMemoryView_FromMemory(const_cast<char*>(reinterpret_cast<const char*>(part.data())),
                                std::ssize(part), PyBUF_READ)));
  return parts;
}

void map_file(Mapping* self, File file, bool all_needed) {
  try {
    new (self) Mapping(file, all_needed);
  } catch (const std::system_error& error) {
#ifdef _WIN32
    checked(PyErr_SetFromWindowsErr(error.code().value()));
#else
    errno = error.code().value();
    checked(PyErr_SetFromErrno(PyExc_OSError));
#endif
  }
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  const auto bytes = nb::inst_ptr<Mapping>(self)->bytes();
  return PyBuffer_FillInfo(view, self, const_cast<char*>(bytes.data()), std::ssize(bytes), 1,
                           flags);
}

PyType_Slot mapping_slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)}, {}};

}  // namespace

void bind_files(nb::module_& module) {
  module.def("parse_uncollected", parse_uncollected);
#ifdef _WIN32
  module.def("is_private", is_private);
#endif
  nb::class_<Mapping>(module, "Mapping", nb::type_slots(mapping_slots)).def("__init__", map_file);
  nb::class_<FileLayout>(module, "FileLayout").def(nb::init<>()).def("parts", parts_of);
}

}  // namespace isotok
