"""Every number in a lecture's text must be one that the lecture prints."""

import re

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from helpers.course import notebooks
from helpers.course.prose import find_marked_sentences, find_stale_sentences, mark_stale_numbers


@pytest.mark.parametrize("path", notebooks.find_lectures(), ids=lambda path: path.stem)
def test_lecture_text_matches_outputs(path):
    reports = find_stale_sentences(path.name, notebooks.read_notebook(path))
    assert not reports, "\n\n".join([*reports, 'See "Numbers in the text" in docs/instructors.md.'])


@pytest.mark.parametrize("path", notebooks.find_homework(), ids=lambda path: path.stem)
def test_homework_has_no_marked_sentence(path):
    reports = find_marked_sentences(path.name, notebooks.read_notebook(path))
    assert not reports, "\n\n".join(reports)


def build_cell(text, source=""):
    return new_code_cell(source, outputs=[new_output("stream", name="stdout", text=text + "\n")])


def check_cells(*cells):
    cells = [new_markdown_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    return find_stale_sentences("lecture", new_notebook(cells=cells))


def test_report_names_cell_heading_sentence_and_output():
    (report,) = check_cells("## Growth", build_cell("growth: 99.9%"), "It is slow. It is 3.8%.")
    assert re.fullmatch(
        r'lecture, cell 3 \(id \w+, under "Growth"\):\n'
        r"  revise 3.8% in: It is 3.8%.\n  the notebook prints:\n    growth: 99.9%",
        report,
    )


@pytest.mark.parametrize(
    ("text", "output"),
    [
        ("In 1935.76.", "year 1935.76"),
        ("In about 1936.", "year 1935.76"),
        ("It falls by 0.29 kg.", "slope -0.29"),
        ("It is 3.8%, or $3.8\\%$.", "growth 3.8%"),
        ("It is 1,765.", "RSS 1765.15"),
        ("It is 4.63e+07.", "Cond. No. 4.63e+07"),
        ("<!-- given: 1934 -->\nThe drought of 1934.", "nothing"),
        ("# 10. Title\n\nSee lectures 9, 10 and 12, and [this](11_census.ipynb).", "nothing"),
        ("# 2. Title\n\n1. See lectures 3 and 4 on AR(1), `b0` and $b_3 t^3 / 2$.", "nothing"),
    ],
)
def test_supported_number_passes(text, output):
    assert check_cells(build_cell(output), text) == []


@pytest.mark.parametrize(
    ("text", "output"),
    [
        ("In 1935.76.", "year 1935.77"),
        ("In about 1935.", "year 1935.76"),
        ("It is 0.9.", "slope 0.892"),
        ("It is .9.", "slope 0.892"),
        ("It is 11.00.", "period 11"),
        ("It is 3.8%.", "width 3.8"),
        ("It has 2 minima.", "minima: 3"),
        ("So $\\hat c = 70.76$.", "c 70.86"),
        ("So\n\n$$c \\approx1.5$$", "c 1.7"),
        ("So `c = 0.5`.", "c 0.7"),
        ("<details>\n<summary>Solution</summary>\n\nOn day 350.\n\n</details>", "day 351"),
        ("After 58 years.", "Time:                        17:56:58   Log-Likelihood:  -2402.2"),
    ],
)
def test_unsupported_number_is_reported(text, output):
    (report,) = check_cells(build_cell(output), text)
    assert "revise" in report


def test_distant_output_requires_from_comment():
    cells = build_cell("old RSS 39.25\nslope 0.892"), build_cell("new RSS 41.07")
    assert check_cells(*cells, "It is 39.25.")
    assert not check_cells(*cells, "<!-- from: old RSS -->\nIt is 39.25.")
    assert check_cells(*cells, "<!-- from: old RSS -->\nIt is 0.892.")
    assert check_cells("It is 41.07.", *cells)


def test_displayed_table_is_not_a_source():
    table = new_output("execute_result", {"text/plain": "2024 39431\n2025 39355"})
    assert check_cells(new_code_cell(outputs=[table]), "The data end in 2024.")


def test_figure_descriptions_are_checked():
    source = 'plots.show("bend_2", "It bends in 1936.")'
    assert not check_cells(build_cell("year 1935.76", source))
    assert check_cells(build_cell("year 1940.00", source))
    assert not check_cells(build_cell("nothing", 'plots.show("bend", f"It bends in {year:.0f}.")'))


@pytest.mark.parametrize("comment", ["from: RSS", "from: slope", "given: 1934"])
def test_ambiguous_or_unused_comment_is_reported(comment):
    assert check_cells(build_cell("old RSS 39.25\nnew RSS 41.07"), f"<!-- {comment} -->\nWords.")


def test_homework_mark_persists_until_text_is_revised():
    text = new_markdown_cell("Use 1,000 values. The change is in 1984.")
    notebook = new_notebook(cells=[build_cell("change at 1985.2"), text])
    for old_stdout in ("change at 1983.6", "change at 1985.2"):
        mark_stale_numbers(notebook, old_stdout)
        (report,) = find_marked_sentences("hw", notebook)
        assert re.findall("revise .*", report) == ["revise 1984 in: The change is in 1984."]
    notebook.cells[1].source = "Use 1,000 values. The change is in 1985."
    mark_stale_numbers(notebook, "change at 1985.2")
    assert notebook.cells[1].metadata == {}
