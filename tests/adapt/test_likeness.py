import numpy as np
import pytest
import torch

from isotok.adapt.likeness import likeness
from isotok.adapt.ngrams import Ngrams


@pytest.mark.parametrize("rows_at_once", [2, 1024])
def test_a_row_shares_in_those_of_tokens_with_the_same_company(rows_at_once, monkeypatch):
    monkeypatch.setattr("isotok.adapt.likeness._ROWS_AT_ONCE", rows_at_once)
    # 4 and 6 stand between 0 and 1, and 5 and 7 between 2 and 3.
    ids = np.array([0, 4, 1, 2, 5, 3, 0, 6, 1, 2, 7, 3, 0, 4, 1])
    shared = likeness(Ngrams(ids, 8), torch.arange(4, 8)).shared(torch.eye(4))
    torch.testing.assert_close(shared, torch.eye(4)[[2, 3, 0, 1]])


@pytest.mark.parametrize("new_ids", [[1], [1, 2]])
def test_a_token_that_is_alone_or_never_seen_shares_in_nothing(new_ids):
    found = likeness(Ngrams(np.array([0, 1, 0]), 3), torch.tensor(new_ids))
    assert not found.shared(torch.ones(len(new_ids), 2)).any()
