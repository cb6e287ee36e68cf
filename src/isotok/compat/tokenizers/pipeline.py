"""A tokenizer between two changes: its engine, and how tokenizers spells its tokens."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from isotok import loading, spec
from isotok.compat.tokenizers import document
from isotok.compat.tokenizers.inputs import id_list
from isotok.core import Core
from isotok.errors import InputError
from isotok.formats.tokenizer_json.reader import read_tokenizer_json
from isotok.spec.byte_alphabet import BYTE_TOKENS, byte_of
from isotok.tokenizer import with_core

_CONVENTIONS = replace(spec.TOKENIZERS, verbatim_added_tokens=True)


class Pipeline:
    def __init__(
        self,
        shell_json: str,
        model: spec.Model,
        added: Iterable[spec.AddedToken],
        source: str,
        kin: "Pipeline | None" = None,
    ) -> None:
        """`kin` differs only in its post-processor, so its tables are shared."""
        root = document.parse(shell_json)
        description = replace(
            read_tokenizer_json(root),
            model=model,
            added_tokens=tuple(added),
            conventions=_CONVENTIONS,
            config=spec.Config(),
            origin=spec.Origin(source, "tokenizer.json", (source,)),
        )
        self.core: Core = (
            loading.edited(kin.core, description) if kin else loading.from_spec(description)
        )
        self.tokenizer = with_core(self.core)
        self.has_post_processor = "post_processor" in root
        steps = document.processors(root.values["post_processor"])
        self.template_tokens = document.template_tokens(steps)
        self.post_processors = {step["type"] for step in steps}
        tokens = description.added_tokens
        self._normalized = {
            t.id: self.tokenizer.normalize(t.content) for t in tokens if t.normalized
        }
        self._unknown = model.unk_id if isinstance(model, spec.Unigram) else None
        # These are spelled as the text has them: "  <mask>", or the characters that Unigram lacks.
        self.spelled_by_text = {self._unknown}.union(
            t.id
            for t in tokens
            if t.lstrip or t.rstrip or self._normalized.get(t.id, t.content) != t.content
        )

    def resets_type_ids(self, add_special_tokens: bool) -> bool:
        """Any other post-processor gives its type ids only to a text's first window."""
        return add_special_tokens and "RobertaProcessing" in self.post_processors

    def decode(self, ids: Any, skip_special_tokens: bool) -> str:
        """An id that no token has is passed over, but a label such as -100 is an error."""
        decode = self.core.decoder.decode
        try:
            if type(ids) is list and type(text := decode(ids, skip_special_tokens)) is str:
                return text
        except InputError:
            pass
        return decode(id_list(ids), skip_special_tokens, True)

    def token(self, token_id: int) -> str | None:
        try:
            return self._normalized.get(token_id) or self.core.lookup.text_of(token_id)
        except InputError:
            return None

    def spell(self, piece: str, ids: Sequence[int]) -> list[str]:
        """The tokens of a piece. The ids of "a", <unk>, "b" and "a😀b" give "a", "😀", "b"."""
        if len(ids) == 1:
            return [piece]
        tokens = list(map(self.tokenizer.id_to_token, ids))
        model = self.tokenizer.spec.model
        has_bytes = isinstance(model, spec.Unigram) and model.byte_fallback
        known = [
            byte_of(token) if has_bytes and token in BYTE_TOKENS else token.encode()
            for token in tokens
        ]
        data, start = piece.encode(), 0
        for n, token_id in enumerate(ids):
            end = start + len(known[n])
            if token_id == self._unknown:
                # Neighbouring unknowns are fused, so the next token is a known one. The text may
                # spell <unk> itself, which is one step.
                end = start if n + 1 < len(ids) else len(data)
                while end < len(data) and (end == start or not data.startswith(known[n + 1], end)):
                    end += len(known[n]) if data.startswith(known[n], end) else 1
                tokens[n] = data[start:end].decode(errors="replace")
            start = end
        return tokens
