"""What each name in `tokenizer.ggml.pre` stands for in llama.cpp b9222.

The patterns say what its splitters do, which is not always what the model's own pattern says. To
it, every letter outside ASCII is of both cases, and a range of characters holds no white space.
"""

from typing import NamedTuple

from isotok.spec.split_patterns import GPT2


class PreTokenizer(NamedTuple):
    # Each divides the pieces that the one before gave.
    patterns: tuple[str, ...]
    ignore_merges: bool = False
    # For a file that does not say.
    adds_bos: bool = False
    # Otherwise the tokens are plain text, with a metaspace for a space.
    byte_level: bool = True


_CONTRACTION = r"(?:'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD])"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SIGNS = r" ?[^\s\p{L}\p{N}]+"
_LINES = r"\s*[\r\n]+"
_SPACES = rf"{_LINES}|\s+(?!\S)|\s+"
_DIGIT, _DIGITS = r"\p{N}", r"\p{N}{1,3}"
# Digits in threes from the right. The text before a number goes with its first group.
_THOUSANDS = r"\P{N}*\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))"
_UPPER, _LOWER = r"[\p{L}&&[^a-z]]", r"[\p{L}&&[^A-Z]]"
_CASED_WORD = f"(?:{_UPPER}*{_LOWER}+|{_UPPER}+{_LOWER}*)"
_MARKED_WORD = r"[\p{L}\p{M}]+"
_KANA_AND_HAN = "[\u4e00-\u9fa5\u3040-\u30ff]+"
_NOT_LATIN = "[\u0800-\u9fa5\uac00-\ud7ff&&\\S]+"
_HAN = (
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\U00020000-\U0002a6df\U0002a700-\U0002ebef\U0002f800-\U0002fa1f"
)
_CASED_LETTERS = (
    "A-Za-z\xb5\xc0-\xd6\xd8-\xf6\xf8-\u01ba\u01bc-\u01bf\u01c4-\u0293\u0295-\u02af\u0370-\u0373"
    "\u0376\u0377\u037b-\u037d\u037f\u0386\u0388-\u038a\u038c\u038e-\u03a1\u03a3-\u03f5"
    "\u03f7-\u0481\u048a-\u052f\u0531-\u0556\u10a0-\u10c5\u13a0-\u13f5\u13f8-\u13fd\u1c90-\u1cba"
    "\u1cbd-\u1cbf\u1d00-\u1d2b\u1d6b-\u1d77\u1d79-\u1d9a\u1e00-\u1f15\u1f18-\u1f1d\u1f20-\u1f45"
    "\u1f48-\u1f4d\u1f50-\u1f57\u1f59\u1f5b\u1f5d\u1f5f-\u1f7d\u1f80-\u1fb4\u1fb6-\u1fbc\u1fbe"
    "\u1fc2-\u1fc4\u1fc6-\u1fcc\u1fd0-\u1fd3\u1fd6-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ff4\u1ff6-\u1ffc"
    "\u2102\u2107\u210a-\u2113\u2115\u2119-\u211d\u2124\u2126\u2128\u212a-\u212d\u212f-\u2134"
    "\u2139\u213c-\u213f\u2145-\u2149\u214e\u2183\u2184\u2c00-\u2c7b\u2c7e-\u2ce4\u2ceb-\u2cee"
    "\u2cf2\u2cf3\ua640-\ua66d\ua680-\ua69b\ua722-\ua76f\ua771-\ua787\ua78b-\ua78e\uab70-\uabbf"
    "\ufb00-\ufb06\ufb13-\ufb17\uff21-\uff3a\uff41-\uff5a\U00010400-\U0001044f"
    "\U000104b0-\U000104d3\U000104d8-\U000104fb\U00010c80-\U00010cb2\U00010cc0-\U00010cf2"
    "\U000118a0-\U000118df\U0001e900-\U0001e943"
)
_UNSPACED_SCRIPTS = (
    "[\u0e40-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u2f00-\u2fdf\u3040-\u30ff"
    "\u3400-\u4dbf\u4e00-\ufaff\uff65-\uff9f]+"
)
_HANGUL_AND_HAN = (
    "[\uac00-\ud7a3\u3131-\u318e]+|[\u3105-\u312f]+"
    "|[\u2014\u2018\u2019\u201c\u201d\u2026\u3001-\u303f\ufe30-\ufe4f\uff01\uff0c\uff1a\uff1b]+"
    f"|{_KANA_AND_HAN}"
)
_BLOOM = " ?[^()\\s|.,!?\u2026\u3002\uff0c\u3001\u0964\u06d4\u060c]+"
_DEEPSEEK_V3 = (
    r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|"
    + _SPACES
)
_HALVING_SPACES = "|".join(rf"\s{{{1 << n}}}(?!\S)" for n in range(9, 1, -1))


def _apart(
    number: str, word: str = r"\p{L}+", signs: str = _SIGNS + r"[\r\n]*", spaces: str = _SPACES
) -> str:
    """Llama 3's kind, in which a contraction is a piece."""
    return f"{_CONTRACTION}|{_LEAD}{word}|{number}|{signs}|{spaces}"


def _joined(number: str, word: str, tail: str = r"[\r\n/]*") -> str:
    """GPT-4o's kind, in which a contraction goes with its word."""
    return f"{_LEAD}{word}{_CONTRACTION}?|{number}|{_SIGNS}{tail}|{_SPACES}"


_NAMES = {
    "default": PreTokenizer((r"[\p{P}$+<=>^~|]+", GPT2, r"\p{N}+", "[0-9]{3}")),
    "falcon": PreTokenizer((r"[\p{P}$+<=>^~|`]+", GPT2, "[0-9]{3}")),
    "gpt-2 phi-2 jina-es jina-de gigachat jina-v2-es jina-v2-de a.x-4.0 mellum modern-bert "
    "jina-v1-en jina-v2-code roberta-bpe exaone4 mpt olmo jais trillion "
    "granite-docling": PreTokenizer((GPT2,)),
    "starcoder refact command-r smollm codeshell exaone minerva-7b": PreTokenizer((_DIGIT, GPT2)),
    "llama3 llama-v3 llama-bpe falcon3 falcon-h1 pixtral midm-2.0 lfm2 jina-v5-nano": PreTokenizer(
        (_apart(_DIGITS),), ignore_merges=True, adds_bos=True
    ),
    "dbrx smaug-bpe glm4 chatglm-bpe": PreTokenizer((_apart(_DIGITS),)),
    "qwen2 deepseek-r1-qwen kormo f2llmv2 megrez stablelm2 hunyuan solar-open grok-2 bailingmoe "
    "bailingmoe2 llada-moe": PreTokenizer((_apart(_DIGIT),)),
    "qwen35": PreTokenizer((_apart(_DIGIT, _MARKED_WORD, r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*"),)),
    "seed-coder": PreTokenizer((_apart(_DIGIT, signs=_SIGNS),)),
    "exaone-moe": PreTokenizer(
        (_apart(_DIGIT, r"\p{L}(?:[\p{L}\p{M}]| \p{L})*", _SIGNS + r"[\r\n/]?"),)
    ),
    "jais-2": PreTokenizer(
        (_apart(_DIGITS, spaces=rf"{_LINES}|{_HALVING_SPACES}|\s{{1,2}}(?!\S)|\s"),)
    ),
    "gpt-4o llama4 kanana2 minimax-m2": PreTokenizer((_joined(_DIGITS, _CASED_WORD),)),
    "tekken": PreTokenizer(
        (rf"{_LEAD}{_CASED_WORD}|{_DIGIT}|{_SIGNS}[\r\n/]*|{_SPACES}",),
        ignore_merges=True,
        adds_bos=True,
    ),
    "tiny_aya": PreTokenizer((_THOUSANDS, _joined(_DIGITS, _MARKED_WORD))),
    "youtu": PreTokenizer((_HANGUL_AND_HAN, _joined(_DIGIT, _MARKED_WORD)), ignore_merges=True),
    "kimi-k2": PreTokenizer(
        (f"[{_HAN}]+|" + _joined(_DIGITS, rf"[\p{{L}}&&[^{_HAN}]]+", r"[\r\n]*"),)
    ),
    "deepseek-llm": PreTokenizer(
        (
            r"[\r\n]",
            rf"\s?[{_CASED_LETTERS}]+",
            "\\s?[!-/:-~\uff01-\uff0f\uff1a-\uff5e\u2018-\u201f\u3001\u3002]+",
            r"\s+\z",
            _NOT_LATIN,
            r"\p{N}+",
        )
    ),
    "deepseek-coder": PreTokenizer((r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _NOT_LATIN, _DIGIT)),
    "deepseek-v3 hunyuan-dense joyai-llm": PreTokenizer((_DIGITS, _KANA_AND_HAN, _DEEPSEEK_V3)),
    "afmoe": PreTokenizer((_THOUSANDS, _UNSPACED_SCRIPTS, _DEEPSEEK_V3)),
    "bloom poro-chat gpt3-finnish": PreTokenizer((_BLOOM,)),
    "viking": PreTokenizer((_BLOOM, _DIGIT)),
    "superbpe": PreTokenizer((r"\p{N}+", "(?=(?:[0-9]{3})+(?![0-9]))")),
    "chameleon": PreTokenizer(
        (
            "<sentinel:[0-9]+>",
            "IMGIMG[A-I]{1,4}Z",
            r"[\t\n]| {4}| {2}",
            _DIGIT,
            r"[\p{P}!-/:-@\[-`{-~]",
            GPT2,
        ),
        adds_bos=True,
    ),
    "gemma4 sarvam-moe": PreTokenizer((r"[^\n]+|\n+",), byte_level=False),
}
PRE_TOKENIZERS = {name: meaning for names, meaning in _NAMES.items() for name in names.split()}
