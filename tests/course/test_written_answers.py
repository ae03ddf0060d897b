import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_raw_cell

from helpers.course.submissions import parse_submission
from helpers.course.written_answers import extract_written_answers
from tests.course.small_homework import (
    QUESTIONS,
    build_submission,
    save_master,
    serialize_notebook,
)

FIRST, SECOND = map(new_markdown_cell, QUESTIONS)


def build_tagged_cell(text):
    return new_markdown_cell(text, metadata={"tags": ["solution"]})


@pytest.mark.parametrize(
    "cells",
    [
        [FIRST, build_tagged_cell("A"), SECOND, build_tagged_cell("B")],
        [build_tagged_cell("A"), build_tagged_cell("*Your answer, in words.*\n\nB")],
        [FIRST, new_raw_cell("A"), SECOND, build_tagged_cell(""), new_markdown_cell("B")],
        [new_markdown_cell(f"{QUESTIONS[0]}\n\nA"), new_markdown_cell(f"{QUESTIONS[1]} B")],
        [SECOND, new_markdown_cell("B"), FIRST, new_code_cell("# A")],
    ],
    ids=["in place", "questions deleted", "new cells", "in the question", "moved, in a comment"],
)
def test_answers_are_assigned_to_their_questions(tmp_path, cells):
    master = save_master(tmp_path)
    notebook = build_submission(master)
    notebook.cells[10:] = cells
    notebook.cells.insert(0, new_markdown_cell("My name"))
    answers = extract_written_answers(parse_submission(serialize_notebook(notebook)), master)
    assert [answer.text.removeprefix("# ") for answer in answers] == ["A", "B", "My name"]
    assert [answer.question for answer in answers[:2]] == QUESTIONS
