import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import torch
import transformers
from huggingface_hub import utils as hub_utils
from support import causal_models
from support.causal_models import KINDS, SIZE, TEMPLATE
from support.command_line import isotok_cli
from support.shared_data import data_path, load, ntrex_lines
from support.tiny_models import stored_tensors
from support.trained import awkward_texts, contents, sample, sample_lines, write
from transformers import AutoModelForCausalLM, AutoTokenizer

import isotok
from isotok.adapt import Measures, Score, adapt
from isotok.adapt.adapting import STATE_FILE
from isotok.adapt.texts import RunTexts
from isotok.adapt.vocabulary import extended
from isotok.corpus import Texts
from isotok.corpus.passes import text_files
from isotok.io.progress import silent

HINDI = sample("hi")
ADDED = 60


def loaded(folder):
    model, report = AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True
    )
    assert not any(report.values())
    return model, AutoTokenizer.from_pretrained(folder)


def changed_rows(source, out):
    """For each tensor that differs in any bit, the rows that do or that are new."""
    before, after, changed = stored_tensors(source), stored_tensors(out), {}
    assert {n: t.dtype for n, t in before.items()} == {n: t.dtype for n, t in after.items()}
    for name, old in before.items():
        bits = (t.reshape(len(old), -1).view(torch.uint8) for t in (old, after[name][: len(old)]))
        rows = torch.ne(*bits).any(1).nonzero().flatten().tolist()
        if rows := {*rows, *range(len(old), len(after[name]))}:
            changed[name] = rows
    return changed


def stopping_at(stage, call):
    calls = []

    def progress(name, done, total):
        calls.extend([name] * name.startswith(stage))
        if len(calls) == call:
            raise KeyboardInterrupt

    return progress


@pytest.mark.parametrize("kind", KINDS)
def test_the_result_is_its_base_with_new_rows_that_work(kind, base, benchmark, tmp_path):
    source = base(kind)
    stored = contents(source)
    result = adapt(source, HINDI, ADDED, tmp_path, tokens=2000)
    assert contents(source) == stored
    assert sorted(result.replaces) == list(range(SIZE, SIZE + ADDED))
    changed = changed_rows(source, tmp_path)
    tied = kind in ("tied", "bfloat16", "capped")
    assert list(changed.values()) == [set(result.replaces)] * (2 - tied + (kind == "biased"))
    assert {path.name for path in tmp_path.iterdir()} >= stored.keys() - {"chat_template.jinja"}
    assert not (tmp_path / STATE_FILE).exists()

    model, tokenizer = loaded(tmp_path)
    assert model.config.vocab_size == SIZE + (100 if kind == "padded" else ADDED)
    assert (model.get_input_embeddings().weight is model.get_output_embeddings().weight) == tied
    assert model.generation_config.repetition_penalty == 1.25
    assert tokenizer.chat_template == TEMPLATE
    lines = sample_lines("hi")
    assert tokenizer(lines).input_ids == result.tokenizer.encode_batch(lines).tolist()
    chat = [{"role": "user", "content": lines[0][:12]}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    assert prompt.input_ids.max() >= SIZE
    answer = model.generate(**prompt, min_new_tokens=3, max_new_tokens=3)
    assert answer.shape[1] == prompt.input_ids.shape[1] + 3

    adapt(source, HINDI, ADDED, tmp_path / "untrained", minutes=0)
    short = [line[:15] for line in lines[::6]]
    untrained = benchmark.bits_per_byte(*loaded(tmp_path / "untrained"), short)
    assert benchmark.bits_per_byte(model, tokenizer, short) < 0.95 * untrained
    trained = changed_rows(tmp_path / "untrained", tmp_path)
    assert all(len(trained[name]) > 0.8 * ADDED for name in changed)


def test_scores_are_those_of_plain_transformers_on_the_held_out_text(base, benchmark, tmp_path):
    result = adapt(base("untied"), HINDI, ADDED, tmp_path, tokens=500, keep=sample("es"))
    texts = RunTexts(text_files(HINDI), text_files(sample("es")), silent)
    assert [score.text for score in result.scores] == ["Corpus", "English", "Kept text"]
    for folder, side in ((base("untied"), "before"), (tmp_path, "after")):
        model, tokenizer = loaded(folder)
        for score in result.scores:
            passages, measures = texts.scored[score.text], getattr(score, side)
            assert measures.tokens == sum(map(len, tokenizer(passages).input_ids))
            expected = benchmark.bits_per_byte(model, tokenizer, passages)
            assert measures.bits_per_byte == pytest.approx(expected, rel=1e-4)
            assert measures.characters_per_second > 0


@pytest.mark.parametrize("kind", ["tied", "biased", "half-padded"])
def test_without_time_rows_are_means_and_no_model_is_loaded(kind, base, tmp_path, monkeypatch):
    source = base(kind)
    monkeypatch.delattr(transformers.PreTrainedModel, "from_pretrained")
    result = adapt(source, HINDI, ADDED, tmp_path, minutes=0)
    listed = json.loads((tmp_path / "new_tokens.json").read_text())
    assert listed == {str(n): parts for n, parts in result.replaces.items()}
    before, after = stored_tensors(source), stored_tensors(tmp_path)
    for name in changed_rows(source, tmp_path):
        for n, parts in result.replaces.items():
            mean = before[name][parts].float().mean(0)
            assert torch.equal(after[name][n], mean.to(after[name].dtype))
    corpus = result.scores[0]
    assert corpus.after == Measures(corpus.after.tokens)
    assert corpus.after.tokens < corpus.before.tokens / 2


def test_qwen3_s_new_ids_begin_inside_its_table(tmp_path):
    settings = KINDS["tied"][1] | {"vocab_size": 151_936, "hidden_size": 8}
    source = causal_models.build(tmp_path / "source", ("qwen3", settings, {}))
    (source / "chat_template.jinja").unlink()
    shutil.copytree(data_path("vocab/qwen3"), source, dirs_exist_ok=True)
    result = adapt(source, HINDI, 300, tmp_path / "out", minutes=0)
    added = {*range(151_669, 151_969)}
    assert {n for n in result.replaces if n >= 151_643} == added
    (rows,) = changed_rows(source, tmp_path / "out").values()
    assert rows == set(result.replaces)
    model, tokenizer = loaded(tmp_path / "out")
    assert model.config.vocab_size == len(tokenizer) == 151_969
    lines = sample_lines("hi")
    assert tokenizer(lines).input_ids == result.tokenizer.encode_batch(lines).tolist()


@pytest.mark.parametrize("replace", [False, True])
def test_a_byte_fallback_tokenizer_gets_characters_and_words(replace, tmp_path):
    ids = {"bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}
    settings = KINDS["untied"][1] | {"vocab_size": 32_000, "hidden_size": 8, **ids}
    source, out = causal_models.build(tmp_path / "in", ("llama", settings, {})), tmp_path / "out"
    (source / "chat_template.jinja").unlink()
    shutil.copytree(data_path("vocab/llama2"), source, dirs_exist_ok=True)
    result = adapt(source, sample("ta"), ADDED, out, tokens=500, replace=replace)
    old, (model, tokenizer) = isotok.load(source), loaded(out)
    assert model.config.vocab_size == len(tokenizer) == 32_000 + ADDED * (not replace)
    assert list(changed_rows(source, out).values()) == [set(result.replaces)] * 2
    for n, parts in result.replaces.items():
        assert result.tokenizer.token_bytes(n) == b"".join(map(old.token_bytes, parts))
    assert any(old.id_to_token(parts[0]) == "<0xE0>" for parts in result.replaces.values())
    tamil, english = sample_lines("ta"), sample_lines("en")[::2]
    assert tokenizer(tamil).input_ids == result.tokenizer(tamil)["input_ids"]
    assert tokenizer.batch_decode(tokenizer(tamil).input_ids, skip_special_tokens=True) == tamil
    assert tokenizer(english).input_ids == old(english)["input_ids"]
    assert result.scores[0].change < -0.2


def test_rows_are_trained_in_bfloat16_where_a_device_has_it(base, tmp_path, monkeypatch):
    monkeypatch.setattr("isotok.adapt.loading._has_bfloat16", lambda device: False)
    exact = adapt(base("bfloat16"), HINDI, ADDED, tmp_path / "exact", tokens=1000).scores[0]
    monkeypatch.setattr("isotok.adapt.loading._has_bfloat16", lambda device: True)
    short = adapt(base("bfloat16"), HINDI, ADDED, tmp_path / "short", tokens=1000).scores[0]
    assert 0 < abs(short.after.bits_per_byte / exact.after.bits_per_byte - 1) < 0.02


def test_a_model_too_large_for_the_gpu_is_told_so(base, tmp_path, monkeypatch):
    def full(*_, **__):
        raise torch.cuda.OutOfMemoryError

    monkeypatch.setattr("isotok.adapt.network.load_model", full)
    with pytest.raises(isotok.UnsupportedError, match=r"does not fit.*--minutes 0"):
        adapt(base("tied"), HINDI, ADDED, tmp_path)


def test_plain_text_is_kept_beside_a_corpus_of_records(base, tmp_path):
    records = [{"body": line} for line in sample_lines("hi")]
    result = adapt(base("tied"), records, 9, tmp_path, minutes=0, field="body", keep=sample("es"))
    assert result.scores[-1].text == "Kept text"


def test_an_added_token_without_a_row_gets_one(base, tmp_path):
    source = edited(base("bfloat16"), tmp_path / "source", pad_token_id=SIZE)
    causal_models.save_tokenizer(source, "<image>")
    result = adapt(source, HINDI, ADDED, tmp_path / "out", tokens=200)
    model, tokenizer = loaded(tmp_path / "out")
    assert tokenizer.convert_tokens_to_ids("<image>") == SIZE == min(result.replaces) - 1
    assert model.config.vocab_size == len(tokenizer) == SIZE + 1 + ADDED
    assert model.config.pad_token_id == SIZE


@pytest.mark.parametrize("kind", ["tied", "biased"])
def test_replace_keeps_the_size_and_the_ids_of_kept_text(kind, base, tmp_path):
    source = base(kind)
    old = isotok.load(source)
    spare = [n for n in range(SIZE - 3, 0, -1) if old.token_bytes(n).strip().startswith(b"zq")]
    kept = Texts([old.decode([n]) for n in spare[:5]])
    out = tmp_path / "out"
    result = adapt(source, HINDI, 20, out, tokens=500, replace=True, keep=kept)
    model, tokenizer = loaded(out)
    assert model.config.vocab_size == len(tokenizer) == SIZE
    assert len(result.replaces) == 20
    assert all(rows == set(result.replaces) for rows in changed_rows(source, out).values())
    for n, parts in result.replaces.items():
        assert result.tokenizer.token_bytes(n) == b"".join(map(old.token_bytes, parts))
    same = [*sample_lines("en")[::2], *kept.documents, "<s>assistant\n</s>"]
    assert tokenizer(same).input_ids == old.encode_batch(same, parse_special=True).tolist()
    texts = awkward_texts(50)
    assert tokenizer.batch_decode(tokenizer(texts).input_ids) == texts
    assert result.scores[0].after.tokens < 0.6 * result.scores[0].before.tokens


def test_english_is_scored_on_words_that_replace_did_not_spare(base, tmp_path):
    english = adapt(base("tied"), HINDI, 35, tmp_path, minutes=0, replace=True).scores[1]
    assert english.after.tokens > english.before.tokens


def edited(source, folder, **changes):
    config = json.loads((source / "config.json").read_text())
    write(shutil.copytree(source, folder) / "config.json", json.dumps(config | changes))
    return folder


@pytest.mark.parametrize("kernel", ["flash_attention_2", "owner/kernel"])
def test_a_kernel_that_the_config_asks_for_is_not_loaded(kernel, base, tmp_path):
    source = edited(base("tied"), tmp_path / "source", attn_implementation=kernel)
    assert adapt(source, HINDI, 9, tmp_path / "out", tokens=100, threads=10**10).trained_tokens
    assert json.loads((tmp_path / "out/config.json").read_text())["attn_implementation"] == kernel


def test_weights_of_another_shape_are_named(base, tmp_path):
    source = edited(base("tied"), tmp_path / "source", intermediate_size=64)
    with pytest.raises(isotok.FormatError, match=r"down_proj\.weight of another shape"):
        adapt(source, HINDI, 9, tmp_path / "out", tokens=100)


def test_a_run_resumes_to_the_same_bits_wherever_it_stopped(base, tmp_path):
    def run(out, **options):
        return adapt(base("biased"), HINDI, ADDED, tmp_path / out, tokens=3000, **options)

    whole = run("whole")
    for stop in (("Training", 4), ("Resuming", 7), ("Writing", 2), ("Scoring", 1)):
        with pytest.raises(KeyboardInterrupt):
            run("parts", progress=stopping_at(*stop))
    stages = set()
    resumed = run("parts", progress=lambda stage, *_: stages.add(stage.split()[0]))
    assert not stages & {"Training", "Resuming"}
    assert resumed.trained_tokens == whole.trained_tokens
    assert contents(tmp_path / "parts") == contents(tmp_path / "whole")


def test_the_state_is_on_disk_while_a_run_goes_on(base, tmp_path, monkeypatch):
    """A copy of the folder at that moment is what a kill leaves."""
    monkeypatch.setattr("isotok.adapt.training._SAVE_EVERY_SECONDS", 0)
    out, killed, stages = tmp_path / "out", tmp_path / "killed", []

    def copy(*_):
        if out.exists() and not killed.exists():
            shutil.copytree(out, killed)

    adapt(base("tied"), HINDI, ADDED, out, tokens=500, progress=copy)
    assert [path.name for path in killed.iterdir()] == [STATE_FILE]
    adapt(base("tied"), HINDI, ADDED, killed, tokens=500, progress=lambda s, *_: stages.append(s))
    assert "Resuming after 256 tokens" in stages
    assert contents(killed) == contents(out)


def test_the_state_of_another_run_is_given_up_only_by_force(base, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        adapt(base("tied"), HINDI, ADDED, tmp_path, progress=stopping_at("Training", 3))
    state = (tmp_path / STATE_FILE).read_bytes()
    for kind, corpus, add in (("untied", HINDI, ADDED), ("tied", sample("ar"), ADDED)):
        with pytest.raises(isotok.SourceError, match=r"unfinished run.*--force"):
            adapt(base(kind), corpus, add, tmp_path, tokens=100)
    assert contents(tmp_path) == {STATE_FILE: state}
    (tmp_path / STATE_FILE).write_bytes(state[:-9])
    with pytest.raises(isotok.SourceError, match="damaged"):
        adapt(base("tied"), HINDI, ADDED, tmp_path, tokens=100)
    assert adapt(base("tied"), HINDI, 9, tmp_path, tokens=100, force=True).trained_tokens == 256


def test_time_ends_the_training_and_the_process_is_left_as_it_was(base, tmp_path, capsys):
    source = base("tied")
    capsys.readouterr()
    random, level = torch.get_rng_state(), transformers.logging.get_verbosity()
    torch.set_num_threads(2)
    with torch.no_grad(), hub_utils.disable_progress_bars("own"):
        result = adapt(source, HINDI, ADDED, tmp_path, minutes=1e-9, tokens=10**9, threads=1)
        assert hub_utils.are_progress_bars_disabled("own")
    assert "Loading weights" not in capsys.readouterr().err
    assert result.trained_tokens == 256
    assert torch.equal(torch.get_rng_state(), random)
    assert (torch.get_num_threads(), transformers.logging.get_verbosity()) == (2, level)
    assert transformers.logging.is_progress_bar_enabled()
    assert transformers.logging.set_tqdm_hook(None) is None


def test_a_tokenizer_that_cannot_grow_is_refused_with_advice_that_fits_a_model():
    with pytest.raises(isotok.UnsupportedError, match="only BPE can be extended; choose a model"):
        extended(load("google-t5/t5-small"), [Texts(["a"])], 1, (), 1, silent)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"add": 0}, "add must be 1 or more"),
        ({"minutes": -1}, "minutes must be a finite number"),
        ({"minutes": float("nan")}, "minutes must be a finite number"),
        ({"minutes": "5"}, "minutes must be a number"),
        ({"tokens": 1.5}, "tokens must be an integer"),
        ({"files": Texts([])}, "too little distinct text"),
        ({"files": Texts(["नमस्ते"] * 99)}, "too little distinct text"),
        ({"files": Texts([f"{c} " * 9 for c in "!#$%&*+=?@^~"]), "scripts": ["Thai"]}, "no new"),
        ({"add": 400, "replace": True}, "ask for fewer"),
        ({"model": "o200k_base"}, "without a model's weights"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(options, message, base, tmp_path):
    given = {"model": base("tied"), "files": HINDI, "add": ADDED, "out": tmp_path / "out"}
    with pytest.raises(isotok.IsotokError, match=message):
        adapt(**given | options)
    assert list(tmp_path.iterdir()) == []


def test_the_source_and_other_files_are_not_written_over(base, tmp_path):
    with pytest.raises(isotok.SourceError, match="never changes"):
        adapt(base("tied"), HINDI, ADDED, base("tied"), force=True)
    write(tmp_path / "config.json", "mine")
    with pytest.raises(isotok.SourceError, match="holds files"):
        adapt(base("tied"), HINDI, ADDED, tmp_path)


def test_an_encoder_can_only_be_initialised(tmp_path):
    kind = "bert", KINDS["biased"][1], {}
    source = causal_models.build(tmp_path / "bert", kind, transformers.AutoModelForMaskedLM)
    with pytest.raises(isotok.UnsupportedError, match=r"looks ahead.*--minutes 0"):
        adapt(source, HINDI, ADDED, tmp_path / "out")
    adapt(source, HINDI, ADDED, tmp_path / "out", minutes=0)
    model = transformers.AutoModelForMaskedLM.from_pretrained(tmp_path / "out")
    assert model.config.vocab_size == SIZE + ADDED


def test_code_that_comes_with_a_model_is_not_run(base, tmp_path):
    own = dict.fromkeys(["AutoConfig", "AutoModelForCausalLM"], "modeling_own.Own")
    source = edited(base("tied"), tmp_path / "source", auto_map=own)
    write(source / "modeling_own.py", "raise SystemExit('it ran')")
    assert adapt(source, HINDI, ADDED, tmp_path / "out", tokens=100).trained_tokens


@pytest.mark.parametrize(
    ("text", "after", "is_worse"),
    [
        ("Corpus", 1.0, False),
        ("Corpus", 1.001, True),
        ("Corpus", float("nan"), True),
        ("English", 1.004, False),
        ("English", 1.006, True),
        ("English", None, False),
    ],
)
def test_what_counts_as_worse(text, after, is_worse):
    assert Score(text, 9, Measures(9, 1.0), Measures(9, after)).is_worse == is_worse


def test_the_command_closes_with_the_figures(base, tmp_path):
    arguments = "adapt", base("untied"), HINDI, "--add", ADDED, "-o", tmp_path, "--force"
    status, out, err = isotok_cli(*arguments, "--tokens", 256)
    assert status == 0
    assert "Training on cpu" in err
    assert "trained on 256 tokens" in out
    assert [out.count(row) for row in ("Tokens ", "Bits per byte", "Characters a")] == [2, 2, 2]
    out = isotok_cli(*arguments, "--minutes", 0).out
    assert out.startswith("The new rows are untrained")
    assert "Bits per byte" not in out


def test_the_command_says_first_that_a_model_is_worse(base, tmp_path, monkeypatch):
    bits = iter([1.0, 1.25])

    def measure(path, tokenizer, texts, *_):
        return dict.fromkeys(texts, Measures(9, next(bits), 1.0))

    monkeypatch.setattr("isotok.adapt.scoring.measure", measure)
    result = isotok_cli("adapt", base("tied"), HINDI, "--add", 9, "--tokens", 1, "-o", tmp_path)
    first, second, *_ = result.out.splitlines()
    assert first.startswith("The model came out worse on the corpus: +25.0%")
    assert second.startswith("The model came out worse on English")


def test_without_torch_the_extra_is_named(base, tmp_path):
    script = "import sys; sys.modules['torch'] = None; from isotok.cli import main; main()"
    arguments = "adapt", base("tied"), HINDI, "--add", "9", "-o", tmp_path
    result = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True)
    assert (result.returncode, b".[models]" in result.stderr) == (1, True)


def test_the_benchmark_compares_a_model_with_its_base(base, benchmark, tmp_path, capsys):
    result = adapt(base("tied"), HINDI, ADDED, tmp_path, minutes=0)
    lines = [line.strip() for line in ntrex_lines("hin")]
    old, new = (t.count_batch(lines).sum() for t in (isotok.load(base("tied")), result.tokenizer))
    benchmark.main([str(base("tied")), str(tmp_path), "hin", "--sentences", "2"])
    *_, hindi, unchanged = capsys.readouterr().out.splitlines()
    assert hindi.startswith(f"| hin | {old / new:.2f}x |")
    assert unchanged.startswith("| eng | 1.00x | 1.00x |")


def test_the_command_that_cost_prints_makes_the_language_cheaper(base, tmp_path, monkeypatch):
    def cost(model):
        return isotok_cli("cost", "-t", model, "--langs=hi", "--no-cross-check").out

    monkeypatch.chdir(tmp_path)
    (line,) = (line for line in cost(base("tied")).splitlines() if "isotok adapt" in line)
    shutil.copy(HINDI, "more-hi.txt")
    assert isotok_cli(*shlex.split(line)[1:], "--tokens", 100).status == 0
    before, after = (
        float(re.search(r"Hindi hi +([0-9.]+)×", cost(model))[1])
        for model in (base("tied"), "adapted-hi")
    )
    assert after < before / 3
