"""A handout from one release must work in every later one.

`submissions/format-1/` holds such a handout, filled in and run. Never regenerate it.
Its name ends in .json only so that `pytest --nbval` does not collect it.
"""

import json
from pathlib import Path

import pytest

from helpers.course import notebooks
from helpers.course.execution import execute_notebook
from helpers.course.grading import Limits, grade_code
from helpers.course.handouts import FORMAT_VERSION, build_handout
from helpers.course.masters import get_displayed_text, get_role, read_masters
from helpers.course.submissions import identify_homework, parse_submission
from helpers.course.written_answers import extract_written_answers

FORMAT_1_PATH = Path(__file__).parent / "submissions/format-1/hw1_change_of_slope.json"
FORMAT_1 = parse_submission(FORMAT_1_PATH.read_bytes())
[MASTER] = read_masters(names=[FORMAT_1_PATH.stem])


def test_handout_records_format_version():
    assert build_handout(MASTER).metadata.homework == {"format": FORMAT_VERSION}


def test_format_1_is_identified_and_its_text_is_not_taken_for_an_answer():
    assert identify_homework(FORMAT_1, Path("renamed.ipynb"), read_masters()) == [MASTER]
    assert extract_written_answers(FORMAT_1, MASTER)[-1].text == ""


@pytest.mark.slow
def test_format_1_earns_the_same_marks():
    result = grade_code(FORMAT_1.code, MASTER, Limits())
    assert (result.passed_count, result.points, len(result.checks)) == (4, 4, 6)
    assert result.format_note() == (
        "check 2 failed (volcker_rates: not right) | "
        "check 6 failed (whole_change_year: not answered yet, whole_rates: not answered yet)"
    )


@pytest.mark.slow
def test_format_1_checks_give_their_stored_verdicts():
    notebook = notebooks.read_notebook(FORMAT_1_PATH)
    checks = [cell for cell in notebook.cells if get_role(cell) == "check"]
    expected = [get_displayed_text(cell.outputs) for cell in checks]
    assert expected[1] == ["volcker_rates: not right", "volcker_rss: right"]
    expected[1][0] += "\n  Element 2 of 2 is wrong."
    execute_notebook(notebook, FORMAT_1_PATH)
    assert [get_displayed_text(cell.outputs) for cell in checks] == expected


def test_newer_format_raises_value_error():
    contents = json.dumps({"metadata": {"homework": {"format": FORMAT_VERSION + 1}}}).encode()
    with pytest.raises(ValueError, match=f"handout format {FORMAT_VERSION + 1}.*Update the course"):
        parse_submission(contents)
