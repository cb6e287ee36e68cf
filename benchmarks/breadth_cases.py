"""Every public call and command, as `breadth` runs it."""

import json
import pickle
import random
import tempfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import isotok
from benchmarks import inputs
from isotok import cost, formats, inspect, morphscore, pack, prune, sarf, train, verify
from isotok.compat import tiktoken, tokenizers
from isotok.corpus import Texts

VOCABULARY = "qwen3"
SHARDS = 128
MORPHEMES = sarf.make_map(["ing", "tion", "the", "का", "में", "中国", "我们"])


class Tools:
    """The tokenizer behind each interface, made when first asked for."""

    def __init__(self, scratch: Path) -> None:
        self.scratch, self.folder = scratch, inputs.vocabulary_folder(VOCABULARY)
        self.warmed_up: set[str] = set()

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @cached_property
    def tok(self) -> isotok.Tokenizer:
        return isotok.load(self.folder)

    @cached_property
    def with_long_token(self) -> isotok.Tokenizer:
        return self.tok.with_tokens(["a" * 8_000 + "b"])

    @cached_property
    def transformers(self) -> Any:
        from isotok.compat.transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(self.folder)

    @cached_property
    def tokenizers(self) -> Any:
        return tokenizers.Tokenizer.from_file(str(self.folder / "tokenizer.json"))

    @cached_property
    def tiktoken(self) -> Any:
        pattern, ranks, _ = pickle.loads(inputs.tiktoken_file(VOCABULARY).read_bytes())
        return tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})

    @cached_property
    def rewrite(self) -> Any:
        return sarf.rewriter(MORPHEMES)


def written(tools: Tools, name: str, text: str) -> Path:
    path = tools.new_folder() / name
    path.write_text(text, encoding="utf-8", newline="")
    return path


def lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def records(tools: Tools, text: str) -> Path:
    rows = (json.dumps({"text": line}, ensure_ascii=False) + "\n" for line in lines(text))
    return written(tools, "text.jsonl", "".join(rows))


def messages(text: str) -> list[dict[str, str]]:
    """An even number of turns, so that the last is the assistant's."""
    turns = 2 * max(len(text) // (2 * inputs.TURN_CHARACTERS), 1)
    size = -(-len(text) // turns)
    return inputs.conversation([text[i * size : (i + 1) * size] for i in range(turns)])


def packed(tools: Tools, text: str) -> Any:
    folder, shard_bytes = tools.new_folder(), max(len(text.encode()) // SHARDS, 1_000)
    pack.write(tools.tok, [records(tools, text)], folder, shard_bytes=shard_bytes)
    return pack.open(folder)


def corpus(text: str) -> Any:
    """`cost` wants two languages, line for line. Each gets half of the text."""
    sentences = lines(text[: len(text) // 2] + "\n" + text[len(text) // 2 :])
    # A few lines of the Chinese text have HTML escapes, for which `cost` refuses a corpus.
    sentences = [sentence for sentence in sentences if "&#" not in sentence]
    half = len(sentences) // 2
    return cost.Corpus("text", {"en": sentences[:half], "hi": sentences[half : 2 * half]})


def corpus_file(tools: Tools, text: str) -> Path:
    pairs = zip(*corpus(text).texts.values(), strict=True)
    rows = (json.dumps({"en": en, "hi": hi}, ensure_ascii=False) + "\n" for en, hi in pairs)
    return written(tools, "corpus.jsonl", "".join(rows))


def gold_file(tools: Tools, text: str) -> Path:
    """Every word is said to divide after its second character."""
    words = (word[:12] for word in text.split() if word.isalpha() and len(word) > 2)
    rows = (f"{word}\t{word[:2]} {word[2:]}\n" for word in ("walked", *words))
    return written(tools, "gold.tsv", "".join(rows))


FORMS: dict[str, Callable[[Tools, str], Any]] = {
    "nothing": lambda t, text: None,
    "text": lambda t, text: text,
    "a run": lambda t, text: "a" * len(text),
    "documents": lambda t, text: inputs.cut_into_documents(text),
    "words": lambda t, text: [part.split() for part in inputs.cut_into_documents(text)],
    "ids": lambda t, text: t.tok.encode(text),
    "tokens": lambda t, text: list(map(t.tok.id_to_token, t.tok.encode(text))),
    "batch": lambda t, text: t.tok.encode_batch(inputs.cut_into_documents(text)),
    "rows": lambda t, text: FORMS["batch"](t, text).tolist(),
    "messages": lambda t, text: messages(text),
    "chats": lambda t, text: list(map(messages, inputs.cut_into_documents(text))),
    "pack": packed,
    "corpus": lambda t, text: corpus(text),
    "report": lambda t, text: cost.measure([corpus(text)], [t.tok]),
    "inspection": lambda t, text: inspect.inspect(t.tok, Texts([text])),
    "file": lambda t, text: written(t, "text.txt", text),
    "ids_file": lambda t, text: written(t, "ids.txt", str(t.tok.encode(text))),
    "records": records,
    "corpus_file": corpus_file,
    "gold_file": gold_file,
}
"""What a case is given, made of the text before the clock starts."""


def each(call: Callable[[Any], Any], values: Any) -> list[Any]:
    return [call(value) for value in values]


def steps(tools: Tools, ids: list[int]) -> list[Any]:
    stream, tokenizer = tokenizers.DecodeStream(), tools.tokenizers
    return [stream.step(tokenizer, token) for token in ids]


def word_ids(tokenizer: Any, texts: list[str]) -> list[Any]:
    return each(tokenizer(texts).word_ids, range(len(texts)))


PADDED: dict[str, Any] = {"padding": True, "return_tensors": "np"}
WINDOWS: dict[str, Any] = {
    "truncation": True,
    "max_length": 384,
    "stride": 128,
    "return_overflowing_tokens": True,
}
BASELINE = "tok.encode_batch"
CASES: dict[str, dict[str, Callable[[Tools, Any], Any]]] = {
    "documents": {
        BASELINE: lambda t, x: t.tok.encode_batch(x),
        "tok.count_batch": lambda t, x: t.tok.count_batch(x),
        "tok.count_pieces": lambda t, x: t.tok.count_pieces(x),
        "tok.__call__": lambda t, x: t.tok(x),
        "tok.__call__, padded": lambda t, x: t.tok(x, **PADDED),
        "tok.__call__, pairs": lambda t, x: t.tok(x[::2], x[::-2], **PADDED),
        "tok.__call__, windows": lambda t, x: t.tok(x, **PADDED, **WINDOWS),
        "tok.__call__, offsets": lambda t, x: t.tok(x, return_offsets_mapping=True, **PADDED),
        "tok.__call__, word_ids": lambda t, x: word_ids(t.tok, x),
        "transformers: padded": lambda t, x: t.transformers(x, **PADDED),
        "transformers: windows": lambda t, x: t.transformers(x, **PADDED, **WINDOWS),
        "transformers: offsets": lambda t, x: t.transformers(x, return_offsets_mapping=True),
        "transformers: word_ids": lambda t, x: word_ids(t.transformers, x),
        "tokenizers: encode_batch": lambda t, x: [e.ids for e in t.tokenizers.encode_batch(x)],
        "tiktoken: encode_batch": lambda t, x: t.tiktoken.encode_batch(x),
        "pack.write, from Texts": lambda t, x: pack.write(t.tok, [Texts(x)], t.new_folder()),
    },
    "text": {
        "tok.encode": lambda t, x: t.tok.encode(x),
        "tok.count": lambda t, x: t.tok.count(x),
        "tok.encode_with_offsets": lambda t, x: t.tok.encode_with_offsets(x),
        "tok.encode_guarded": lambda t, x: t.tok.encode_guarded(x, [(0, len(x) // 2)]),
        "tok.normalize": lambda t, x: t.tok.normalize(x),
        "tok.split": lambda t, x: t.tok.split(x),
        "tok.safe_cut": lambda t, x: t.tok.safe_cut(x, len(x) // 2),
        "tok.truncate": lambda t, x: t.tok.truncate(x, len(x) // 8),
        "tok.chunks": lambda t, x: t.tok.chunks(x, 512, 64),
        "tok.chunk_spans": lambda t, x: t.tok.chunk_spans(x, 512, 64),
        "transformers: encode": lambda t, x: t.transformers.encode(x),
        "transformers: tokenize": lambda t, x: t.transformers.tokenize(x),
        "tokenizers: encode": lambda t, x: t.tokenizers.encode(x).ids,
        "tokenizers: offsets": lambda t, x: t.tokenizers.encode(x).offsets,
        "tiktoken: encode": lambda t, x: t.tiktoken.encode(x),
        "sarf.rewriter": lambda t, x: t.rewrite(x),
        "sarf.repair_spacing": lambda t, x: sarf.repair_spacing(x),
    },
    "a run": {"tok.encode, nearly a long added token": lambda t, x: t.with_long_token.encode(x)},
    "words": {"tok.__call__, split words": lambda t, x: t.tok(x, is_split_into_words=True)},
    "ids": {
        "tok.decode": lambda t, x: t.tok.decode(x),
        "tok.decode_bytes": lambda t, x: t.tok.decode_bytes(x),
        "tok.stream, each id": lambda t, x: each(t.tok.stream().push, x),
        "tok.token_bytes, each id": lambda t, x: each(t.tok.token_bytes, x),
        "tok.id_to_token, each id": lambda t, x: each(t.tok.id_to_token, x),
        "transformers: decode": lambda t, x: t.transformers.decode(x),
        "transformers: convert_ids_to_tokens": lambda t, x: t.transformers.convert_ids_to_tokens(x),
        "tokenizers: decode": lambda t, x: t.tokenizers.decode(x),
        "tokenizers: DecodeStream, each id": steps,
        "tiktoken: decode": lambda t, x: t.tiktoken.decode(x),
    },
    "tokens": {"tok.token_to_id, each token": lambda t, x: each(t.tok.token_to_id, x)},
    "batch": {"batch.tolist": lambda t, x: x.tolist(), "batch, iterated": lambda t, x: list(x)},
    "rows": {
        "tok.decode_batch": lambda t, x: t.tok.decode_batch(x),
        "tok.pad": lambda t, x: t.tok.pad(x, return_tensors="np"),
        "transformers: pad": lambda t, x: t.transformers.pad({"input_ids": x}, **PADDED),
        "transformers: batch_decode": lambda t, x: t.transformers.batch_decode(x),
    },
    "messages": {
        "tok.encode_chat": lambda t, x: t.tok.encode_chat(x),
        "tok.render_chat": lambda t, x: t.tok.render_chat(x),
        "transformers: apply_chat_template": lambda t, x: t.transformers.apply_chat_template(x),
    },
    "chats": {
        "tok.chat_inputs": lambda t, x: t.tok.chat_inputs(x, **PADDED),
        "tok.chat_inputs, labels": lambda t, x: t.tok.chat_inputs(x, labels=True, **PADDED),
    },
    "pack": {
        "pack, iterated": lambda t, x: list(x),
        "pack[i], shuffled": lambda t, x: each(x.__getitem__, random.sample(range(len(x)), len(x))),
        "pack.verify": lambda t, x: x.verify(),
    },
    "records": {
        "pack.write": lambda t, x: pack.write(t.tok, [x], t.new_folder()),
        "pack.count": lambda t, x: list(pack.count(t.tok, [x])),
    },
    "corpus": {"cost.measure": lambda t, x: cost.measure([x], [t.tok])},
    "report": {"cost.write_report": lambda t, x: cost.write_report(x, t.new_folder())},
    "inspection": {
        "inspect.write_inspection": lambda t, x: inspect.write_inspection(x, t.new_folder())
    },
    "corpus_file": {"cost.read_corpus": lambda t, x: cost.read_corpus(x)},
    "gold_file": {"morphscore.score": lambda t, x: morphscore.score(t.tok, x)},
    "file": {
        "train.train": lambda t, x: train.train([x], 256 + x.stat().st_size // 500 + 1),
        "train.extend": lambda t, x: train.extend(t.tok, [x], x.stat().st_size // 5_000 + 1),
        "inspect.inspect": lambda t, x: inspect.inspect(t.tok, [x]),
        "prune.prune": lambda t, x: prune.prune(t.tok, [x]),
    },
    "nothing": {
        "isotok.load": lambda t, _: isotok.load(t.folder),
        "isotok.Tokenizer": lambda t, _: isotok.Tokenizer(t.tok.spec),
        "pickle.dumps": lambda t, _: pickle.dumps(t.tok),
        "tok.get_vocab": lambda t, _: t.tok.get_vocab(),
        "tok.with_tokens": lambda t, _: t.tok.with_tokens(["<new>"]),
        "tok.with_config": lambda t, _: t.tok.with_config(padding_side="left"),
        "tok.save": lambda t, _: t.tok.save(t.new_folder()),
        "formats.convert": lambda t, _: formats.convert(t.tok.spec, "hf", t.new_folder() / "out"),
        "pack.tokenizer_hash": lambda t, _: pack.tokenizer_hash(t.tok.spec),
        "sarf.add_morphemes": lambda t, _: sarf.add_morphemes(t.tok.spec, MORPHEMES),
        "verify.Comparison, quick": lambda t, _: list(
            verify.Comparison(verify.its_reference(t.tok)).run(quick=True)
        ),
        "transformers: from_pretrained": lambda t, _: Tools(t.scratch).transformers,
        "tokenizers: from_file": lambda t, _: Tools(t.scratch).tokenizers,
        "tiktoken: Encoding": lambda t, _: Tools(t.scratch).tiktoken,
    },
}
"""By the form of their argument. `tok.NAME` at the start of a title names the method it times."""

COMMANDS = {
    "encode": ("file", "-t {tokenizer} --file {input}"),
    "decode": ("ids_file", "-t {tokenizer} --file {input}"),
    "count": ("file", "-t {tokenizer} --file {input}"),
    "show": ("file", "-t {tokenizer} --file {input}"),
    "show --ids": ("file", "-t {tokenizer} --file {input}"),
    "cost": ("corpus_file", "-t {tokenizer} {input} --out {out}"),
    "inspect": ("file", "-t {tokenizer} {input} --out {out}"),
    "morphscore": ("gold_file", "-t {tokenizer} {input}"),
    "pack": ("records", "-t {tokenizer} {input} --output {out}"),
    "train": ("file", "{input} --vocab-size 2000 --out {out}"),
    "extend": ("file", "-t {tokenizer} {input} --add 100 --out {out}"),
    "adapt": ("file", "distilbert/distilgpt2 {input} --add 100 --minutes 0 --out {out}"),
    "prune": ("file", "{tokenizer} {input} --out {out}"),
    "convert": ("nothing", "-t {tokenizer} --to hf --out {out}"),
    "verify --quick": ("nothing", "-t {tokenizer}"),
    "cache": ("nothing", ""),
}
"""The form of each one's input, and its arguments."""
