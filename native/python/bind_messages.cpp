// Walks the messages that a caller gives to a chat template. isotok/chat/ has the rules.
#include "python/chat_data.hpp"

namespace isotok {
namespace {

using namespace nb::literals;

struct Copier {
  nb::handle simplify;
  Py_ssize_t size = 0;

  nb::object copy(nb::handle value) {
    size += kItemChars;
    if (PyUnicode_CheckExact(value.ptr())) size += length_of(value);
    if (PyUnicode_CheckExact(value.ptr()) || is_scalar(value)) return nb::borrow(value);
    const Descent descent;
    // `simplify` runs the caller's code, which may change a collection, so snapshots are walked.
    if (PyDict_CheckExact(value.ptr())) return copy_dict(checked(PyDict_Copy(value.ptr())));
    if (!is_list_or_tuple(value)) return copy(simplify(value));
    nb::list list = nb::borrow<nb::list>(checked(PySequence_List(value.ptr())));
    for (size_t i = 0; i < list.size(); ++i) list[i] = copy(list[i]);
    return PyList_CheckExact(value.ptr()) ? list : checked(PyList_AsTuple(list.ptr()));
  }

  // The snapshot is the copy, unless a key has to be replaced.
  nb::object copy_dict(nb::object dict) {
    PyObject *key, *value;
    bool has_plain_keys = true;
    for (Py_ssize_t at = 0; PyDict_Next(dict.ptr(), &at, &key, &value);)
      has_plain_keys &= PyUnicode_CheckExact(key);
    nb::object result = has_plain_keys ? dict : nb::dict();
    for (Py_ssize_t at = 0; PyDict_Next(dict.ptr(), &at, &key, &value);) {
      const nb::object own_key = copy(key), own_value = copy(value);
      if (!has_plain_keys || !own_value.is(value)) result[own_key] = own_value;
    }
    return result;
  }
};

// Most messages have a key of `roles` and a text, and only need that key's value as their role.
// Returns the indices of all others, and of each assistant's that has one of `tag_starts`.
nb::list settle_roles(nb::list messages, nb::dict roles, nb::str tag_starts) {
  static const nb::handle role_key = PyUnicode_InternFromString("role"),
                          content_key = PyUnicode_InternFromString("content");
  const Source starts = source_of(tag_starts);
  const auto settle = [&](PyObject* message) {
    if (!PyDict_CheckExact(message) || PyDict_GET_SIZE(message) != 2) return false;
    PyObject *role = PyDict_GetItem(message, role_key.ptr()),
             *content = PyDict_GetItem(message, content_key.ptr());
    if (!role || !content || !PyUnicode_Check(role) || !PyUnicode_Check(content)) return false;
    if (starts.size && PyUnicode_CompareWithASCIIString(role, "assistant") == 0)
      for (size_t i = 0; i < starts.size; ++i)
        if (PyUnicode_FindChar(content, starts[i], 0, length_of(content), 1) != -1) return false;
    PyObject* known = PyDict_GetItem(roles.ptr(), role);
    return known && PyDict_SetItem(message, role_key.ptr(), known) == 0;
  };
  nb::list others;
  for (size_t i = 0; i < messages.size(); ++i)
    if (!settle(messages[i].ptr())) others.append(i);
  return others;
}

struct Survey {
  Py_ssize_t limit, size = 0;
  bool has_subclass = false;

  // False if it meets anything but texts, scalars, lists, tuples and dicts, or passes the limit.
  bool add(nb::handle value) {
    if (PyUnicode_Check(value.ptr())) {
      has_subclass |= !PyUnicode_CheckExact(value.ptr());
      return (size += length_of(value)) <= limit;
    }
    if (is_scalar(value)) return true;
    const Descent descent;
    const auto add_item = [&](nb::handle item) {
      return (size += kItemChars) <= limit && add(item);
    };
    if (is_list_or_tuple(value)) return std::ranges::all_of(items_of(value), add_item);
    if (!PyDict_CheckExact(value.ptr())) return false;
    PyObject *key, *item;
    for (Py_ssize_t at = 0; PyDict_Next(value.ptr(), &at, &key, &item);)
      if (!add_item(key) || !add_item(item)) return false;
    return true;
  }
};

}  // namespace

void bind_messages(nb::module_& module) {
  module.attr("ITEM_CHARS") = kItemChars;
  module.def("settle_roles", settle_roles)
      .def("plain_copy",
           [](nb::handle value, nb::handle simplify) {
             Copier copier{simplify};
             const nb::object copy = copier.copy(value);
             return nb::make_tuple(copy, copier.size);
           })
      .def(
          "survey",
          [](nb::handle value, Py_ssize_t limit) -> nb::object {
            Survey survey{limit};
            if (!survey.add(value)) return nb::none();
            return nb::make_tuple(survey.size, survey.has_subclass);
          },
          "value"_a.none(), "limit"_a);
}

}  // namespace isotok
