import re

import pytest
from nbformat.v4 import new_markdown_cell
from pypdf import PdfReader

from helpers.course.pdf import write_pdf
from helpers.course.refresh import refresh_notebook
from tests.course.browser import requires_chromium, requires_npm
from tests.course.small_course import write_notebook

SOLUTION = """\
# Solution: the code
plots.collapse_output()
print("the output is", 6 * 7)
plots.curve([0, 1], [0, 1], "t", "y")
plots.show("line", "A line.")"""


@pytest.mark.slow
@requires_chromium
@requires_npm
def test_pdf_has_typeset_formulas_and_solutions_on_a_later_page(tmp_path, monkeypatch):
    long_directory = tmp_path / ("x" * 93)  # too long for the kernel's and Chromium's sockets
    long_directory.mkdir()
    monkeypatch.setenv("TMPDIR", str(long_directory))
    monkeypatch.setattr("tempfile.tempdir", None)
    lecture = write_notebook(
        tmp_path / "10_topic.ipynb",
        new_markdown_cell("# 10. Topic\n\n$$\\beta + 1$$"),
        "from helpers import plots",
        new_markdown_cell("### Exercise 1\n\nWhat is it?"),
        SOLUTION,
        new_markdown_cell("<details>\n<summary>Solution</summary>\n\nBecause.\n\n</details>"),
    )
    refresh_notebook(lecture)
    write_pdf([lecture], tmp_path / "notes.pdf")
    pages = PdfReader(tmp_path / "notes.pdf").pages
    contents, body, solutions = (" ".join(page.extract_text().split()) for page in pages)
    assert "10. Topic" in contents
    assert "β + 1" in body
    assert "What is it?" in body
    assert "Because" not in body
    assert re.search("Exercise 1 .* the output is 42 Because", solutions)
    assert len(pages[2].images) == 1


@pytest.mark.slow
@requires_chromium
@requires_npm
def test_progress_bar_names_each_stage(tmp_path, capsys):
    lecture = write_notebook(tmp_path / "10_topic.ipynb", new_markdown_cell("# 10. Topic"))
    write_pdf([lecture], tmp_path / "notes.pdf")
    stages = r"0/3 \S+ reading.*1/3 \S+ typesetting.*2/3 \S+ printing.*3/3 \S+ done"
    assert re.search(stages, capsys.readouterr().err, re.DOTALL)


def test_output_path_must_be_pdf(tmp_path):
    with pytest.raises(ValueError, match=r"must name a \.pdf file"):
        write_pdf([], tmp_path / "lecture.ipynb")
