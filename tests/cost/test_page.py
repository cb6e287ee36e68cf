"""report.html in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from support.shared_data import data_path, load

from isotok.cost import Corpus, measure, write_report

GPT2, T5, XLMR = "openai-community/gpt2", "google-t5/t5-small", "FacebookAI/xlm-roberta-base"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    program = next(found, None)
    if not program:
        pytest.skip("needs Chromium on PATH; on Debian, apt install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and checks afterwards that it asked for nothing and raised nothing."""
    pages, requests, errors = [], [], []

    def show(corpus="built-in", viewport=DESKTOP, scripts=True, **options):
        tokenizers = {name: load(name) for name in (GPT2, T5, XLMR)}
        report = measure(corpus, tokenizers, cross_check=False, **options)
        page = browser.new_page(viewport=viewport, offline=True, java_script_enabled=scripts)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(write_report(report, tmp_path)[0].as_uri())
        pages.append(page)
        return page, report

    yield show
    assert (requests, errors) == ([page.url for page in pages], [])
    for page in pages:
        page.close()


def codes(page):
    return [
        name.split()[-1].lower()
        for name in page.locator(".heat tbody th:visible").all_text_contents()
    ]


def test_sorting_filtering_and_measures(show):
    page, report = show(prices={"gpt2": 2}, context=1000)
    section = report.sections[0]
    dearest = [row.lang for row in sorted(section.column(GPT2), key=lambda row: -row.ratio)]
    heading = page.locator(".heat thead").get_by_role("button", name="gpt2")
    heading.click()
    assert codes(page) == dearest
    heading.click()
    assert codes(page) == dearest[::-1]
    page.get_by_role("button", name="t5-small").click()
    lossy = {row.lang for row in section.column(T5) if row.lossy}
    assert "hi" in lossy and {*codes(page)[-len(lossy) :]} == lossy
    page.get_by_role("searchbox").fill("thai")
    assert codes(page) == ["th"]
    thai, cell = report.row(GPT2, "th"), page.locator(".heat tbody tr:visible td").first
    for button, text in [("Tokens", f"{thai.tokens:,}"), ("Money", f"{thai.cost:,.2f}")]:
        page.get_by_role("button", name=button).click()
        assert cell.inner_text() == text


def test_the_chart_draws_the_intervals_to_scale(show):
    page, report = show()
    page.locator(".heat").get_by_role("button", name="Hindi hi", exact=True).click()
    entries = page.locator(".entry")
    assert entries.locator(".who strong").all_inner_texts() == [
        "xlm-roberta-base",
        "gpt2",
        "t5-small",
    ]
    assert "lossy" in entries.last.inner_text()
    row = report.row(GPT2, "hi")
    bar, whisker = (entries.nth(1).locator(part).bounding_box() for part in (".bar", ".whisker"))
    ends = [whisker["x"] - bar["x"], whisker["x"] + whisker["width"] - bar["x"]]
    drawn = [end / bar["width"] * row.ratio for end in ends]
    assert drawn == pytest.approx([row.ratio_low, row.ratio_high], abs=0.02)


@pytest.mark.parametrize(("lang", "name"), [("ar", "Arabic"), ("hi", "Hindi"), ("th", "Thai")])
def test_colouring_keeps_the_shape_and_direction_of_the_text(show, lang, name):
    page, report = show(langs=[lang])
    page.get_by_role("combobox").select_option(label=name)
    sentence = page.locator(".pair", has_text="gpt2").locator(".sentence").last
    assert sentence.text_content() == report.sections[0].spot.texts[lang]
    assert sentence.get_attribute("dir") == ("rtl" if lang == "ar" else "ltr")
    # Letters that no longer joined would take another width.
    coloured, plain = sentence.evaluate(
        """node => {
            node.style.width = "max-content";
            const before = node.getBoundingClientRect().width;
            node.textContent = node.textContent;
            return [before, node.getBoundingClientRect().width];
        }"""
    )
    assert coloured == pytest.approx(plain, abs=1.5)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_all_of_ntrex_stays_usable(show, viewport):
    page, _ = show(data_path("ntrex"), viewport, limit=5)
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
    assert len(codes(page)) == 129
    frame = page.locator(".tall")
    frame.evaluate("node => node.scrollTo(9999, 9999)")
    box = frame.bounding_box()
    assert box["height"] < viewport["height"]
    assert page.locator(".heat thead th").last.bounding_box()["y"] == pytest.approx(box["y"], abs=2)
    assert page.locator(".heat tbody th").last.bounding_box()["x"] == pytest.approx(box["x"], abs=2)


def test_findings_and_tables_need_no_script(show):
    page, _ = show(scripts=False)
    assert "Tamil with gpt2" in page.locator(".finding").first.inner_text()
    assert len(codes(page)) == 14


def test_users_text_stays_text(show):
    text = '</script><!-- <b title="x">&amp; {{ 1 }}'
    page, _ = show(Corpus(text, {"en": [text], text: [text * 2]}))
    assert page.locator("b").count() == 0
    assert page.locator(".corpus strong").inner_text() == f"{text}:"
    assert page.locator(".pair", has_text="gpt2").locator(".sentence").first.text_content() == text


def test_one_language_and_a_baseline_without_tokens(show):
    page, _ = show(Corpus("c", {"en": ["\u200b"]}))
    assert page.locator(".entry").count() == 3
