"""Chat packs hold what `chat_inputs` gives, however the records were saved."""

import gzip
import json
import pickle
import struct
from dataclasses import replace
from datetime import datetime
from itertools import chain
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.chat_records import QWEN, as_lines, labelled, records
from support.command_line import isotok_cli
from support.pack_corpora import GPT2, contents, write
from support.shared_data import load, source

import isotok
from isotok.pack import cluster

RECORDS = records(12)
LAYOUTS = ["npy", "megatron", "parquet"]
HELLO = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
TEMPLATE = (
    "{{ heading }}{% for message in messages %}"
    "<|im_start|>{{ message.role }}\n{{ message.content }}{{ message.tool_calls }}<|im_end|>"
    "{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def pack(inputs="a.jsonl", folder="out", name=QWEN, **options):
    return isotok.pack.write(load(name), inputs, folder, **{"chat": True} | options)


def stored(folder="out"):
    opened = isotok.pack.open(folder)
    return [(ids.tolist(), opened.mask(n).tolist()) for n, ids in enumerate(opened)]


def text_of(number=0):
    return load(QWEN).decode(stored()[number][0], skip_special_tokens=False)


@pytest.fixture(autouse=True)
def corpus(_in_empty_folder):
    return write(Path("a.jsonl"), as_lines(RECORDS))


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_ids_and_masks_come_back(layout):
    manifest = pack(format=layout, shard_bytes=900)
    assert (manifest["isotok_pack"], manifest["documents"]) == (2, len(RECORDS))
    assert len(manifest["shards"]) > 3
    assert stored() == labelled(RECORDS)
    isotok.pack.open("out").verify()


def test_the_mask_is_on_the_answer_and_not_on_an_end_token():
    pack([HELLO], chat_template=TEMPLATE, eos="<|endoftext|>")
    opened = isotok.pack.open("out")
    assert opened[0][opened.mask(0)].tolist() == [9707, 151645]
    assert opened[0][-3:].tolist() == [9707, 151645, 151643]


def test_the_masks_can_be_read_without_isotok():
    masks = [mask for _, mask in labelled(RECORDS)]
    for layout in LAYOUTS:
        pack(folder=layout, format=layout)
    assert np.load("npy/00000.mask.npy").tolist() == [*chain(*masks)]
    assert pq.read_table("parquet/00000.parquet")["assistant_masks"].to_pylist() == masks
    assert Path("megatron/00000.mask.bin").read_bytes() == bytes(chain(*masks))
    count, lengths = len(masks), [*map(len, masks)]
    assert Path("megatron/00000.mask.idx").read_bytes() == b"MMIDIDX\0\0" + struct.pack(
        f"<QBQQ{count}i{count}q{count + 1}q",
        *(1, 1, count, count + 1, *lengths, 0, *np.cumsum(lengths[:-1]), *range(count + 1)),
    )


def with_strings(*keys):
    return [item | {key: json.dumps(item.get(key)) for key in keys} for item in RECORDS]


def as_the_api_logs_them():
    items = json.loads(json.dumps(RECORDS))
    for message in chain.from_iterable(item["messages"] for item in items):
        for call in message.setdefault("tool_calls", []):
            call["function"]["arguments"] = json.dumps(call["function"]["arguments"], indent=1)
    return items


def in_parquet(table):
    pq.write_table(table, "a.parquet", row_group_size=5)
    return "a.parquet"


def filled(items=RECORDS):
    return pa.Table.from_pylist(items)


def by_datasets():
    datasets.Dataset.from_json("a.jsonl", cache_dir="cache").to_parquet("a.parquet")
    return "a.parquet"


def in_file(content, name="b.jsonl"):
    return write(Path(name), content)


SAVED = {
    "windows": lambda: in_file(b"\xef\xbb\xbf" + as_lines(RECORDS).replace(b"\n", b"\r\n\r\n")),
    "unnamed": lambda: in_file(gzip.compress(as_lines(RECORDS).rstrip()), "part-00000.gz"),
    "tools as a string": lambda: in_file(as_lines(with_strings("tools"))),
    "logged": lambda: in_file(as_lines(as_the_api_logs_them())),
    "structs": lambda: in_parquet(filled()),
    "structs and strings": lambda: in_parquet(filled(with_strings("tools"))),
    "strings": lambda: in_parquet(filled(with_strings("tools", "messages"))),
    "exported structs": lambda: in_file(as_lines(filled().to_pylist())),
    "datasets' file": by_datasets,
    "Dataset": lambda: datasets.Dataset.from_list(RECORDS),
    "pandas from Arrow": lambda: filled().to_pandas(integer_object_nulls=True).to_dict("records"),
    "pandas with NaN": lambda: in_file(as_lines(pd.DataFrame(RECORDS).to_dict("records"))),
    "generator": lambda: iter(RECORDS),
}


@pytest.mark.parametrize("form", SAVED)
def test_records_as_people_save_them(form):
    pack(SAVED[form](), shard_bytes=700)
    assert stored() == labelled(RECORDS)


def test_sharegpt_bare_lists_and_roles_in_capitals():
    turns = [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]
    typed = [message | {"role": message["role"].title() + " "} for message in HELLO]
    pack(in_file(as_lines([{"conversations": turns}, HELLO, typed])), field="conversations")
    assert stored() == labelled([{"messages": HELLO}]) * 3


def test_a_role_of_ones_own_is_kept_where_the_template_writes_it():
    pack([[{"role": "Context", "content": "Rain"}, *HELLO]], chat_template=TEMPLATE)
    assert text_of().startswith("<|im_start|>Context\nRain")


def test_a_null_that_is_meant_is_kept():
    item = json.loads(as_lines(RECORDS[:1]))
    item["messages"][1]["tool_calls"][0]["function"]["arguments"]["unit"] = None
    item["tools"][0]["function"]["parameters"]["properties"]["a"]["default"] = None
    pack([item])
    assert '"unit": null' in text_of() and '"default": null' in text_of()


def test_a_template_that_takes_arguments_only_as_a_string():
    calls = "{% for call in message.tool_calls %}{{ '=' + call.function.arguments }}{% endfor %}"
    template = TEMPLATE.replace("<|im_end|>", calls + "<|im_end|>")
    pack(as_the_api_logs_them(), chat_template=template)
    assert '={\n "a": 1\n}' in text_of()


def test_a_records_variables_stand_above_the_jobs():
    items = [{"messages": HELLO}, {"messages": HELLO, "chat_template_kwargs": {"heading": "B"}}]
    pack(items, chat_template=TEMPLATE, chat_variables={"heading": "A"})
    assert [text_of(number)[0] for number in range(2)] == ["A", "B"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b"{", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b'{"messages": "caf\xe9"}', "not UTF-8"),
        ({"text": "a"}, "only text; name the messages with --field"),
        ({"messages": "Hi"}, "not a list of objects"),
        ({"messages": HELLO, "tools": "add"}, "'tools' is not a list"),
        ({"messages": HELLO[:1]}, "no message with the role 'assistant'"),
        ({"messages": [{"content": "Hi"}]}, "message 1 has no role"),
        ({"messages": [{"role": "user", "text": "Hi"}]}, "message 1 has no content"),
        ({"messages": [*HELLO, {"role": "bot", "content": "Hi"}]}, "leaves out its role 'bot'"),
        ({"messages": [HELLO[0], HELLO[1] | {"tool_calls": [{}]}]}, "without a name"),
        ({"messages": [HELLO[0], HELLO[1] | {"weight": 0}]}, "message 2 has a weight"),
        ({"messages": [HELLO[0], HELLO[1] | {"function_call": {}}]}, "function_call"),
        ({"messages": [HELLO[0], HELLO[1] | {"content": 5}]}, "template fails"),
        ({"messages": [HELLO[0], HELLO[1] | {"content": "\ud800"}]}, "surrogate"),
        ({"messages": HELLO, "chat_template_kwargs": {"parse_special": True}}, "no variable"),
        ({"messages": HELLO, "chat_template_kwargs": {"max_length": 1}}, "max_length"),
    ],
    ids=range(17),
)
def test_a_bad_record_is_named_or_skipped(corpus, line, reason):
    line = line if isinstance(line, bytes) else json.dumps(line).encode()
    corpus.write_bytes(as_lines(RECORDS[:4]) + line + b"\n" + as_lines(RECORDS[4:6]))
    with pytest.raises(isotok.InputError, match=f"a.jsonl, line 5: .*{reason}"):
        pack(shard_bytes=900)
    manifest = pack(shard_bytes=900, skip_bad=True)
    assert [each["line"] for shard in manifest["shards"] for each in shard["skipped"]] == [5]
    assert stored() == labelled(RECORDS[:6])


def test_bad_rows_and_items_keep_their_numbers():
    items = [RECORDS[2], {"messages": None}, RECORDS[3], {"messages": HELLO[:1]}]
    odd = [{"id": 1}, {"messages": [{"role": "user", "content": datetime(2020, 1, 1)}]}]
    for folder, inputs, lines in [("a", in_parquet(filled(items)), 2), ("b", items + odd, 4)]:
        (shard,) = pack(inputs, folder, skip_bad=True)["shards"]
        assert [each["line"] for each in shard["skipped"]] == [2, 4, 5, 6][:lines]
        assert stored(folder) == labelled(RECORDS[2:4])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_resuming_and_repair_give_the_same_bytes(corpus, layout):
    options = {"format": layout, "shard_bytes": 900}
    pack(folder="whole", threads=1, **options)
    corpus.write_bytes(as_lines(RECORDS) + b"{\n")
    with pytest.raises(isotok.InputError, match="line 13"):
        pack(**options)
    first = {path: path.stat().st_mtime_ns for path in Path("out").glob("00000.*")}
    corpus.write_bytes(as_lines(RECORDS))
    manifest = pack(threads=3, **options)
    assert contents("out") == contents("whole")
    assert first and first == {path: path.stat().st_mtime_ns for path in first}
    mask = Path("out", manifest["shards"][1]["files"][-1]["name"])
    mask.write_bytes(bytes(mask.stat().st_size))
    with pytest.raises(isotok.FormatError, match=mask.name):
        isotok.pack.open("out").verify()
    pack(**options)
    assert contents("out") == contents("whole")


def test_changed_tools_in_parquet_are_noticed():
    for items in (RECORDS, [RECORDS[0] | {"tools": RECORDS[1]["tools"]}, *RECORDS[1:]]):
        pack(in_parquet(filled(items)))
        assert stored() == labelled(items)


def test_another_template_is_another_job():
    pack()
    before = contents("out")
    for options, reason in [
        ({"chat_template": TEMPLATE}, "another chat template"),
        ({"chat_variables": {"enable_thinking": False}}, "with variables {}"),
        ({"chat": False}, "with --chat"),
    ]:
        with pytest.raises(isotok.InputError, match=reason):
            pack(**options)
    spec = load(QWEN).spec
    config = replace(spec.config, chat_templates={"default": TEMPLATE})
    changed = isotok.Tokenizer(replace(spec, config=config))
    with pytest.raises(isotok.InputError, match="another chat template"):
        isotok.pack.write(changed, "a.jsonl", "out", chat=True)
    assert contents("out") == before


def test_a_repair_renders_the_date_of_the_first_run(monkeypatch):
    class LongAgo(datetime):
        @classmethod
        def now(cls):
            return cls(1999, 12, 31)

    template = "{{ strftime_now('%Y-%m-%d') }}" + TEMPLATE
    with monkeypatch.context() as patch:
        patch.setattr("isotok.pack.chats.datetime", LongAgo)
        pack(chat_template=template)
    before = contents("out")
    Path("out/00000.ids.npy").unlink()
    pack(chat_template=template)
    assert contents("out") == before
    assert text_of().startswith("1999-12-31")


def test_the_work_of_a_ray_task_gives_the_same_bytes(monkeypatch):
    def as_tasks(job, units, tokenizer, cores, address):
        sent = pickle.dumps(tokenizer)
        for unit in units:
            yield cluster._work(*pickle.loads(pickle.dumps((job, sent, unit))))

    monkeypatch.setattr(cluster, "run_units", as_tasks)
    for engine in ("local", "ray"):
        pack(iter(RECORDS), engine, engine=engine, chat_template=TEMPLATE, shard_bytes=900)
    assert contents("ray") == contents("local")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"name": GPT2}, "no default chat template"),
        ({"chat_template": "rag"}, "'rag' is neither Jinja source nor the name"),
        ({"chat_variables": {"tools": []}}, "no variable"),
        ({"add_special_tokens": True}, "leave --add-special-tokens out"),
        ({"chat": False, "chat_template": TEMPLATE}, "pass --chat"),
        ({"chat": False}, "conversations need pack --chat"),
        ({"input_format": "csv"}, "JSONL or Parquet"),
    ],
)
def test_a_job_that_cannot_work_says_why(options, reason):
    with pytest.raises(isotok.InputError, match=reason):
        pack(**options)


def test_the_command():
    Path("t.jinja").write_text(TEMPLATE)
    command = ["pack", "-t", source(QWEN), "a.jsonl", "-o", "out", "--chat"]
    command += ["--chat-template", "t.jinja", "--chat-variables"]
    assert "takes a JSON object" in isotok_cli(*command, "heading=A").err
    assert isotok_cli(*command, '{"heading": "A"}').out.startswith("12 conversations, ")
    assert stored() == labelled(RECORDS, chat_template=TEMPLATE, heading="A")


def test_conversations_laid_out_together_equal_those_laid_out_alone(monkeypatch):
    plain = [[HELLO[0], {"role": "assistant", "content": "word " * n + "."}] for n in range(150)]
    refused = [{"role": "user", "content": "refuse"}, HELLO[1]]
    template = "{{ raise_exception('no') if messages[0].content == 'refuse' }}" + TEMPLATE
    conversations = [*plain[:70], refused, *plain[70:]]
    pack(conversations, "together", chat_template=template, skip_bad=True)
    monkeypatch.setattr("isotok.pack.chats._is_plain", lambda chat: False)
    pack(conversations, "alone", chat_template=template, skip_bad=True)
    assert len(stored("together")) == len(plain)
    assert stored("together") == stored("alone")


@pytest.mark.parametrize("depth", [600, 1200, 30_000])
@pytest.mark.parametrize(
    "record",
    [
        '{"messages": [{"role": "user", "content": "a", "x": DEEP}, ANSWER]}',
        '{"messages": [{"role": "user", "content": "a"}, ANSWER], "tools": [{"x": DEEP}]}',
        '{"messages": [{"role": "user", "content": "a"}, ANSWER], "documents": DEEP}',
    ],
    ids=["message", "tools", "documents"],
)
def test_a_deeply_nested_record_is_skipped(corpus, record, depth):
    line = record.replace("ANSWER", '{"role": "assistant", "content": "b"}')
    line = line.replace("DEEP", "[" * depth + "]" * depth)
    corpus.write_bytes(as_lines(RECORDS[:2]) + line.encode() + b"\n")
    (shard,) = pack(skip_bad=True)["shards"]
    assert [each["line"] for each in shard["skipped"]] == [3]
    assert stored() == labelled(RECORDS[:2])
