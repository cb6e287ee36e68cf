"""Collators, trainers and datasets do with the drop-in what they do with the stock tokenizer."""

import subprocess
import sys

import datasets
import pytest
import torch
import transformers
import trl
from support.auto_tokenizers import BERT, SMOL, assert_same, fresh_pair, pair
from support.shared_data import ntrex_lines

CACHED_MAP = """
import sys
import datasets
from isotok.compat.transformers import AutoTokenizer

tok = AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
tok.add_tokens(sys.argv[2:])
data = datasets.load_from_disk(sys.argv[1])
for _ in range(2):
    mapped = data.map(lambda rows: tok(rows["text"], truncation=True), batched=True, num_proc=2)
    tok(["A call between the runs", "changes nothing"], padding=True, max_length=9, truncation=True)
print(list(mapped["input_ids"]))
"""


@pytest.fixture(scope="module")
def texts():
    return ntrex_lines("eng")[:8] + ntrex_lines("hin")[:8]


@pytest.mark.parametrize(
    ("collator", "options"),
    [
        (transformers.DataCollatorWithPadding, {"pad_to_multiple_of": 8}),
        (transformers.DataCollatorForLanguageModeling, {"mlm": False}),
        (transformers.DataCollatorForLanguageModeling, {"seed": 1}),
        (transformers.DataCollatorForLanguageModeling, {"seed": 1, "whole_word_mask": True}),
        (transformers.DataCollatorForSeq2Seq, {}),
        (transformers.DataCollatorForTokenClassification, {}),
    ],
)
def test_collators(collator, options, texts):
    def collate(tok):
        by_word = {"return_offsets_mapping": True, "padding": "max_length"}
        rows = [tok(text, **(by_word if "whole_word_mask" in options else {})) for text in texts]
        if not options:
            rows = [{**row, "labels": row.input_ids} for row in rows]
        return dict(collator(tok, **options)(rows))

    assert len(assert_same(pair(BERT), collate)["input_ids"]) == len(texts)


def small_model(tok):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(tok), num_hidden_layers=1, **sizes)
    return transformers.LlamaForCausalLM(config)


def plain_trainer(tok, texts, **settings):
    data = datasets.Dataset.from_dict({"text": texts})
    return transformers.Trainer(
        small_model(tok),
        transformers.TrainingArguments(**settings, dataloader_num_workers=1),
        transformers.DataCollatorForLanguageModeling(tok, mlm=False),
        data.map(lambda rows: tok(rows["text"], truncation=True, max_length=32), batched=True),
        processing_class=tok,
    )


def sft_trainer(tok, texts, **settings):
    rows = [
        {
            "prompt": [{"role": "user", "content": question[:30]}],
            "completion": [{"role": "assistant", "content": answer[:30]}],
        }
        for question, answer in zip(texts, reversed(texts), strict=True)
    ]
    return trl.SFTTrainer(
        small_model(tok),
        trl.SFTConfig(**settings, bf16=False, dataset_num_proc=2),
        train_dataset=datasets.Dataset.from_list(rows),
        processing_class=tok,
    )


@pytest.mark.parametrize("make_trainer", [plain_trainer, sft_trainer])
def test_training_through_a_checkpoint_and_a_resume(make_trainer, texts, tmp_path):
    settings = {"max_steps": 4, "save_steps": 2, "logging_steps": 1, "learning_rate": 0.01}
    settings |= {"per_device_train_batch_size": 2, "use_cpu": True, "report_to": "none"}
    folders = iter([tmp_path / "stock", tmp_path / "ours"])

    def train(tok):
        folder = next(folders)
        whole = make_trainer(tok, texts, output_dir=folder, **settings)
        whole.train()
        checkpoint = folder / "checkpoint-2"
        resumed = make_trainer(tok, texts, output_dir=folder, **settings)
        resumed.train(resume_from_checkpoint=str(checkpoint))
        losses = [
            [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
            for trainer in (whole, resumed)
        ]
        assert len(losses[0]) == 4
        assert losses[1] == pytest.approx(losses[0])
        names = "tokenizer.json", "tokenizer_config.json", "chat_template.jinja"
        saved = [(checkpoint / name).read_bytes() for name in names]
        return losses, saved, resumed.model.lm_head.weight[:100].detach()

    assert_same(fresh_pair(SMOL), train)


def test_map_finds_its_cache_in_this_process_and_the_next(texts, tmp_path):
    datasets.Dataset.from_dict({"text": texts}).save_to_disk(tmp_path)

    def run(*new_tokens):
        command = [sys.executable, "-c", CACHED_MAP, tmp_path, *new_tokens]
        ids = subprocess.check_output(command, text=True).strip()
        return ids, {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache-*")}

    ids, cache = run()
    assert ids == str(pair(BERT)[0](texts).input_ids)
    assert len(cache) == 2  # One file for each process.
    assert run() == (ids, cache)
    other_ids, larger_cache = run("ssembly")
    assert other_ids != ids
    assert len(larger_cache) == 4
