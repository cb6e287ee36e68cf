"""An adapted model against its base on NTREX, with plain transformers and nothing of isotok.

    python -m benchmarks.adapt HuggingFaceTB/SmolLM2-135M-Instruct smol-hindi hin

The first sentences of the file are joined into passages, since a model gains much from what came
before. Each passage is read after the tokenizer's BOS (or else its EOS), and all of its tokens are
scored. Tokens are counted on the scored passages, and on all of the file's sentences.
"""

import argparse
import math

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.inputs import data_path

ENGLISH = "eng"


def sentences(language: str) -> list[str]:
    kind = "src" if language == ENGLISH else "ref"
    text = data_path(f"ntrex/newstest2019-{kind}.{language}.txt").read_text(encoding="utf-8-sig")
    return [line.strip() for line in text.splitlines() if line.strip()]


@torch.no_grad()
def bits_per_byte(model, tokenizer, texts: list[str]) -> float:
    first = tokenizer.convert_tokens_to_ids(tokenizer.bos_token or tokenizer.eos_token)
    nats = 0.0
    for row in tokenizer(texts, add_special_tokens=False).input_ids:
        ids = torch.tensor([first, *row])
        logits = model(ids[None, :-1], use_cache=False).logits[0]
        nats += float(torch.nn.functional.cross_entropy(logits, ids[1:], reduction="sum"))
    return nats / math.log(2) / sum(len(text.encode()) for text in texts)


def measure(source: str, languages: list[str], count: int, join: int) -> dict:
    """For each language, the tokens of the file and of the passages, and the bits per byte."""
    tokenizer = AutoTokenizer.from_pretrained(source)
    model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    found = {}
    for language in languages:
        texts = sentences(language)
        scored = [" ".join(texts[:count][n : n + join]) for n in range(0, count, join)]
        rows = (tokenizer(part, add_special_tokens=False).input_ids for part in (texts, scored))
        tokens = (sum(map(len, ids)) for ids in rows)
        found[language] = *tokens, bits_per_byte(model, tokenizer, list(filter(None, scored)))
    return found


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("base")
    parser.add_argument("adapted")
    parser.add_argument("languages", nargs="+", help="NTREX's codes, such as hin or arb")
    parser.add_argument("--sentences", type=int, default=160, help="how many to score")
    parser.add_argument("--join", type=int, default=8, help="the sentences of a passage")
    options = parser.parse_args(arguments)
    languages = list(dict.fromkeys([*options.languages, ENGLISH]))
    before, after = (
        measure(source, languages, options.sentences, options.join)
        for source in (options.base, options.adapted)
    )
    print("| Language | Fewer tokens: file | Passages | Bits per byte: before | After | Change |")
    print("|---|--:|--:|--:|--:|--:|")
    for language in languages:
        file, passages, bits = zip(before[language], after[language], strict=True)
        print(
            f"| {language} | {file[0] / file[1]:.2f}x | {passages[0] / passages[1]:.2f}x "
            f"| {bits[0]:.3f} | {bits[1]:.3f} | {bits[1] / bits[0] - 1:+.2%} |"
        )


if __name__ == "__main__":
    main()
