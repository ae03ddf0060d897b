import re
from html import unescape

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from helpers.course import notebooks
from helpers.course.slides import split_into_slides
from helpers.course.static_lecture import read_static_lecture
from tests.course.small_course import write_notebook


def render_html(cells):
    return "".join(block.html for slide in split_into_slides(cells) for block in slide)


def split_text(*sources):
    slides = split_into_slides([new_markdown_cell(source) for source in sources])
    return [[block.text for block in slide] for slide in slides]


def find_alt_texts(html):
    return [unescape(text) for text in re.findall(r'<img alt="(.*?)"', html)]


@pytest.mark.parametrize("lecture", notebooks.find_lectures(), ids=notebooks.get_lecture_number)
def test_deck_has_every_figure_and_no_slider_or_bare_heading(lecture):
    cells = read_static_lecture(lecture).cells
    metadata = [output.get("metadata", {}) for cell in cells for output in cell.get("outputs", [])]
    descriptions = [item.figure.description for item in metadata if "figure" in item]
    html = render_html(cells)
    assert find_alt_texts(html) == descriptions
    assert not re.search(r"(?i)\bslider|collapse_output", html)
    assert all(slide[-1].kind != "heading" for slide in split_into_slides(cells))


def test_alt_text_and_output_are_escaped():
    alt = """Where "c" < 0 & it's steep."""
    figure = new_output("display_data", {"image/png": ""}, metadata={"image/png": {"alt": alt}})
    stream = new_output("stream", name="stdout", text="<script>")
    html = render_html([new_code_cell("x", outputs=[figure, stream])])
    assert find_alt_texts(html) == [alt]
    assert "<pre>&lt;script&gt;</pre>" in html


def test_solution_starts_a_slide():
    solution = "<details>\n<summary>Solution</summary>\n\nSo.\n\n</details>"
    expected = [["### Exercise", "Why?"], ["### Solution", "So."]]
    assert split_text("### Exercise\n\nWhy?", solution) == expected


def test_prediction_ends_a_slide():
    question = "**Predict first.** Up or down?"
    assert split_text(question, "Up.") == [[question], ["Up."]]


def test_consecutive_headings_share_a_slide_with_content():
    assert split_text("## A", "### B\nText.", "## Empty") == [["## A", "### B", "Text."]]


def test_only_sentences_about_sliders_are_removed(tmp_path):
    text = "**Predict first.** Is $c = 0.5$ best? Move the slider to 1.5 and see. Why?"
    path = write_notebook(tmp_path / "lecture.ipynb", new_markdown_cell(text))
    assert read_static_lecture(path).cells[0].source == "**Predict first.** Is $c = 0.5$ best? Why?"
