"""Each target draws one case from `rng`, writes its files into `folder` and loads them."""

import base64
import json
import struct
from dataclasses import replace
from unittest import mock

import isotok
from isotok import formats, spec
from isotok.compile.pre_tokenizers import (
    compile_pre_tokenizers,
    model_spells_bytes,
    split_isolates_chinese,
)
from isotok.formats import own_json
from isotok.spec.byte_alphabet import ALPHABET
from tests.support import gguf_files, random_pipelines, tokenizer_files

from . import mutation, patterns, seeds
from .exercise import exercise, tolerant

_SPLIT_PATTERNS = [r"\S+|\s+", r"[\s\S]+", r" ?\p{L}+|\p{N}{1,3}|\s+(?!\S)|."]


def _write(rng, folder, sound, damaged):
    """Writes the `sound` JSON files, and damages either one of them or the main file."""
    victim = rng.choice([*sound]) if sound and rng.random() < 0.4 else None
    for name, value in sound.items():
        data = mutation.damaged_json(rng, value) if name == victim else json.dumps(value).encode()
        (folder / name).write_bytes(data)
    for name, (clean, broken) in damaged.items():
        (folder / name).write_bytes(clean if victim else broken)


def _json_versions(rng, value):
    return json.dumps(value).encode(), mutation.damaged_json(rng, value)


def _line_versions(rng, lines, new_line):
    clean = "\n".join(lines).encode()
    if rng.random() < 0.3:
        return clean, mutation.damaged_bytes(rng, clean)
    return clean, "\n".join(mutation.damaged_lines(rng, lines, new_line)).encode()


def _any_pipeline(rng, folder):
    return tokenizer_files.write_json(folder / "tokenizer.json", seeds.tokenizer_json(rng))


def _rank_lines(rng):
    return tokenizer_files.rank_lines(*seeds.byte_tokens(rng)).decode().splitlines()


def _with_pattern(rng, folder, dialect):
    pattern = spec.Pattern(patterns.pattern(rng), dialect)
    (folder / "pattern.txt").write_text(pattern.source, encoding="utf-8")
    split = spec.Split(pattern, rng.choice(spec.Behavior.__args__), rng.random() < 0.3)
    bare = spec.Spec(
        spec.Bpe(tokenizer_files.byte_vocab("ab", "ĠĠ")), pre_tokenizers=(spec.ByteLevel(),)
    )
    replacing = (spec.Replace(pattern, rng.choice(["", "b", " 中"])),)
    uses = [{"pre_tokenizers": (split, *bare.pre_tokenizers)}] * 3
    uses += [{"normalizers": replacing}, {"decoders": replacing}]
    return isotok.Tokenizer(replace(bare, **rng.choice(uses)))


def oniguruma_pattern(rng, folder):
    return _with_pattern(rng, folder, "oniguruma")


def tiktoken_pattern(rng, folder):
    return _with_pattern(rng, folder, "tiktoken")


def tokenizer_json(rng, folder):
    main = _json_versions(rng, seeds.tokenizer_json(rng))
    configs = seeds.config_files(rng, ["Llama"], 300) if rng.random() < 0.2 else {}
    _write(rng, folder, configs, {"tokenizer.json": main})
    return isotok.load(folder)


def vocab_merges(rng, folder):
    vocab, merges = seeds.vocab_and_merges(rng)
    configs = seeds.config_files(rng, ["GPT2", "Roberta", "Qwen2", "CLIP", "Whisper"], len(vocab))
    lines = _line_versions(rng, merges, lambda: " ".join(rng.choices([*vocab], k=2)))
    _write(rng, folder, {"vocab.json": vocab, **configs}, {"merges.txt": lines})
    return isotok.load(folder)


def vocab_txt(rng, folder):
    tokens = seeds.vocab_lines(rng)
    lines = _line_versions(rng, tokens, lambda: rng.choice(mutation.STRINGS))
    _write(rng, folder, seeds.config_files(rng, ["Bert"], len(tokens)), {"vocab.txt": lines})
    return isotok.load(folder)


def rank_file(rng, folder):
    def new_line():
        token = base64.b64encode(rng.randbytes(rng.choice([0, 1, 2, 3, 300]))).decode()
        return f"{token or '='} {rng.choice([*mutation.INTEGERS, 999_999_999])}"

    companion = {"pat_str": rng.choice(_SPLIT_PATTERNS), "special_tokens": {"<s>": 400, "1c": 402}}
    lines = _line_versions(rng, _rank_lines(rng), new_line)
    _write(rng, folder, {"ranks.tiktoken.json": companion}, {"ranks.tiktoken": lines})
    return isotok.load(folder / "ranks.tiktoken")


def _damage_pieces(rng, model):
    for _ in mutation.rounds(rng):
        piece = rng.choice([*model.pieces[:8], *model.pieces[-30:]])
        match rng.randrange(5):
            case 0:
                piece.piece = mutation.spliced(rng, piece.piece, mutation.STRINGS)
            case 1:
                piece.score = rng.choice([*mutation.FLOATS, float("nan")])
            case 2:
                piece.type = rng.randint(1, 6)
            case 3:
                model.pieces.add(piece=random_pipelines.text(rng, 3), type=rng.choice([1, 3, 4]))
            case 4:
                model.pieces.remove(piece)


def sentencepiece_model(rng, folder):
    model = seeds.sentencepiece_model(rng)
    clean = model.SerializeToString()
    _damage_pieces(rng, model)
    broken = mutation.damaged_bytes(rng, clean) if rng.random() < 0.4 else model.SerializeToString()
    configs = seeds.config_files(rng, ["Llama", "T5"], len(model.pieces))
    _write(rng, folder, configs, {"tokenizer.model": (clean, broken)})
    return isotok.load(folder)


def tekken(rng, folder):
    document = tokenizer_files.tekken_document(*seeds.byte_tokens(rng))
    document["config"]["pattern"] = rng.choice(_SPLIT_PATTERNS)
    if rng.random() < 0.5:
        names = enumerate(["<unk>", "<s>", "</s>"])
        document["special_tokens"] = [{"rank": n, "token_str": name} for n, name in names]
    configs = seeds.config_files(rng, ["Llama"], 1) if rng.random() < 0.2 else {}
    _write(rng, folder, configs, {"tekken.json": _json_versions(rng, document)})
    return isotok.load(folder)


def _sound_spec(rng, folder):
    """A tokenizer of any reference, with or without morphemes."""
    dice = rng.random()
    if dice < 0.2:
        path = folder / "tokenizer.model"
        path.write_bytes(seeds.sentencepiece_model(rng).SerializeToString())
        return formats.read(path)
    if dice < 0.35:
        path = folder / "ranks.tiktoken"
        path.write_text("\n".join(_rank_lines(rng)))
        return formats.read(path, pattern=rng.choice(_SPLIT_PATTERNS), special_tokens={"<s>": 400})
    if dice < 0.45:
        tokenizer_files.write_json(folder / "morf_map.json", seeds.morphemes(rng))
    return formats.read(_any_pipeline(rng, folder))


def isotok_json(rng, folder):
    (folder / "seed").mkdir()
    document = json.loads(own_json.dumps(_sound_spec(rng, folder / "seed")))
    (folder / own_json.NAME).write_bytes(mutation.damaged_json(rng, document))
    return isotok.load(folder / own_json.NAME)


def _damaged_charsmap(rng):
    """Most of a double array is unused, so the edits go to the units that keys reach."""
    blob = bytearray(seeds.charsmap())
    size = struct.unpack_from("<I", blob)[0]
    used = [at for at in range(4, size + 4, 4) if any(blob[at + 1 : at + 4])]
    for _ in mutation.rounds(rng):
        at, other = rng.choices(used, k=2)
        dice = rng.random()
        if dice < 0.5:
            blob[at : at + 4] = mutation.flipped(rng, bytes(blob[at : at + 4]))
        elif dice < 0.7:
            blob[at + 1 : at + 4] = blob[other + 1 : other + 4]
        else:
            # An edge to where another edge leads makes shared nodes and loops.
            unit, donor = (struct.unpack_from("<I", blob, place)[0] for place in (at, other))
            offset = (at // 4 - 1) ^ (other // 4 - 1) ^ donor >> 10
            struct.pack_into("<I", blob, at, offset << 10 | donor & 0x100 | unit & 0xFF)
    head, tail = bytes(blob[: size + 4]), bytes(blob[size + 4 :])
    tails = [tail, tail, mutation.damaged_bytes(rng, tail)]
    return rng.choice([*(head + tail for tail in tails), mutation.damaged_bytes(rng, head + tail)])


def precompiled_charsmap(rng, folder):
    stored = base64.b64encode(_damaged_charsmap(rng)).decode()
    step = {"type": "Precompiled", "precompiled_charsmap": stored}
    document = tokenizer_files.document(normalizer=step)
    return isotok.load(tokenizer_files.write_json(folder / "tokenizer.json", document))


def sentencepiece_charsmap(rng, folder):
    model = seeds.sentencepiece_model(rng)
    model.normalizer_spec.precompiled_charsmap = _damaged_charsmap(rng)
    (folder / "tokenizer.model").write_bytes(model.SerializeToString())
    return isotok.load(folder)


def morpheme_map(rng, folder):
    morphemes = seeds.morphemes(rng)
    document = seeds.tokenizer_json(rng) if rng.random() < 0.5 else tokenizer_files.document()
    words = [*morphemes, *morphemes.values(), "<s>"]
    contents = {"".join(rng.choices(words, k=2)): None for _ in range(rng.randint(0, 2))}
    document["added_tokens"] = [
        tokenizer_files.added(text, special=rng.random() < 0.5, normalized=rng.random() < 0.5)
        for text in contents
    ]
    tokenizer_files.write_json(folder / "tokenizer.json", document)
    (folder / "morf_map.json").write_bytes(rng.choice(_json_versions(rng, morphemes)))
    return isotok.load(folder)


def gguf(rng, folder):
    model = seeds.sentencepiece_model(rng)
    _damage_pieces(rng, model)
    if rng.random() < 0.5:
        fields = gguf_files.from_sentencepiece(model)
    else:
        typed = {piece.piece: piece.type for piece in model.pieces[-30:]}
        alphabet = rng.sample(ALPHABET, rng.choice([200, 256]))
        names = ["gpt-2", "llama-bpe", "falcon", "sarvam-moe"]
        fields = gguf_files.small_bpe(typed, alphabet=[*alphabet, *"abc"], pre=rng.choice(names))
    fields["model"] = rng.choice([fields["model"]] * 4 + ["bert", "t5", "llama"])
    name = {"general.name": rng.choice(["phi3", "modern-bert", "other"])}
    path = gguf_files.write_gguf(folder / "model.gguf", other=name, **fields)
    if rng.random() < 0.4:
        path.write_bytes(mutation.damaged_bytes(rng, path.read_bytes()))
    return isotok.load(path)


def encoder(rng, folder):
    return isotok.Tokenizer(_sound_spec(rng, folder))


TARGETS = {
    target.__name__: target
    for target in (
        *(oniguruma_pattern, tiktoken_pattern, tokenizer_json, vocab_merges, vocab_txt, rank_file),
        *(sentencepiece_model, tekken, isotok_json, precompiled_charsmap, sentencepiece_charsmap),
        *(morpheme_map, gguf, encoder),
    )
}


_compiled_splits = {}


def _remembered_splits(description):
    """Building automata would otherwise take most of the time, and build the same few."""
    key = (
        repr(description.normalizers[-1:]),
        description.pre_tokenizers,
        model_spells_bytes(description),
        split_isolates_chinese(description),
    )
    if key not in _compiled_splits:
        if len(_compiled_splits) > 500:
            _compiled_splits.clear()
        _compiled_splits[key] = compile_pre_tokenizers(description)
    return _compiled_splits[key]


@mock.patch("isotok.compile.engine.compile_pre_tokenizers", _remembered_splits)
def run_case(name, rng, folder):
    """Returns whether the case loaded. Raises, or ends the process, on a finding."""
    try:
        tok = TARGETS[name](rng, folder)
    except isotok.IsotokError:
        return False
    if name == "encoder":
        exercise(rng, tok, rounds=25, long=rng.random() < 0.3)
    else:
        exercise(rng, tok)
    if rng.random() < 0.1:
        with tolerant():
            tok.save(folder / "saved")
    return True
