"""What a tokenizer can be compared with: its reference, another loading, or transformers."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from isotok.arguments import check_type
from isotok.decoding.lexicon import misread_tokens
from isotok.errors import IsotokError
from isotok.formats.tokenizer_json.reader import read_tokenizer_json
from isotok.io.files import Fields
from isotok.spec import METASPACE, Spec, WordPiece, ids_by_token
from isotok.threads import OnFirstUse
from isotok.tokenizer import Tokenizer, load
from isotok.verify.facts import Fact, config_facts, stated_facts
from isotok.verify.references import Reference, open_auto_tokenizer, open_reference, release


@dataclass(frozen=True)
class Counterpart:
    ours: Tokenizer
    theirs: Reference
    # The counterpart as isotok loads it, which lets a difference be traced to a stage.
    twin: Tokenizer | None = None
    # What the comparison leaves out, as a sentence.
    caveat: str | None = None
    facts: Sequence[Fact] = ()

    @OnFirstUse
    def renumbered(self) -> Mapping[int, int]:
        """Our id to theirs, for each token that both have under different ids."""
        return {ours: theirs for ours, theirs in self._id_pairs.items() if ours != theirs}

    @OnFirstUse
    def shared_ids(self) -> Sequence[int]:
        """Our ids of the tokens that both can decode."""
        # Which of several texts with one id tiktoken decodes it to changes from run to run.
        uses = Counter(token.id for token in self.ours.spec.added_tokens)
        # tokenizers reads an added token such as "Köln" as bytes, and so garbles it.
        garbled = misread_tokens(self.ours.spec, ids_by_token(self.ours.spec.model).get)
        if self.ours.spec.conventions.added_tokens_decode_as_text and self.twin is None:
            garbled = {}
        return [n for n in self._id_pairs if uses[n] < 2 and n not in garbled]

    def their_ids(self, ids: list[int]) -> list[int]:
        """`ids` in their numbering, lest one shifted id hide every other difference."""
        return [self._id_pairs.get(n, -1) for n in ids] if self.renumbered else ids

    @OnFirstUse
    def _id_pairs(self) -> Mapping[int, int]:
        ours = dict(sorted(spellings(self.ours.spec).items()))
        if self.twin is None:
            return {token_id: token_id for token_id in ours}
        theirs = spellings(self.twin.spec)
        their_ids = {token: token_id for token_id, token in theirs.items()}
        return {
            token_id: token_id if theirs.get(token_id) == token else their_ids[token]
            for token_id, token in ours.items()
            if token in their_ids
        }


def spellings(spec: Spec) -> dict[int, str]:
    """The tokens by id. A WordPiece's "▁un" and "able" are spelled as BERT's "un" and "##able"."""
    tokens = spec.tokens_by_id()
    if not isinstance(spec.model, WordPiece) or spec.model.prefix:
        return tokens
    return {
        n: token[1:] if token.startswith(METASPACE) else f"##{token}" for n, token in tokens.items()
    } | {token.id: token.content for token in spec.added_tokens}


def as_reference(tokenizer: Tokenizer) -> Reference:
    return Reference(
        tokenizer.spec.origin.source or "isotok",
        lambda texts: tokenizer.encode_batch(texts, parse_special=True).tolist(),
        tokenizer.decode,
    )


def its_reference(tokenizer: Tokenizer) -> Counterpart:
    """The library that the tokenizer's format follows."""
    spec = _checked(tokenizer).spec
    reference = open_reference(spec)
    if reference.template is not None:
        return Counterpart(tokenizer, reference, facts=stated_facts(tokenizer, reference))
    facts, caveat = config_facts(tokenizer)
    if spec.origin.format == "sentencepiece" and len(spec.origin.files) > 1:
        # sentencepiece reads no config, so the facts alone cover what that adds.
        tokenizer = load(spec.origin.files[0])
    return Counterpart(tokenizer, reference, caveat=caveat, facts=facts)


def other_loading(tokenizer: Tokenizer, other: Tokenizer) -> Counterpart:
    return Counterpart(_checked(tokenizer), as_reference(_checked(other)), other)


def auto_tokenizer(tokenizer: Tokenizer) -> Counterpart:
    """What `transformers.AutoTokenizer` makes of the same repository or folder."""
    origin = _checked(tokenizer).spec.origin
    source = Path(origin.source).parent if Path(origin.source).is_file() else origin.source
    auto = open_auto_tokenizer(source, origin.revision)
    reference = Reference(
        f"AutoTokenizer of {release('transformers')}",
        lambda texts: auto(list(texts), add_special_tokens=False, verbose=False)["input_ids"],
        auto.decode,
    )
    backend = getattr(auto, "backend_tokenizer", None)
    return Counterpart(tokenizer, reference, backend and _load_json(backend.to_str()))


def _load_json(tokenizer_json: str) -> Tokenizer | None:
    try:
        return Tokenizer(read_tokenizer_json(Fields(json.loads(tokenizer_json), Path())))
    except IsotokError:
        # The ids can still be compared; only the explanations are lost.
        return None


def _checked(tokenizer: Tokenizer) -> Tokenizer:
    check_type("What is compared", tokenizer, Tokenizer, "a Tokenizer from isotok.load")
    return tokenizer
