"""The site and its decks, in headless Chromium without a network."""

import re

import pytest

from helpers.course import notebooks
from tests.course.browser import open_offline_page, requires_chromium, requires_npm
from tests.course.small_course import ROOT, run_module

pytestmark = [pytest.mark.slow, requires_chromium, requires_npm]
every_lecture = pytest.mark.parametrize(
    "lecture", notebooks.find_lectures(), ids=notebooks.get_lecture_number
)

# Returns the start of the text of each element under `root` that is clipped or scrolls sideways.
FIND_OVERFLOW = """root => [root, ...root.querySelectorAll("div, pre, table, .katex-display")]
    .filter(element => element.clientWidth && element.scrollWidth > element.clientWidth + 2)
    .map(element => element.textContent.trim().slice(0, 80))"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("build")
    options = ["--fail-on-warning", "--quiet", "-c", "docs/site", "-d", directory / "doctrees"]
    result = run_module(ROOT, "sphinx", *options, ".", directory / "site")
    assert result.returncode == 0, result.stderr
    return directory / "site"


@pytest.fixture(scope="module")
def page():
    with open_offline_page() as page:
        yield page


def open_file(page, path, width=1280):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(path.as_uri())
    page.evaluate("window.mathReady")


def assert_formulas_are_rendered(page):
    assert page.locator(".katex-error").all_text_contents() == []
    assert page.locator(".math .katex").count() == page.locator(".math").count() > 0
    assert page.evaluate(
        "[...document.fonts].some(font => /KaTeX/.test(font.family) && font.status == 'loaded')"
    )


@every_lecture
def test_lecture_page_renders_formulas_without_overflow(site, page, lecture):
    open_file(page, site / "notebooks" / f"{lecture.stem}.html")
    assert_formulas_are_rendered(page)
    assert page.locator("article details").count() > 0
    assert page.locator("article details[open]").count() == 0
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    page.wait_for_timeout(100)
    assert page.locator("article.bd-article").evaluate(FIND_OVERFLOW) == []


@every_lecture
def test_lecture_page_links_to_notebook_and_deck(site, page, lecture):
    open_file(page, site / "notebooks" / f"{lecture.stem}.html")
    download, slides = page.locator(".lecture-links a").all()
    copy = site / "notebooks" / download.get_attribute("href")
    assert copy.read_bytes() == lecture.read_bytes()
    slides.click()
    page.wait_for_url((site / "slides" / f"{lecture.stem}.html").as_uri())


@every_lecture
def test_deck_advances_and_every_slide_fits(site, page, lecture):
    open_file(page, site / "slides" / f"{lecture.stem}.html")
    page.wait_for_function("() => Reveal.isReady()")
    assert page.get_by_role("heading", level=1).is_visible()
    page.keyboard.press("ArrowRight")
    assert page.evaluate("Reveal.getIndices().h") == 1
    assert not page.get_by_role("heading", level=1).is_visible()
    # Lay out all slides at once, which is much faster than visiting each.
    page.add_style_tag(content=".slides > section { display: block !important }")
    page.evaluate("new Promise(requestAnimationFrame).then(() => document.fonts.ready)")
    page.wait_for_function(
        """() => [...document.querySelectorAll(".content")].every(content => {
            const height = content.offsetHeight * content.style.scale;
            return content.style.scale > 0.6 && height > 0 && height <= 721;
        })"""
    )
    assert page.locator(".slides").evaluate(FIND_OVERFLOW) == []
    assert_formulas_are_rendered(page)


@pytest.mark.parametrize("width", [375, 1280])
def test_manual_fits_the_screen(site, page, width):
    for path in sorted((ROOT / "docs").glob("*.md")):
        open_file(page, site / "docs" / f"{path.stem}.html", width)
        assert page.locator(".katex-error").all_text_contents() == []
        assert page.locator("article.bd-article").evaluate(FIND_OVERFLOW) == [], path.name


def test_dataframe_columns_are_separated(site, page):
    open_file(page, site / "notebooks/02_corn_yield.html")
    cell = page.locator(".dataframe td").first
    assert cell.evaluate("cell => parseFloat(getComputedStyle(cell).paddingLeft)") >= 8


def test_site_has_no_homework_or_remote_resource(site):
    assert [path.name for path in site.rglob("hw*")] == []
    remote = re.compile(r'<(?:script|link|img)\b[^>]*(?:src|href)="(?:https?:)?//')
    pages = site.rglob("*.html")
    assert [path.name for path in pages if remote.search(path.read_text("utf-8"))] == []
