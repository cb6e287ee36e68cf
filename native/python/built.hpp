// Python objects that hold views of an image: built from arguments, or mapped from a file.
#pragma once

#include "image/file_layout.hpp"
#include "python/convert.hpp"

namespace isotok {

// What an object keeps in its `_built`, so that the image lives as long as its views.
struct Built {
  Image image;
  std::string tables;  // The bytes of the views.
};

inline const Built* built_of(nb::handle object) {
  const nb::object held =
      nb::inst_check(object) ? nb::getattr(object, "_built", nb::none()) : nb::none();
  return nb::isinstance<nb::capsule>(held)
             ? static_cast<Built*>(nb::borrow<nb::capsule>(held).data())
             : nullptr;
}

template <class Tables>
void attach(Image image, const Tables& tables, nb::handle object) {
  static_assert(std::is_trivially_copyable_v<Tables>);
  auto* built =
      new Built{std::move(image), {reinterpret_cast<const char*>(&tables), sizeof tables}};
  object.attr("_built") =
      nb::capsule(built, [](void* held) noexcept { delete static_cast<Built*>(held); });
}

template <class Tables>
Tables tables_from(std::string_view bytes) {
  if (bytes.size() != sizeof(Tables)) throw format_error("an image is of another build");
  Tables tables;
  std::memcpy(static_cast<void*>(&tables), bytes.data(), sizeof tables);
  return tables;
}

// Binds a class whose constructor takes the arguments of `build` after the first. They come from a
// tokenizer's file, so one that does not fit is that file's fault.
template <class T, class... Base, class Tables, class... Args>
auto bind_built(nb::module_& module, const char* name, Tables (*build)(Image&, Args...),
                auto... annotations) {
  const auto construct = [=](nb::pointer_and_handle<T> self,
                             std::conditional_t<true, nb::handle, Args>... args) {
    Image image;
    // The new views may point into the tables of an argument, as a model's do into its vocabulary.
    for (nb::handle argument : {args...})
      if (const Built* built = built_of(argument)) {
        image.share(built->image);
      }
    try {
      const Tables tables = build(image, nb::cast<std::decay_t<Args>>(args)...);
      attach(std::move(image), tables, self.h);
      new (self.p) T{tables};
    } catch (const nb::cast_error&) {
      throw format_error(
          std::string(name) +
          " has a value of the wrong type, or a number that is negative or too large");
    }
  };
  const auto place = [](nb::pointer_and_handle<T> self, FileLayout& layout) {
    const Built* built = built_of(self.h);
    if (!built) throw input_error("a mapped object is in a file already");
    const Tables placed = layout.add(built->image, tables_from<Tables>(built->tables));
    return nb::bytes(&placed, sizeof placed);
  };
  const auto mapped = [](const nb::bytes& placed, nb::handle memory) {
    if (!PyMemoryView_Check(memory.ptr())) throw type_error("memory must be a memoryview");
    const auto* start = static_cast<const std::byte*>(PyMemoryView_GET_BUFFER(memory.ptr())->buf);
    const Tables tables = FileLayout::mapped(tables_from<Tables>(view_of(placed)), start);
    const nb::object self = nb::inst_alloc(nb::type<T>());
    new (nb::inst_ptr<T>(self)) T{tables};
    nb::inst_mark_ready(self);
    self.attr("_memory") = memory;
    return self;
  };
  return nb::class_<T, Base...>(module, name, nb::dynamic_attr())
      .def("__init__", construct, annotations...)
      .def("place", place)
      .def_static("mapped", mapped);
}

}  // namespace isotok
