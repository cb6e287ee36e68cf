#include "normalize/unicode_form.hpp"

namespace isotok {
namespace {

constexpr u8 kMayChange = 255;

constexpr Char kSyllables = 0xAC00, kLeads = 0x1100, kVowels = 0x1161, kTails = 0x11A7;
constexpr u32 kLeadCount = 19, kVowelCount = 21, kTailCount = 28;
constexpr u32 kSyllableCount = kLeadCount * kVowelCount * kTailCount;

CharRanges as_ranges(const std::map<u32, u32>& values) {
  CharRanges ranges;
  for (auto [c, value] : values) ranges.emplace_back(c, c + 1, value);
  return ranges;
}

CharRanges numbers_of(const std::map<u32, String>& values) {
  CharRanges ranges;
  for (const auto& entry : values)
    ranges.emplace_back(entry.first, entry.first + 1, ranges.size() + 1);
  return ranges;
}

std::unordered_map<u64, Char> by_pair(const std::map<String, u32>& compositions) {
  std::unordered_map<u64, Char> pairs;
  for (const auto& [parts, c] : compositions) pairs[u64{parts.at(0)} << 32 | parts.at(1)] = c;
  return pairs;
}

// Leaves a 1 wherever a character may change or stands out of order.
void find_trouble(const u8* __restrict checks, size_t size, u8* __restrict trouble) {
  trouble[0] = checks[0] == kMayChange;
  for (size_t i = 1; i < size; ++i)
    trouble[i] = (checks[i] == kMayChange) | ((checks[i] != 0) & (checks[i] < checks[i - 1]));
}

}  // namespace

UnicodeForm::UnicodeForm(const std::map<u32, u32>& combining_classes,
                         const std::map<u32, String>& decompositions,
                         const std::map<String, u32>& compositions)
    : classes_(as_ranges(combining_classes)),
      decompositions_(decompositions.begin(), decompositions.end()),
      decomposition_numbers_(numbers_of(decompositions)),
      compositions_(by_pair(compositions)),
      checks_(quick_checks(combining_classes)) {}

CharRanges UnicodeForm::quick_checks(const std::map<u32, u32>& combining_classes) const {
  std::map<u32, u32> checks = combining_classes;
  const auto flag = [&](Char first, u32 count) {
    for (u32 i = 0; i < count; ++i) checks[first + i] = kMayChange;
  };
  for (const auto& entry : compositions_) flag(static_cast<Char>(entry.first), 1);
  if (compositions_.empty()) {
    flag(kSyllables, kSyllableCount);
  } else {
    flag(kVowels, kVowelCount);
    flag(kTails + 1, kTailCount - 1);
  }
  Run run;
  for (const auto& [c, parts] : decompositions_) {
    normalize_run({&c, 1}, run);
    if (run.size() != 1 || run[0].c != c || checks.contains(parts.at(0))) flag(c, 1);
  }
  return as_ranges(checks);
}

void UnicodeForm::decompose(Char c, Run& run) const {
  if (const u32 index = c - kSyllables; index < kSyllableCount) {
    run.push_back({kLeads + index / (kVowelCount * kTailCount), 0});
    run.push_back({kVowels + index / kTailCount % kVowelCount, 1});
    if (index % kTailCount) run.push_back({kTails + index % kTailCount, 1});
  } else if (const u16 number = decomposition_numbers_[c]) {
    int growth = 0;
    for (Char part : decompositions_[number - 1].second)
      run.push_back({part, std::exchange(growth, 1)});
  } else {
    run.push_back({c, 0});
  }
}

Char UnicodeForm::composite(Char first, Char second) const {
  if (first - kLeads < kLeadCount && second - kVowels < kVowelCount)
    return kSyllables + ((first - kLeads) * kVowelCount + second - kVowels) * kTailCount;
  if (first - kSyllables < kSyllableCount && (first - kSyllables) % kTailCount == 0 &&
      second - kTails - 1 < kTailCount - 1)
    return first + second - kTails;
  const auto found = compositions_.find(u64{first} << 32 | second);
  return found == compositions_.end() ? 0 : found->second;
}

void UnicodeForm::compose(Run& run) const {
  size_t size = 0;
  Placed* starter = nullptr;
  for (const Placed placed : run) {
    const u8 combining = classes_[placed.c];
    if (starter && (starter == &run[size - 1] || classes_[run[size - 1].c] < combining)) {
      if (const Char c = composite(starter->c, placed.c)) {
        *starter = {c, starter->growth + placed.growth - 1};
        continue;
      }
    }
    if (combining == 0) starter = &run[size];
    run[size++] = placed;
  }
  run.resize(size);
}

void UnicodeForm::normalize_run(Chars chars, Run& run) const {
  run.clear();
  run.room(chars.size());
  for (Char c : chars) decompose(c, run);
  const auto is_starter = [&](Placed placed) { return classes_[placed.c] == 0; };
  const auto by_class = [&](Placed a, Placed b) { return classes_[a.c] < classes_[b.c]; };
  for (auto marks = run.begin(); marks != run.end();) {
    marks = std::find_if_not(marks, run.end(), is_starter);
    const auto end = std::find_if(marks, run.end(), is_starter);
    if (end - marks == 2 && by_class(marks[1], marks[0]))
      std::swap(marks[0], marks[1]);
    else if (!std::is_sorted(marks, end, by_class))
      std::stable_sort(marks, end, by_class);
    marks = end;
  }
  if (!compositions_.empty()) compose(run);
}

bool UnicodeForm::apply(const Text& text, TextBuffer& out, Scratch& scratch) const {
  if (!scratch.classify(checks_, text, scratch.classes)) return false;
  const u8* checks = scratch.classes.data();
  u8* trouble = scratch.symbols.resize(text.size);
  find_trouble(checks, text.size, trouble);
  Run run;
  size_t copied = 0;
  for (size_t end = 0; (end = next_nonzero(trouble, end, text.size)) < text.size;) {
    size_t start = end;
    while (start > 0 && checks[start] != 0) --start;
    while (end < text.size && checks[end] != 0) ++end;
    const Chars chars = text.view().substr(start, end - start);
    normalize_run(chars, run);
    if (!text.spans && std::ranges::equal(run, chars, {}, &Placed::c)) continue;
    out.copy(text, copied, start);
    size_t source = start;
    for (const auto [c, growth] : run) {
      out.push(c, text.span(std::min(growth > 0 && source > 0 ? source - 1 : source, end - 1)));
      if (growth <= 0) source += static_cast<size_t>(1 - growth);
    }
    copied = end;
  }
  if (copied) out.copy(text, copied, text.size);
  return copied != 0;
}

}  // namespace isotok
