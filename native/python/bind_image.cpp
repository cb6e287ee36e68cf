// An image as a file: laid out to be written, and mapped to be read.
#include <system_error>

#include "platform/mapping.hpp"
#include "platform/privacy.hpp"
#include "python/built.hpp"

namespace isotok {
namespace {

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

void bind_image(nb::module_& module) {
#ifdef _WIN32
  module.def("is_private", is_private);
#endif
  nb::class_<Mapping>(module, "Mapping", nb::type_slots(mapping_slots)).def("__init__", map_file);
  nb::class_<FileLayout>(module, "FileLayout").def(nb::init<>()).def("parts", parts_of);
}

}  // namespace isotok
