"""The cache is never stale, trusted when damaged, shared with others or without bound."""

import json
import os
import pickle
import random
import shutil
import subprocess
import sys
from base64 import b64encode

import pytest
from support.command_line import isotok_cli
from support.shared_data import load

import isotok
from isotok import editing
from isotok.cache import keys

TEXT = "Hello there <|x|>"


@pytest.fixture
def folder(tmp_path):
    load("openai-community/gpt2").save(tmp_path / "gpt2")
    isotok.cache.clear()
    return tmp_path / "gpt2"


def rewrite(path, change):
    """With the same times, as a copy or an archive leaves them."""
    status = path.stat()
    path.write_text(change(path.read_text()))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_a_change_to_any_source_is_seen(folder):
    assert isotok.load(folder).encode("Hello") == [15496]
    rewrite(folder / "tokenizer.json", lambda text: text.replace('"Hello"', '"Hellp"', 1))
    with pytest.raises(isotok.FormatError, match="Hello"):
        isotok.load(folder)
    rewrite(folder / "tokenizer.json", lambda text: text.replace('"Hellp"', '"Hello"', 1))
    rewrite(
        folder / "tokenizer_config.json",
        lambda text: json.dumps(json.loads(text) | {"pad_token": "!"}),
    )
    assert isotok.load(folder).pad_token_id == 0
    for name, key in (("chat_template", "default"), ("additional_chat_templates/rag", "rag")):
        for template in ("{{ 1 }}", "{{ 2 }}"):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / f"{name}.jinja").write_text(template)
            assert isotok.load(folder).spec.config.chat_templates[key] == template
    (folder / "chat_template.jinja").unlink()
    assert "default" not in isotok.load(folder).spec.config.chat_templates


def test_a_file_that_changes_while_it_is_read_is_not_kept(folder, monkeypatch, images):
    from isotok.formats import reading

    def read_after_a_change(*arguments, read=reading.read_located):
        (folder / "chat_template.jinja").write_text("{{ 1 }}")
        return read(*arguments)

    monkeypatch.setattr(reading, "read_located", read_after_a_change)
    assert isotok.load(folder).spec.config.chat_templates
    assert images() == []


def test_a_first_load_hashes_a_file_at_rest_once(folder, monkeypatch):
    hashed, content_hash = [], keys._content_hash
    monkeypatch.setattr(keys, "_content_hash", lambda p: hashed.append(p.name) or content_hash(p))
    # A file this new could change again within the same tick of its clock.
    monkeypatch.setattr(keys, "_SETTLED_NANOSECONDS", 10**12)
    isotok.load(folder)
    assert hashed.count("tokenizer.json") == 2
    monkeypatch.setattr(keys, "_SETTLED_NANOSECONDS", -(10**12))
    isotok.cache.clear()
    isotok.load(folder)
    assert hashed.count("tokenizer.json") == 3


def test_a_file_at_rest_that_changes_while_it_is_read_is_not_kept(folder, monkeypatch, images):
    from isotok.formats import reading

    def read_after_a_change(*arguments, read=reading.read_located):
        rewrite(folder / "tokenizer_config.json", lambda text: text.replace("1024", "1025"))
        return read(*arguments)

    monkeypatch.setattr(keys, "_SETTLED_NANOSECONDS", 0)
    monkeypatch.setattr(reading, "read_located", read_after_a_change)
    assert isotok.load(folder).spec.config.model_max_length == 1025
    assert images() == []


@pytest.mark.parametrize(
    ("settings", "compiles"),
    [
        ({"pad_token": "<|endoftext|>", "padding_side": "left"}, False),
        ({"chat_template": "{{ messages[0].content }}"}, False),
        ({"chat_template": "<turn>{{ messages[0].content }}"}, True),
        ({"pad_token": "<turn>"}, True),
        ({"pad_token": "!"}, True),
        ({"pad_token": "<pad>"}, True),
    ],
)
def test_a_config_shares_the_tables_that_it_leaves_alone(folder, compiled, settings, compiles):
    isotok.load(folder).with_tokens(["<turn>"]).save(folder)
    for tok in (isotok.load(folder), isotok.load(folder)):
        compiled.clear()
        changed = tok.with_config(**settings)
        assert len(compiled) == compiles
        expected = isotok.Tokenizer(editing.with_config(tok.spec, settings))
        for each in (changed, pickle.loads(pickle.dumps(changed))):
            assert each.spec == expected.spec
            assert each.encode("a<turn><pad>") == expected.encode("a<turn><pad>")


def test_options_and_the_build_are_part_of_the_key(tmp_path, compiled, monkeypatch):
    ranks = tmp_path / "bytes.tiktoken"
    lines = [bytes([n]) for n in range(256)] + [b"ab"]
    ranks.write_bytes(b"".join(b"%s %d\n" % (b64encode(t), n) for n, t in enumerate(lines)))
    for _ in range(2):
        assert isotok.load(ranks, pattern=".").encode("ab") == [97, 98]
        assert isotok.load(ranks, pattern=".+").encode("ab") == [256]
        assert isotok.load(ranks, pattern=".", special_tokens={"<x>": 300}).vocab_size == 301
    assert len(compiled) == 3
    monkeypatch.setattr(keys, "_BUILD", b"another")
    isotok.load(ranks, pattern=".")
    assert len(compiled) == 4


def test_a_copy_shares_the_image_and_keeps_its_own_origin(folder, tmp_path, compiled):
    isotok.load(folder)
    copy = shutil.copytree(folder, tmp_path / "copy")
    warm = isotok.load(copy)
    shutil.rmtree(folder)
    assert warm.spec == isotok.formats.read(copy)
    assert len(compiled) == 1


def test_a_damaged_image_is_made_again(folder, images, compiled):
    ids = isotok.load(folder).encode(TEXT)
    (image,) = images()
    good, rng = image.read_bytes(), random.Random(0)
    flips = [0, 17, 63, len(good) - 1, *rng.sample(range(len(good)), 3)]
    damaged = [b"", good[:10], good[:-1], good + b"\0", bytes(len(good))]
    damaged += [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in flips]
    for count, data in enumerate(damaged, 2):
        image.write_bytes(data)
        assert isotok.load(folder).encode(TEXT) == isotok.load(folder).encode(TEXT) == ids
        assert len(compiled) == count


def test_an_image_under_another_key_is_not_taken(folder, images):
    isotok.load(folder)
    (first,) = images()
    (folder / "chat_template.jinja").write_text("{{ 1 }}")
    isotok.load(folder)
    (second,) = {*images()} - {first}
    first.replace(second)
    assert isotok.load(folder).spec.config.chat_templates


def test_it_is_private_and_trusts_only_what_is(folder, images, compiled):
    isotok.load(folder)
    (image,) = images()
    assert not (image.stat().st_mode | image.parent.stat().st_mode) & 0o077
    image.chmod(0o666)
    image.parent.chmod(0o777)
    isotok.load(folder)
    assert len(compiled) == 2
    image.unlink()
    isotok.load(folder)
    assert images() == []


def test_a_cache_that_cannot_be_written_or_is_off_costs_only_time(folder, monkeypatch, images):
    ids = load("openai-community/gpt2").encode(TEXT)
    with monkeypatch.context() as patch:
        patch.setenv("ISOTOK_CACHE_DIR", str(folder / "tokenizer.json"))
        assert pickle.loads(pickle.dumps(isotok.load(folder))).encode(TEXT) == ids
    with monkeypatch.context() as patch:
        patch.setenv("ISOTOK_CACHE_MB", "0")
        assert pickle.loads(pickle.dumps(isotok.load(folder))).encode(TEXT) == ids
    with monkeypatch.context() as patch:
        patch.setenv("ISOTOK_CACHE_DIR", "~no-such-user")
        patch.chdir(folder)
        assert isotok.load(folder).encode(TEXT) == ids
        assert not list(folder.glob("~*"))
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10**6,) * 2)"
    assert in_a_process(f"{full}; print(isotok.load({str(folder)!r}).encode({TEXT!r}))") == str(ids)
    assert images() == []
    monkeypatch.setenv("ISOTOK_CACHE_MB", "1 GB")
    with pytest.raises(isotok.InputError, match="ISOTOK_CACHE_MB is '1 GB'"):
        isotok.load(folder)


def test_the_images_used_least_lately_go_first(folder, monkeypatch, images, compiled):
    def load_variant(number):
        (folder / "chat_template.jinja").write_text(f"{{{{ {number} }}}}")
        return isotok.load(folder)

    kept = load_variant(0)
    limit = -(-2 * isotok.cache.size() // 10**6)
    monkeypatch.setenv("ISOTOK_CACHE_MB", str(limit))
    abandoned, foreign = (images()[0].with_name(name) for name in (f".{'0' * 32}.tmp", "a.image"))
    for path in (abandoned, foreign):
        path.write_text("")
        os.utime(path, (0, 0))
    for number in (1, 0, 2, 0):
        load_variant(number)
    assert len(compiled) == 3
    assert isotok.cache.size() <= limit * 10**6
    assert foreign.exists() and not abandoned.exists()
    assert isotok_cli("cache", "--clear").out.startswith("0.0 MB\t")
    assert images() == [foreign]
    assert kept.encode("Hello") == [15496]


def started(code, **environment):
    command = [sys.executable, "-c", f"import isotok, pickle, sys; {code}"]
    return subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, text=True
    )


def in_a_process(code, **environment):
    process = started(code, **environment)
    output = process.communicate()[0]
    assert process.returncode == 0
    return output.strip()


def test_processes_may_race(folder, images):
    racers = [started(f"print(isotok.load({str(folder)!r}).encode('Hello'))") for _ in range(4)]
    assert {racer.communicate()[0] for racer in racers} == {"[15496]\n"}
    assert len(images()) == 1


def test_a_warm_start_imports_no_reader_or_compiler(folder):
    isotok.load(folder)
    modules = in_a_process(f"isotok.load({str(folder)!r}).encode('a'); print(*sys.modules)").split()
    slow = {"isotok.spec", "isotok.formats", "isotok.compile", "numpy", "orjson", "dataclasses"}
    assert not slow & {*modules}


def test_a_pickle_needs_neither_the_cache_nor_the_files(folder, compiled):
    tok = isotok.load(folder)
    pickled, spec = pickle.dumps(tok), tok.spec
    shutil.rmtree(folder)
    isotok.cache.clear()
    for _ in range(2):
        copy = pickle.loads(pickled)
        assert copy.spec == spec and pickle.dumps(copy) == pickled
    assert len(compiled) == 2


def test_a_warm_hub_name_asks_once_and_follows_the_branch(folder, host, tmp_path):
    host.repos["a/b"] = {path.name: path.read_bytes() for path in folder.iterdir()}
    environment = {"HF_ENDPOINT": host.url, "HF_HUB_CACHE": str(tmp_path / "hub")}
    environment |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": ""}

    def seen(revision=None, **more):
        host.requests.clear()
        code = f"spec = isotok.load('a/b', revision={revision!r}).spec; "
        code += "print(spec.origin.revision[0], *spec.config.chat_templates, "
        output = in_a_process(
            code + "'huggingface_hub.hf_api' in sys.modules)", **environment | more
        )
        return output, len(host.requests)

    assert seen()[0] == "a True"
    assert seen() == ("a False", 1)
    assert seen("a" * 40) == seen(HF_HUB_OFFLINE="1") == ("a False", 0)
    host.commits["main"] = "b" * 40
    host.repos["a/b"]["chat_template.jinja"] = b"{{ 1 }}"
    assert seen()[0] == "b default True"
    assert seen() == ("b default False", 1)
    host.answer = lambda path: None
    assert seen()[0] == "b default True"
