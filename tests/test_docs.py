"""The manual's Python examples run, its signatures are true, and its links lead somewhere."""

import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.shared_data import source

import isotok
from isotok.formats import convert
from isotok.verify import Comparison

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/*.md")])


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def api_section(heading):
    text = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def as_documented(name, value):
    """A function with its parameters, in backticks. Anything else is only named."""
    if not inspect.isfunction(value):
        return f"`{name}`"
    parameters = [
        p.replace(annotation=p.empty, default=... if inspect.isfunction(p.default) else p.default)
        for p in inspect.signature(value).parameters.values()
        if p.name != "self"
    ]
    return f"`{name}{inspect.Signature(parameters)}`".replace("'", '"').replace("Ellipsis", "...")


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    if page.name == "tiktoken.md":
        source("o200k_base")  # Points the cache at the test data, so that nothing is downloaded.
    script = tmp_path / "examples.py"
    script.write_text("\n".join(examples(page)), encoding="utf-8")
    result = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_exist(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [p.name for p in ROOT.glob("docs/*.md") if f"(docs/{p.name})" not in readme] == []


@pytest.mark.parametrize("name", ["isotok", *(f"isotok.{n}" for n in sorted(isotok._SUBPACKAGES))])
def test_the_api_page_has_every_public_name(name):
    module, section = importlib.import_module(name), api_section(name)
    entries = {public: getattr(module, public) for public in module.__all__}
    if module is isotok:
        for members in (vars(isotok.Tokenizer), vars(isotok.Batch)):
            entries |= {key: value for key, value in members.items() if not key.startswith("_")}
        entries |= {"Tokenizer": isotok.Tokenizer.__init__, "__call__": isotok.Tokenizer.__call__}
    if name == "isotok.verify":
        entries |= {"Comparison": Comparison.__init__, "run": Comparison.run}
    wanted = [as_documented(*entry) for entry in entries.items()]
    assert [text for text in wanted if text not in section] == []


def test_the_api_page_has_convert():
    assert as_documented("isotok.formats.convert", convert) in api_section("Other modules")
