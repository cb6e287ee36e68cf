"""The part of the plugin that runs without vLLM. `check_layers.py` has the rest."""

import os
import subprocess
import sys

import pytest

import isotok
from isotok.compat.vllm import register


@pytest.mark.parametrize("setting", [{}, {"ISOTOK_VLLM": ""}, {"ISOTOK_VLLM": "0"}])
def test_without_the_switch_nothing_is_imported(setting):
    program = """
import sys, isotok
before = set(sys.modules)
from isotok.compat.vllm import register
register()
print(*sorted(sys.modules.keys() - before))
"""
    environment = {k: v for k, v in os.environ.items() if k != "ISOTOK_VLLM"} | setting
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.split() == ["isotok.compat", "isotok.compat.vllm"]


def test_a_setting_that_is_neither_on_nor_off_is_refused(monkeypatch):
    monkeypatch.setenv("ISOTOK_VLLM", "false")
    with pytest.raises(isotok.InputError, match="set it to 1"):
        register()
