#include "python/convert.hpp"

namespace isotok {

void bind_files(nb::module_& module);
void bind_image(nb::module_& module);
void bind_steps(nb::module_& module);
void bind_models(nb::module_& module);
void bind_engine(nb::module_& module);
void bind_decoding(nb::module_& module);
void bind_losses(nb::module_& module);
void bind_train(nb::module_& module);
void bind_corpus(nb::module_& module);
void bind_chat(nb::module_& module);
void bind_messages(nb::module_& module);

namespace {

void translate(const std::exception_ptr& failure, void*) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    const nb::object kind = nb::module_::import_("isotok.errors").attr(error.kind);
    const std::string message = error.what() + std::string(".");
    PyErr_SetObject(kind.ptr(), checked(decode_utf8(message, "backslashreplace")).ptr());
  }
}

}  // namespace
}  // namespace isotok

NB_MODULE(_native, module) {
  // Tokenizers that live until the interpreter ends are not leaks.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(isotok::translate);
  isotok::bind_files(module);
  isotok::bind_image(module);
  isotok::bind_steps(module);
  isotok::bind_models(module);
  isotok::bind_engine(module);
  isotok::bind_decoding(module);
  isotok::bind_losses(module);
  isotok::bind_train(module);
  isotok::bind_corpus(module);
  isotok::bind_chat(module);
  isotok::bind_messages(module);
}
