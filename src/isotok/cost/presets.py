"""The choices of tokenizers and languages that have a name."""

from typing import NamedTuple


class Preset(NamedTuple):
    tokenizers: tuple[str, ...]
    langs: tuple[str, ...]
    nfc: bool = False


# None of these is gated, so a first run needs no account.
DEFAULT_TOKENIZERS = (
    "openai/gpt-oss-20b",
    "Qwen/Qwen3-0.6B",
    "deepseek-ai/DeepSeek-V3",
    "sarvamai/sarvam-1",
    "openai-community/gpt2",
    "openai/whisper-tiny",
    "FacebookAI/xlm-roberta-base",
    "google-bert/bert-base-multilingual-cased",
)

PRESETS = {
    "indic": Preset(
        (
            "o200k_base",
            "cl100k_base",
            "Qwen/Qwen2.5-0.5B-Instruct",
            "Qwen/Qwen3-0.6B",
            "google/gemma-3-270m",
            "meta-llama/Llama-3.2-1B",
            "mistralai/Mistral-7B-v0.1",
            "sarvamai/sarvam-1",
            # The model file alone keeps case and accents, which the repo's tokenizer class folds.
            "ai4bharat/IndicBARTSS/spiece.model",
            "google-bert/bert-base-multilingual-cased",
        ),
        ("en", "hi", "hinglish", "hi_mixed"),
        # A benchmark compares tokenizers, so the form in which a corpus was typed must not count.
        nfc=True,
    ),
}
