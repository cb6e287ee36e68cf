"""Real models give with the drop-in what they give with the stock tokenizer."""

import llguidance
import llguidance.hf
import pytest
import torch
import transformers
from support.auto_tokenizers import SMOL, assert_same, fresh_pair, pair

CHAT = [{"role": "user", "content": "Count from one to ten in words."}]


@pytest.fixture(scope="module")
def smol():
    return transformers.AutoModelForCausalLM.from_pretrained(SMOL, dtype=torch.float32)


def run_pipeline(task, name, *inputs, **options):
    model = transformers.pipeline(task, name).model

    def run(tok):
        pipeline = transformers.pipeline(task, model, tokenizer=tok)
        assert type(pipeline.tokenizer) is type(tok)
        return pipeline(*inputs, **options)

    return assert_same(fresh_pair(name), run)


def test_text_generation_in_batches():
    prompts = ["Hello, my name is", "The capital of France is a city that"]
    options = {"max_new_tokens": 6, "do_sample": False, "batch_size": 2}
    results = run_pipeline("text-generation", "distilbert/distilgpt2", prompts, **options)
    assert results[1][0]["generated_text"].startswith(prompts[1] + " ")


def test_text_generation_of_a_chat():
    [result] = run_pipeline("text-generation", SMOL, CHAT, max_new_tokens=6, do_sample=False)
    assert result["generated_text"][-1]["role"] == "assistant"


def test_fill_mask():
    text = "Paris is the [MASK] of France."
    results = run_pipeline("fill-mask", "distilbert/distilbert-base-uncased", text)
    assert results[0]["token_str"] == "capital"


@pytest.mark.parametrize("options", [{"aggregation_strategy": "first"}, {"stride": 16}])
def test_named_entities(options):
    text = "Ángela Merkel met Wolfgang in Düsseldorf. " * (50 if "stride" in options else 1)
    options = {"aggregation_strategy": "simple"} | options
    entities = run_pipeline("ner", "dslim/bert-base-NER", text, **options)
    assert text[entities[-1]["start"] : entities[-1]["end"]] == "Düsseldorf"


def test_question_answering_over_windows():
    name = "distilbert/distilbert-base-cased-distilled-squad"
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(name)
    context = "It rained all day. " * 20 + "Zoë lives in São Paulo. " + "The café was shut. " * 20

    def answer(tok):
        inputs = tok(
            "Where does Zoë live?",
            context,
            truncation="only_second",
            max_length=64,
            stride=16,
            padding=True,
            return_overflowing_tokens=True,
            return_tensors="pt",
        )
        output = model(inputs.input_ids, inputs.attention_mask)
        rows = range(len(inputs.input_ids))
        outside = torch.tensor([[side != 1 for side in inputs.sequence_ids(row)] for row in rows])
        starts, ends = (logits.masked_fill(outside, -99).max(1) for logits in output.values())
        row = int((starts.values + ends.values).argmax())
        first, last = (inputs.token_to_chars(row, int(s.indices[row])) for s in (starts, ends))
        return inputs, context[first.start : last.end]

    assert assert_same(pair(name), answer)[1] == "São Paulo"


def test_generate_with_stop_strings_and_a_streamer(smol):
    def generate(tok):
        inputs = tok("one, two, three,", return_tensors="pt")
        streamer = transformers.TextIteratorStreamer(tok, skip_prompt=True)
        options = {"stop_strings": ["ix, s"], "tokenizer": tok, "streamer": streamer}
        # Stock's table of tokens for the stop strings is kept for the next tokenizer too.
        transformers.generation.stopping_criteria.STOP_STRING_EMBEDDING_CACHE.clear()
        ids = smol.generate(**inputs, **options, max_new_tokens=20, do_sample=False)
        return tok.batch_decode(ids), list(streamer)

    texts, parts = assert_same(pair(SMOL), generate)
    assert texts == ["one, two, three, four, five, six, seven"]
    assert "".join(parts) == " four, five, six, seven"


def test_llguidance_holds_a_model_to_a_pattern(smol):
    def generate(tok):
        grammar = llguidance.LLMatcher.grammar_from_regex(r"Número [0-9]{3}")
        matcher = llguidance.LLMatcher(llguidance.hf.from_tokenizer(tok), grammar)
        ids = tok.apply_chat_template(CHAT, add_generation_prompt=True).input_ids
        prompt_length, masks = len(ids), []
        while not matcher.is_stopped():
            masks.append(matcher.compute_logit_bias())
            allowed = torch.tensor(list(masks[-1])) > 0
            logits = smol(torch.tensor([ids])).logits[0, -1]
            ids.append(int(logits.masked_fill(~allowed, -torch.inf).argmax()))
            assert matcher.consume_token(ids[-1])
        return tok.decode(ids[prompt_length:]), masks

    assert assert_same(pair(SMOL), generate)[0].startswith("Número ")
