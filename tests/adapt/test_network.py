import pytest
import torch
from support.causal_models import SIZE
from transformers import AutoModelForCausalLM

from isotok.adapt.network import Network
from isotok.checkpoint import open_checkpoint


@pytest.mark.parametrize("kind", ["tied", "biased", "capped", "scaled"])
def test_its_logits_and_gradients_are_the_model_s_own(kind, base):
    model = AutoModelForCausalLM.from_pretrained(base(kind))
    ids, everything = torch.tensor([[3, 300, 41, 7]]), torch.arange(SIZE)
    embeddings = model.get_input_embeddings()(ids)
    logits = model(inputs_embeds=embeddings).logits[0]
    pull = torch.randn(logits.shape, generator=torch.Generator().manual_seed(0))
    (expected,) = torch.autograd.grad(logits, embeddings, pull)

    network = Network(open_checkpoint(base(kind)), [SIZE - 1], SIZE)
    embeddings, hidden = network.read(ids)
    rows = network.output_rows(everything)
    ours = network.logits(hidden, rows)
    torch.testing.assert_close(ours, logits, atol=1e-4, rtol=1e-4)
    (gradient,) = torch.autograd.grad(hidden, embeddings, pull * network.slopes(ours) @ rows)
    torch.testing.assert_close(gradient, expected, atol=1e-2, rtol=1e-3)


def test_it_writes_on_in_old_tokens_and_always_alike(base):
    network = Network(open_checkpoint(base("tied")), range(100, SIZE + 9), SIZE + 9)
    random = torch.get_rng_state()
    rows = network.continued([[3, 4], [3, 4], [5, 6]], 30)
    assert [(row[:2], len(row)) for row in rows] == [([3, 4], 30), ([3, 4], 30), ([5, 6], 30)]
    assert rows[0] != rows[1] and max(map(max, rows)) < 100
    assert rows == network.continued([[3, 4], [3, 4], [5, 6]], 30)
    assert torch.equal(torch.get_rng_state(), random)
