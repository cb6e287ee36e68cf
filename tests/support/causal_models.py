"""Tiny causal language models with random weights, and a byte-level tokenizer of English."""

from functools import cache

import tokenizers
import torch
import transformers

from support.trained import sample_lines

TEMPLATE = (
    "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)
SIZE = 500
_LAYERS = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
_LLAMA = {**_LAYERS, "intermediate_size": 32, "num_key_value_heads": 2, "head_dim": 16}
# The type of model, its settings, and how it is stored.
KINDS = {
    "tied": ("llama", {**_LLAMA, "tie_word_embeddings": True}, {}),
    "untied": ("llama", _LLAMA, {}),
    "biased": ("phi", {**_LAYERS, "intermediate_size": 32}, {}),
    "sharded": ("llama", _LLAMA, {"max_shard_size": "50KB"}),
    "bfloat16": ("gpt2", {**_LAYERS, "n_positions": 48}, {"dtype": torch.bfloat16}),
    "padded": ("llama", {**_LLAMA, "vocab_size": SIZE + 100}, {}),
    "half-padded": ("llama", {**_LLAMA, "vocab_size": SIZE + 8}, {"dtype": torch.float16}),
    "capped": ("gemma2", {**_LLAMA, "final_logit_softcapping": 5.0}, {}),
    "scaled": ("granite", {**_LLAMA, "logits_scaling": 4.0, "embedding_multiplier": 3.0}, {}),
    "renamed": ("gpt_neox", {**_LAYERS, "intermediate_size": 32}, {}),
}


@cache
def _english():
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    rare = [f" zq{first}{second}" for first in "bcdfg" for second in "hjkvwx"]
    tokenizer.train_from_iterator(sample_lines("en") + rare * 9, SIZE - 2, show_progress=False)
    # The special tokens come last, as most models have them.
    tokenizer.add_special_tokens(["<s>", "</s>"])
    return tokenizer.to_str()


def save_tokenizer(folder, *extra):
    tokenizer = transformers.TokenizersBackend(
        tokenizer_object=tokenizers.Tokenizer.from_str(_english()),
        bos_token="<s>",
        eos_token="</s>",
        chat_template=TEMPLATE,
    )
    tokenizer.add_tokens(list(extra), special_tokens=True)
    tokenizer.save_pretrained(folder)


def build(folder, kind, auto=transformers.AutoModelForCausalLM):
    """`kind` is a name in KINDS, or like one of its values."""
    model_type, settings, storage = KINDS[kind] if isinstance(kind, str) else kind
    ids = {"bos_token_id": SIZE - 2, "eos_token_id": SIZE - 1, "pad_token_id": SIZE - 1}
    defaults = {"vocab_size": SIZE, "initializer_range": 0.2, **ids}
    torch.manual_seed(0)
    model = auto.from_config(transformers.AutoConfig.for_model(model_type, **defaults | settings))
    if getattr(head := model.get_output_embeddings(), "bias", None) is not None:
        torch.nn.init.normal_(head.bias)
    if model.can_generate():
        model.generation_config.repetition_penalty = 1.25
    model.to(storage.get("dtype", torch.float32))
    model.save_pretrained(folder, max_shard_size=storage.get("max_shard_size", "1GB"))
    save_tokenizer(folder)
    return folder
