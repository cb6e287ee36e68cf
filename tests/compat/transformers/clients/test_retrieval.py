"""Embedding, reranking and chunking libraries, beside the same with the stock tokenizer."""

import chonkie
import pytest
from sentence_transformers import CrossEncoder, SentenceTransformer
from support.auto_tokenizers import GPT2, assert_same, pair, plain
from support.shared_data import load, ntrex_lines

from isotok.compat.transformers import wrap


@pytest.fixture(scope="module")
def texts():
    return [*ntrex_lines("eng")[:6], *ntrex_lines("rus")[:2], "long " * 600]


def test_sentence_transformers_embeds_and_saves(texts, tmp_path):
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    wanted = plain(model.encode(texts))
    model[0].processor = ours = wrap(model.tokenizer)
    assert model.tokenizer is ours
    assert plain(model.encode(texts)) == wanted
    model.save(str(tmp_path), create_model_card=False)
    assert plain(SentenceTransformer(str(tmp_path)).encode(texts)) == wanted


def test_a_cross_encoder_ranks(texts):
    model = CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2")
    wanted = model.rank("Who are the AMs?", texts)
    model[0].processor = ours = wrap(model.tokenizer)
    assert model.tokenizer is ours
    assert model.rank("Who are the AMs?", texts) == wanted


@pytest.mark.parametrize("kind", ["transformers", "tokenizers", "isotok"])
@pytest.mark.parametrize(
    "chunker", [chonkie.TokenChunker, chonkie.RecursiveChunker, chonkie.SentenceChunker]
)
def test_chonkie(chunker, kind, texts):
    def chunks(tok):
        cutter, text = chunker(tokenizer=tok, chunk_size=40), " ".join(texts)
        rows = [cutter.chunk(text), *cutter.chunk_batch([text, ""])]
        return [[(c.text, c.start_index, c.token_count) for c in row] for row in rows]

    stock, ours = pair(GPT2)
    kinds = {"transformers": ours, "tokenizers": ours.backend_tokenizer, "isotok": load(GPT2)}
    assert len(assert_same((stock, kinds[kind]), chunks)[0]) > 5
