// What of a text survives decoding, for `cost`.
#include <nanobind/stl/map.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include "decode/loss.hpp"
#include "python/convert.hpp"

namespace isotok {
namespace {

// The views last as long as the tuple.
std::vector<std::string_view> views_of(const nb::tuple& texts) {
  std::vector<std::string_view> views;
  views.reserve(texts.size());
  for (nb::handle text : texts) views.push_back(view_of(nb::cast<nb::bytes>(text)));
  return views;
}

// How many of the UTF-8 `originals` came back changed, and how often each character is missing.
nb::object losses(const nb::tuple& originals, const nb::tuple& returned, const String& spaces,
                  const Normalizers& compose) {
  const auto ours = views_of(originals), theirs = views_of(returned);
  if (ours.size() != theirs.size()) throw input_error("each text needs one result");
  LossTally tally(spaces, compose);
  for (size_t row = 0; row < ours.size(); ++row)
    if (!tally.add(ours[row], theirs[row])) throw input_error("a text is not UTF-8");
  return nb::make_tuple(tally.changed, tally.missing);
}

// `losses` for rows of ids as the table joins them; then the number of fragments, and the ids
// that open each row, up to the first that has bytes. None if a row's bytes are no text.
nb::object round_trip(const TokenTable& table, const nb::tuple& originals, Array<Id> ids,
                      Array<std::int64_t> starts, const String& spaces,
                      const Normalizers& compose) {
  const auto texts = views_of(originals);
  const auto bounds = span_of(starts);
  if (bounds.size() != texts.size() + 1 || bounds[0] < 0 || !std::ranges::is_sorted(bounds) ||
      std::cmp_greater(bounds.back(), ids.size()))
    throw input_error("each text needs one row of the ids");
  LossTally tally(spaces, compose);
  size_t fragments = 0;
  Buffer<Id> openers;
  const bool is_text = [&] {
    const nb::gil_scoped_release released;
    for (size_t i = 0; i < texts.size(); ++i) {
      const std::span<const Id> row(ids.data() + bounds[i], ids.data() + bounds[i + 1]);
      const Buffer<char> bytes = join(table, row);
      const auto count = count_fragments(table, row);
      if (!count || !tally.add(texts[i], {bytes.data(), bytes.size()})) return false;
      fragments += *count;
      for (Id id : row) {
        openers.push_back(id);
        if (!bytes_of(table, id).empty()) break;
      }
    }
    return true;
  }();
  if (!is_text) return nb::none();
  return nb::make_tuple(tally.changed, tally.missing, fragments, to_array<u32>(std::move(openers)));
}

}  // namespace

void bind_losses(nb::module_& module) {
  module.def("losses", losses).def("round_trip", round_trip);
}

}  // namespace isotok
