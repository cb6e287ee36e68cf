"""vLLM's own layers with the plugin, each against the same layer without it.

These need vLLM, so `.ci/vllm` runs them, and the file's name keeps them out of the usual run.
"""

import asyncio
import copy
import json
import os
import pickle
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from unittest import mock

import numpy as np
import pytest
import tokenizers
import torch
from support.shared_data import data_path, ntrex_documents
from support.vllm_layers import config_of, engine_steps, model_folder, outputs, started

# isort: split
from vllm import SamplingParams
from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.reasoning import ReasoningParserManager
from vllm.renderers import ChatParams, TokenizeParams, renderer_from_config
from vllm.renderers.registry import RendererRegistry
from vllm.tool_parsers import ToolParserManager
from vllm.v1.structured_output.backend_guidance import GuidanceBackend
from vllm.v1.structured_output.backend_outlines import OutlinesBackend
from vllm.v1.structured_output.backend_types import StructuredOutputOptions
from vllm.v1.structured_output.backend_xgrammar import XgrammarBackend

import isotok
from isotok.compat.tokenizers import Tokenizer as Backend
from isotok.compat.vllm import streaming

os.environ["ISOTOK_VLLM"] = "1"

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
FOLDERS = {
    "qwen3": ("qwen3", {"model_type": "qwen3"}),
    "llama3": ("llama3_1", {"model_type": "llama"}),
    "llama2": ("llama2", {"model_type": "llama"}),
    "gemma3": ("gemma3", {"model_type": "gemma3_text"}),
    # vLLM chooses a prompt format and a renderer of its own for this architecture.
    "deepseek": (
        "deepseek_v3",
        {
            "model_type": "deepseek_v32",
            "architectures": ["DeepseekV32ForCausalLM"],
            "index_topk": 8,
        },
    ),
}
MODELS = [*FOLDERS, SMOL]
ODD_TEXTS = ["a", " ", "  two  spaces \r\n\t", "e\u0301 ﬁ 👩‍👩‍👧 𒀀 \ufffd \0", "it 's , no ."]
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]
CALL = {
    "id": "1",
    "type": "function",
    "function": {"name": "weather", "arguments": '{"city": "é"}'},
}


@pytest.fixture(scope="module")
def renderers(tmp_path_factory):
    """For a model, the stock renderer and the plugin's."""

    @cache
    def make(model, **options):
        if model in FOLDERS:
            vocabulary, config = FOLDERS[model]
            folder = tmp_path_factory.mktemp(model)
            model = model_folder(folder, data_path(f"vocab/{vocabulary}"), **config)
        config = config_of(model, **options)
        mine = renderer_from_config(config)
        original = RendererRegistry.load_renderer.__wrapped__
        with mock.patch.object(RendererRegistry, "load_renderer", original):
            stock = renderer_from_config(config)
        assert type(mine) is type(stock)
        if stock.tokenizer is not None:
            assert type(stock.tokenizer._tokenizer) is tokenizers.Tokenizer
            assert type(mine.tokenizer._tokenizer) is Backend
        return stock, mine

    return make


@cache
def texts():
    return [*ODD_TEXTS, *(document[:300] for document in ntrex_documents(every=1000))]


def same(pair, job):
    expected, got = map(job, pair)
    assert got == expected
    return got


def timeless(prompts):
    return [{k: v for k, v in prompt.items() if k != "arrival_time"} for prompt in prompts]


def streamed(renderer, prompt_ids, ids, **sampling):
    processor = started(renderer.tokenizer, prompt_ids, **sampling)
    return outputs(processor, engine_steps(ids, sampling.get("logprobs")))


@pytest.mark.parametrize("model", [*MODELS, EMBEDDER])
def test_the_tokenizer(renderers, model):
    pair = [renderer.tokenizer for renderer in renderers(model)]
    for name in (
        *("all_special_ids", "all_special_tokens", "bos_token_id", "eos_token_id", "pad_token_id"),
        *("is_fast", "vocab_size", "max_token_id", "max_chars_per_token", "truncation_side"),
        "name_or_path",
    ):
        assert getattr(pair[1], name) == getattr(pair[0], name), name
    same(pair, lambda tok: (len(tok), tok.get_vocab(), tok.get_added_vocab()))
    same(pair, lambda tok: tok.num_special_tokens_to_add())
    same(pair, lambda tok: dict(tok(texts(), texts()[::-1], truncation=True, max_length=50)))
    rows = same(pair, lambda tok: [tok.encode(text) for text in texts()])
    same(pair, lambda tok: [tok.decode(ids, skip_special_tokens=True) for ids in rows])
    tokens = same(pair, lambda tok: list(map(tok.convert_ids_to_tokens, rows)))
    same(pair, lambda tok: list(map(tok.convert_tokens_to_string, tokens)))
    assert same(pair, lambda tok: list(map(tok.convert_tokens_to_ids, tokens))) == rows


@pytest.mark.parametrize("model", [SMOL, "deepseek"])
def test_each_copy_and_each_thread_runs_on_isotok(renderers, model):
    stock, mine = (renderer.tokenizer for renderer in renderers(model))
    for twin in (mine, copy.copy(mine), copy.deepcopy(mine), pickle.loads(pickle.dumps(mine))):
        assert type(twin).__name__ == type(stock).__name__
        assert type(twin._tokenizer) is Backend
        (encoding,) = twin("some text").encodings
        assert not isinstance(encoding, tokenizers.Encoding)
        assert encoding.ids == stock.encode("some text")


def test_threads_that_truncate_differently(renderers):
    def job(renderer):
        def encode(n):
            return renderer.tokenizer.encode(
                texts()[n % 99], truncation=True, max_length=n % 37 + 2
            )

        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(encode, range(2000)))

    same(renderers(SMOL), job)


@pytest.mark.parametrize("model", [*MODELS, EMBEDDER])
def test_completion_prompts(renderers, model):
    pair = renderers(model)
    for options in (
        {},
        {"add_special_tokens": False, "do_lower_case": True},
        {"return_token_offsets": True},
        {"truncate_prompt_tokens": 7},
        {"truncate_prompt_tokens": 7, "truncation_side": "right", "return_token_offsets": True},
        {"truncate_prompt_tokens": -1, "max_total_tokens": 20},
    ):
        params = TokenizeParams(**{"max_total_tokens": 4096} | options)

        def job(renderer, params=params):
            return timeless(renderer.render_cmpl([{"prompt": text} for text in texts()], params))

        prompts = same(pair, job)
        longest = max(len(prompt["prompt_token_ids"]) for prompt in prompts)
        limit = {7: 7, -1: 20}.get(params.truncate_prompt_tokens)
        assert longest == limit or (not limit and longest > 20)


def test_a_prompt_that_is_too_long_is_refused_alike(renderers):
    def refusal(renderer):
        with pytest.raises(Exception, match="maximum context length") as raised:
            renderer.render_cmpl([{"prompt": "word " * 30}], TokenizeParams(max_total_tokens=20))
        return raised.type, str(raised.value)

    same(renderers(SMOL), refusal)


@pytest.mark.parametrize("model", MODELS)
def test_chat_prompts(renderers, model):
    pair = renderers(model)
    turns = [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts())]
    spelled = {"role": "user", "content": f"a {pair[0].tokenizer.eos_token} b"}
    chats = [turns[:1], turns[:41], [spelled]]
    variables = {"add_generation_prompt": True, "enable_thinking": False}
    if model in ("qwen3", "llama3", "deepseek"):
        variables["tools"] = TOOLS
        call = {"role": "assistant", "content": "", "tool_calls": [CALL]}
        chats.append([turns[0], call, {"role": "tool", "content": "20°", "tool_call_id": "1"}])
    template = None
    if model == "llama2":
        template = data_path("templates/mistralai-Mistral-Nemo-Instruct-2407.jinja").read_text()
    params = ChatParams(chat_template=template, chat_template_kwargs=variables)
    expected = same(pair, lambda r: timeless(r.render_chat(copy.deepcopy(chats), params)[1]))
    assert len(expected[1]["prompt_token_ids"]) > 1000
    assert timeless(asyncio.run(pair[1].render_chat_async(chats, params))[1]) == expected


def test_an_audio_prompt(renderers):
    def job(renderer):
        audio = {"audio": (np.zeros(16_000, np.float32), 16_000)}
        prompt = {
            "encoder_prompt": {"prompt": "", "multi_modal_data": audio},
            "decoder_prompt": {"prompt": "<|startoftranscript|><|hi|><|transcribe|> नमस्ते"},
        }
        (inputs,) = renderer.render_cmpl([prompt])
        return [inputs[side]["prompt_token_ids"] for side in ("encoder_prompt", "decoder_prompt")]

    assert all(same(renderers("openai/whisper-tiny"), job))


def test_options_that_change_the_tokenizer(renderers):
    assert renderers(SMOL, skip_tokenizer_init=True)[1].tokenizer is None
    # This adds a token, so the model is one whose stock tokenizer no other test uses.
    pair = renderers("llama2", enable_prompt_embeds=True)
    same(pair, lambda r: (r.tokenizer.get_added_vocab(), r.tokenizer.encode("a<prompt_embeds>b")))
    assert "<prompt_embeds>" in pair[1].tokenizer.get_added_vocab()


@pytest.mark.parametrize("model", MODELS)
def test_streamed_text(renderers, model):
    pair = renderers(model)
    encode = pair[0].tokenizer.encode
    for text in texts()[len(ODD_TEXTS) :]:
        ids = encode(text, add_special_tokens=False)
        steps = same(pair, lambda r, ids=ids: streamed(r, [], ids))
        assert "".join(step.text for step in steps) == pair[0].tokenizer.decode(ids) != ""
        same(pair, lambda r, ids=ids: streamed(r, ids[:5], ids[5:], logprobs=3))
        stop = text[len(text) // 2 :][:3]
        same(pair, lambda r, ids=ids, stop=stop: streamed(r, ids[:2], ids[2:], stop=stop))


@pytest.mark.parametrize("model", MODELS)
def test_streams_of_any_ids(renderers, model):
    """Special tokens, parts of characters, and the ids of a model's padded rows."""
    pair, rng = renderers(model), random.Random(1)
    tokenizer = pair[0].tokenizer
    kinds = [
        range(len(tokenizer)),
        range(500),
        range(len(tokenizer), len(tokenizer) + 50),
        sorted(tokenizer.get_added_vocab().values()),
        tokenizer.encode("𒀀 🙂\ufffd"),
    ]
    for _ in range(300):
        ids = [rng.choice(rng.choice(kinds)) for _ in range(20)]
        cut = rng.randrange(8)
        sampling = {
            "skip_special_tokens": rng.random() < 0.5,
            "spaces_between_special_tokens": rng.random() < 0.5,
            # vLLM itself fails on the logprob of an id without a token, if spaces are metaspaces.
            "logprobs": None if model == "llama2" and max(ids) >= len(tokenizer) else 2,
        }
        expected, got = (streamed(r, ids[:cut], ids[cut:], **sampling) for r in pair)
        assert got == expected, (ids, cut, sampling)
        assert all(step.logprobs for step in got) == bool(sampling["logprobs"])


def test_other_users_of_the_stream_class_are_served(renderers):
    backend = renderers(SMOL)[0].tokenizer._tokenizer
    first, *rest = backend.encode("one two three").ids
    stream = tokenizers.decoders.DecodeStream([first], skip_special_tokens=False)
    twin = copy.copy(stream)
    assert stream.step(backend, rest) == " two three"
    assert twin.step(backend, rest[1]) == " three"


def test_a_vllm_that_would_stream_nothing_is_refused(renderers, monkeypatch):
    config = renderers(SMOL)[0].config
    bound_early = mock.Mock(decoders=mock.Mock(DecodeStream=streaming._StockStream))
    monkeypatch.setattr("vllm.v1.engine.detokenizer.tokenizers", bound_early)
    with pytest.raises(isotok.UnsupportedError, match="does not stream text"):
        renderer_from_config(config)


def test_a_tokenizer_with_code_of_its_own_is_refused(tmp_path):
    shutil.copy(data_path("vocab/mistral/tekken_240718.json"), tmp_path / "tekken.json")
    model = tmp_path / "model"
    model.mkdir()
    config = config_of(
        model_folder(model, data_path("vocab/llama2"), model_type="llama"),
        tokenizer=str(tmp_path),
        tokenizer_mode="mistral",
    )
    with pytest.raises(isotok.UnsupportedError, match=r"MistralTokenizer.*unset ISOTOK_VLLM"):
        renderer_from_config(config)


@pytest.mark.parametrize("model", [SMOL, "llama2"])
@pytest.mark.parametrize("kind", [XgrammarBackend, GuidanceBackend, OutlinesBackend])
def test_structured_output(renderers, model, kind):
    def masks(renderer):
        tokenizer = renderer.tokenizer
        backend = kind(renderer.config, tokenizer=tokenizer, vocab_size=len(tokenizer))
        grammar = backend.compile_grammar(StructuredOutputOptions.JSON, json.dumps(SCHEMA))
        # The backends' own masks are in pinned memory, which takes a GPU.
        mask, found = torch.full((1, -(-len(tokenizer) // 32)), -1, dtype=torch.int32), []
        for token_id in tokenizer.convert_tokens_to_ids(['{"', "city", '":"', "P", '"}']):
            grammar.fill_bitmask(mask, 0)
            found.append(mask.tolist())
            assert grammar.accept_tokens("0", [token_id])
        return found

    first, *_, inside_a_string, _ = same(renderers(model), masks)
    assert first != inside_a_string


def test_bad_words(renderers):
    def banned(renderer):
        params = SamplingParams(bad_words=["Paris", "नमस्ते"])
        params.update_from_tokenizer(renderer.tokenizer)
        return params.bad_words_token_ids

    assert same(renderers("qwen3"), banned)


def test_tool_and_reasoning_parsers(renderers):
    call = '{"name": "weather", "arguments": {"city": "東京"}}'
    answer = f"<think>\nनमस्ते\n</think>\n\n<tool_call>\n{call}\n</tool_call>"

    def parsed(renderer):
        tokenizer = renderer.tokenizer
        request = ChatCompletionRequest(messages=[], model="any", tools=TOOLS)
        ids = tokenizer.encode(answer)
        text = "".join(step.text for step in streamed(renderer, [], ids))
        reasoner = ReasoningParserManager.get_reasoning_parser("qwen3")(tokenizer)
        reasoning, _ = reasoner.extract_reasoning(text, request)
        tools = ToolParserManager.get_tool_parser("hermes")(tokenizer)
        (found,) = tools.extract_tool_calls(text, request).tool_calls
        return reasoning.strip(), reasoner.is_reasoning_end(ids), found.function.arguments

    assert same(renderers("qwen3"), parsed) == ("नमस्ते", True, '{"city": "東京"}')


def in_a_new_process(program, **environment):
    program = f"from vllm.plugins import load_general_plugins\n{program}"
    command = [sys.executable, "-c", program]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_without_the_switch_nothing_changes():
    program = """
import sys, tokenizers
before = tokenizers.decoders.DecodeStream
load_general_plugins()
loaded = [name for name in sys.modules if name.startswith("isotok.compat.")]
assert loaded == ["isotok.compat.vllm"], loaded
from vllm.renderers.registry import RendererRegistry
assert not hasattr(RendererRegistry.load_renderer, "__wrapped__")
assert tokenizers.decoders.DecodeStream is before
"""
    result = in_a_new_process(program, ISOTOK_VLLM="")
    assert result.returncode == 0, result.stderr


def test_two_tokenizers_cannot_both_be_chosen():
    result = in_a_new_process("load_general_plugins()", VLLM_USE_FASTOKENS="1")
    assert "VLLM_USE_FASTOKENS and ISOTOK_VLLM each choose a tokenizer" in result.stderr
