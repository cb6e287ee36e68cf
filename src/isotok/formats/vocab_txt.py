"""BERT's vocab.txt: one token a line, with the options in the config."""

from pathlib import Path

from isotok import spec
from isotok.errors import FormatError, UnsupportedError
from isotok.formats.config import Config
from isotok.formats.files import brief, read_text
from isotok.formats.json_template import bert_template
from isotok.formats.roles import BERT_ROLES

# Unicode's White_Space, which the reference trims from each line. `str.rstrip()` takes more.
_WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_BERT_FAMILIES = (
    *("bert", "distilbert", "electra", "mobilebert", "squeezebert", "convbert", "layoutlm"),
    *("lxmert", "ernie", "megatronbert", "dpr", "dprcontextencoder", "dprquestionencoder"),
)


def read(path: Path, config: Config) -> spec.Spec:
    # Only LF ends a line: tokens may hold the other characters that `splitlines` cuts at.
    lines = read_text(path).rstrip("\r\n\t ").split("\n")
    vocab = {line.rstrip(_WHITE_SPACE): n for n, line in enumerate(lines)}
    roles = {key: token for key, token in BERT_ROLES.items() if token.content in vocab}
    values = config.with_roles(roles)
    _check_supported(path, config)
    unk_token = values.get("unk_token") or "[UNK]"
    if unk_token not in vocab:
        raise FormatError(
            f"{path} is not a tokenizer file that isotok knows: as a vocab.txt it would need the "
            f"line {brief(unk_token)}. Give a tokenizer.json, vocab.json, vocab.txt, rank file, "
            "SentencePiece model or tekken.json."
        )
    added = config.added_tokens(vocab, roles)
    template = spec.Template()
    if values.get("cls_token") and values.get("sep_token"):
        (cls,), (sep,) = (config.role_ids(key, roles, added) for key in ("cls_token", "sep_token"))
        template = bert_template(cls, sep)
    normalizer = spec.BertNormalizer(
        handle_chinese_chars=config.switch("tokenize_chinese_chars", True),
        strip_accents=config.option("strip_accents", bool),
        # Lower-cased text could never reach the capitals of a cased vocabulary.
        lowercase=config.switch("do_lower_case", "A" not in vocab),
    )
    return spec.Spec(
        spec.WordPiece(vocab, unk_token),
        added,
        (normalizer,),
        (spec.NamedSplit("BertPreTokenizer"),),
        template,
        (spec.WordPieceDecoder(),),
        config=values,
        origin=spec.Origin(format="vocab.txt", files=(str(path), *config.paths)),
    )


def _check_supported(path: Path, config: Config) -> None:
    family = config.family()
    if family is not None and family not in _BERT_FAMILIES:
        cause = (
            f"belongs to the class {brief(family)}, which isotok cannot tell splits as BERT does"
        )
    elif not config.switch("do_basic_tokenize", True) or config.values.get("never_split"):
        cause = "comes with do_basic_tokenize off or a never_split list, which tokenizers lacks"
    else:
        return
    raise UnsupportedError(f"{path} {cause}; load the model's tokenizer.json instead.")
