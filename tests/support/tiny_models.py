"""Model folders with random weights and a vocabulary of a few hundred tokens."""

from functools import cache

import tokenizers
import torch
import transformers
from safetensors.torch import load_file

from isotok.spec.byte_alphabet import ALPHABET

# Model-written.
KEPT = ["the cat sat on the mat", "a cat and the hat", "that is the matter"]
OTHER = ["der Hund liegt unter dem Tisch", "zwei Hunde und die Katze", "system user assistant"]
TEMPLATE = (
    "{% for m in messages %}<s>{{ m.role }} {{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant{% endif %}"
)
SIZES = {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 1}


@cache
def _trained():
    backend = tokenizers.Tokenizer(tokenizers.models.BPE())
    backend.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = tokenizers.decoders.ByteLevel()
    trainer = tokenizers.trainers.BpeTrainer(initial_alphabet=list(ALPHABET), show_progress=False)
    backend.train_from_iterator(KEPT + OTHER, trainer)
    return backend.to_str()


def tokenizer():
    """Its special tokens come last, so that their ids move."""
    backend = tokenizers.Tokenizer.from_str(_trained())
    backend.add_special_tokens(["<pad>", "<s>", "</s>"])
    special = [(token, backend.token_to_id(token)) for token in ("<s>", "</s>")]
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> $B </s>", special
    )
    names = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>"}
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, chat_template=TEMPLATE, **names
    )


def save_model(folder, class_name, *, padding=0, dtype=torch.float32, shard="1GB", **settings):
    """Gives the model, in which no weight is zero."""
    tok, kind = tokenizer(), getattr(transformers, class_name)
    ids = {f"{name}_token_id": getattr(tok, f"{name}_token_id") for name in ("pad", "bos", "eos")}
    usual = {"vocab_size": len(tok) + padding, "num_attention_heads": 2, **SIZES, **ids}
    torch.manual_seed(0)
    model = kind(kind.config_class(**usual | settings)).eval()
    for tensor in model.state_dict().values():
        if tensor.is_floating_point():
            tensor.normal_(std=0.3)
    model.to(dtype).save_pretrained(folder, max_shard_size=shard)
    tok.save_pretrained(folder)
    return model


def stored_tensors(folder):
    return {k: v for path in folder.glob("model*.safetensors") for k, v in load_file(path).items()}


def contents(folder):
    files = filter(lambda path: path.is_file(), folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
