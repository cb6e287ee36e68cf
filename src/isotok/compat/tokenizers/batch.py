"""The rows of one call, and what an Encoding has beyond its row."""

import os
from bisect import bisect_left
from itertools import groupby, zip_longest
from operator import itemgetter
from typing import Any

from isotok.arguments import has_surrogate
from isotok.compat.tokenizers.encoding import Encoding, view
from isotok.compat.tokenizers.inputs import SurrogateError, Text
from isotok.compat.tokenizers.layout import Settings, plan_for
from isotok.compat.tokenizers.pipeline import Pipeline
from isotok.errors import InputError

# What `encode_batch_fast` gives for each token of a text.
_UNTRACKED = {"word_ids": None, "offset_mapping": (0, 0)}


class Batch:
    def __init__(
        self,
        pipeline: Pipeline,
        firsts: list[Text],
        seconds: list[Text | None] | None,
        settings: Settings,
        tracks_offsets: bool = True,
    ) -> None:
        self._pipeline, self._firsts, self._seconds = pipeline, firsts, seconds
        self._settings, self._tracks_offsets = settings, tracks_offsets
        threads = None if len(firsts) > 1 and _may_use_threads() else 1
        plan = plan_for(settings, not pipeline.resets_type_ids(settings.add_special_tokens))
        try:
            self.rows = pipeline.core.engine.lay_out(firsts, seconds, plan, threads, False)
        except InputError as error:
            if any(isinstance(part, str) and has_surrogate(part) for part in self._parts()):
                raise SurrogateError(*error.args) from None
            raise
        self._samples: list[int] | None = None
        self._spelled: dict[int, str] = {}

    def encodings(self) -> list[Encoding]:
        """One for each row."""
        return [view(self, row) for row in range(len(self.rows))]

    def field(self, name: str, row: int) -> Any:
        if name == "tokens":
            return self._tokens(row)
        if name == "ranges":
            return self._ranges(row)
        if name == "overflowing":
            return self._overflowing(row)
        if not self._tracks_offsets and name in _UNTRACKED:
            return [_UNTRACKED[name]] * len(self.rows.row("input_ids", row))
        return self.rows.row(name, row)

    def _sample(self, row: int) -> int:
        if not self._settings.overflows:
            return row
        self._samples = self._samples or list(self.rows.samples())
        return self._samples[row]

    def _texts(self, row: int) -> list[Text]:
        sample = self._sample(row)
        second = self._seconds[sample] if self._seconds else None
        return [self._firsts[sample]] if second is None else [self._firsts[sample], second]

    def _ranges(self, row: int) -> dict[int, range]:
        texts = range(len(self._texts(row)))
        sequences = self.rows.row("sequence_ids", row)
        starts = [sequences.index(n) if n in sequences else 0 for n in texts]
        ranges = {n: range(starts[n], starts[n] + sequences.count(n)) for n in texts}
        if self._pipeline.has_post_processor:
            return ranges
        if len(texts) == 1:
            return {}
        # Without a post-processor, only the first window of each text of a pair has a range.
        first = bisect_left(range(row), self._sample(row), key=self._sample)
        return {n: ranges[n] for n in texts if self._indices(row, n) == self._indices(first, n)}

    def _indices(self, row: int, sequence: int) -> list[int]:
        columns = (self.rows.row(name, row) for name in ("token_indices", "sequence_ids"))
        return [index for index, own in zip(*columns, strict=True) if own == sequence]

    def _overflowing(self, row: int) -> list[Encoding]:
        """Few callers ask for the windows, so a text is laid out again for those who do."""
        settings = self._settings
        if not settings.truncation or (row and self._sample(row) == self._sample(row - 1)):
            return []
        if settings.padding and settings.padding.length is None:
            longest = len(self.rows.row("input_ids", row))
            settings = settings._replace(padding=settings.padding._replace(length=longest))
        first, *second = self._texts(row)
        settings = settings._replace(overflows=True)
        windows = Batch(self._pipeline, [first], [*second] or None, settings, self._tracks_offsets)
        return windows.encodings()[1:]

    def _tokens(self, row: int) -> list[str]:
        pipeline, padding = self._pipeline, self._settings.padding
        fields = "input_ids", "token_indices", "attention_mask"
        columns = (self.rows.row(name, row) for name in fields)
        tokens = []
        for token_id, index, is_attended in zip(*columns, strict=True):
            if padding and not is_attended:
                tokens.append(padding.pad_token)
            elif index is None:
                tokens.append(pipeline.template_tokens[token_id])
            elif not self._tracks_offsets:
                tokens.append("")
            elif token_id in pipeline.spelled_by_text:
                self._spelled = self._spelled or self._spell()
                tokens.append(self._spelled[index])
            else:
                tokens.append(pipeline.tokenizer.id_to_token(token_id))
        return tokens

    def _parts(self) -> list[Any]:
        """Each text, or each of its words, in the order of the rows."""
        pairs = zip_longest(self._firsts, self._seconds or ())
        texts = [text for pair in pairs for text in pair if text is not None]
        return [
            part for text in texts for part in (text if isinstance(text, list | tuple) else [text])
        ]

    def _spell(self) -> dict[int, str]:
        """The tokens that the text spells, by their index among those of all the whole texts."""
        pipeline, parses = self._pipeline, self._settings.parse_special
        parts = self._parts()
        plan = plan_for(Settings(parse_special=parses))
        rows = pipeline.core.engine.lay_out(parts, None, plan, 1, False)
        spelled: dict[int, str] = {}
        for n, part in enumerate(parts):
            columns = [rows.row(name, n) for name in ("word_ids", "input_ids", "token_indices")]
            if pipeline.spelled_by_text.isdisjoint(columns[1]):
                continue
            pieces = pipeline.tokenizer.split(part, parse_special=parses)
            for piece, entries in groupby(zip(*columns, strict=True), itemgetter(0)):
                _, ids, indices = zip(*entries, strict=True)
                if not pipeline.spelled_by_text.isdisjoint(ids):
                    spelled.update(zip(indices, pipeline.spell(pieces[piece], ids), strict=True))
        return spelled


def _may_use_threads() -> bool:
    setting = os.environ.get("TOKENIZERS_PARALLELISM", "true").lower()
    return setting not in ("", "off", "false", "f", "no", "n", "0")
