"""Attribute the files of each layout to students and homework, without running them."""

from datetime import datetime
from io import BytesIO

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from helpers.course import archives
from helpers.course.collection import collect_submissions
from helpers.course.handouts import build_handout
from helpers.course.layouts import Student
from tests.course.small_homework import (
    build_master_notebook,
    build_submission,
    save_master,
    write_tree,
    write_zip,
)

GRADESCOPE_METADATA = b"""---
submission_11:
  :submitters:
  - :name: Student One
    :sid: '0123'
    :email: one@example.com
  - :name: Student Two
    :sid:
    :email: two@example.com
  :created_at: 2027-01-16 07:59:07.938335000 Z
  :history: []
...
submission_12:
  :submitters:
  - :name: Student Three
    :sid: 0456
  :created_at: 2027-01-16 00:01:00.000000000 -08:00
"""


@pytest.fixture(scope="module")
def masters(tmp_path_factory):
    directory = tmp_path_factory.mktemp("masters")
    return [save_master(directory), save_master(directory, build_master_notebook("_b"), "second")]


@pytest.fixture
def work(masters):
    return build_submission(masters[0])


@pytest.fixture(params=["directory", "zip", "zipped directory"])
def collect_files(request, tmp_path, masters):
    def collect_files(files, **options):
        if request.param == "directory":
            return collect_submissions(write_tree(tmp_path, files), masters, **options)
        prefix = "class/" if request.param == "zipped directory" else ""
        path = write_zip(tmp_path / "a.zip", {prefix + name: files[name] for name in files})
        return collect_submissions(path, masters, **options)

    return collect_files


def list_candidates(collection):
    return [
        (item.student, [(file.origin.file_name, file.origin.is_late) for file in item.candidates])
        for item in collection.assignments
    ]


def list_counts(collection):
    return [(a.student.name, a.master.name, len(a.candidates)) for a in collection.assignments]


def test_canvas_layout(collect_files, work):
    collection = collect_files(
        {
            "onestudent_101_9001_Copy of hw_2_3_final-1.ipynb": work,
            "two_b_LATE_102_9002_work.zip": write_zip(BytesIO(), {"a/b.ipynb": work}).getvalue(),
            "three_103_text.html": b"<p>",
            "LATE_anon_Ab3x9_9004_hw.ipynb.txt": work,
        }
    )
    assert list_candidates(collection) == [
        (Student("anon_Ab3x9", "anon_Ab3x9", "canvas"), [("hw.ipynb.txt", True)]),
        (Student("onestudent", "101", "canvas"), [("Copy of hw_2_3_final-1.ipynb", False)]),
        (Student("three", "103", "canvas"), []),
        (Student("two_b", "102", "canvas"), [("work.zip/a/b.ipynb", True)]),
    ]


@pytest.mark.parametrize("separator", ["/", "_/", "_"])
def test_moodle_layout(collect_files, work, separator):
    collection = collect_files(
        {
            f"Élève Un_501_assignsubmission_file{separator}hw_1_2_a.ipynb": work,
            f"Élève Un_502_assignsubmission_file{separator}b.ipynb": work,
            f"Élève Un_502_assignsubmission_onlinetext{separator}onlinetext.html": b"<p>",
        }
    )
    assert list_candidates(collection) == [
        (Student("Élève Un", "501", "moodle"), [("hw_1_2_a.ipynb", None)]),
        (Student("Élève Un", "502", "moodle"), [("b.ipynb", None)]),
    ]


def test_gradescope_layout(collect_files, work):
    files = {
        "assignment_7_export/submission_metadata.yml": GRADESCOPE_METADATA,
        "assignment_7_export/submission_11/a.ipynb": work,
        "assignment_7_export/submission_12/b.ipynb": work,
    }
    collection = collect_files(files, due=datetime.fromisoformat("2027-01-15T23:59:59-08:00"))
    assert list_candidates(collection) == [
        (Student("Student One", "0123", "gradescope"), [("a.ipynb", False)]),
        (Student("Student Three", "0456", "gradescope"), [("b.ipynb", True)]),
        (Student("Student Two", "two@example.com", "gradescope"), [("a.ipynb", False)]),
    ]


def test_directory_layout_accounts_for_every_file(collect_files, masters, work):
    collection = collect_files(
        {
            "s1/hw_2027_01_final.ipynb": work,
            "s1/second.ipynb": build_handout(masters[1]),
            "s1/.ipynb_checkpoints/small-checkpoint.ipynb": work,
            "s2/work/second.ipynb": work,
            "s3/notes.ipynb": new_notebook(cells=[new_code_cell("total = 1")]),
            "s4.zip": write_zip(BytesIO(), {"a.ipynb": work}).getvalue(),
            "s5_2027_01_final.ipynb": work,
            "roster.csv": b"",
        }
    )
    counts = {"s1": 1, "s2": 1, "s3": 0, "s4": 1, "s5_2027_01_final": 1}
    assert list_counts(collection) == [(name, "small", count) for name, count in counts.items()]
    assert "no known homework" in collection.assignments[2].other_files[0].error
    skipped = "\n".join(collection.skipped)
    assert "roster.csv: unassigned" in skipped
    assert "s1/second.ipynb: a blank handout of second" in skipped
    assert "1 hidden or system files" in skipped


def test_wrong_upload_gives_other_students_no_row_for_that_homework(collect_files, masters, work):
    files = {f"s{number}_{number}_9_a.ipynb": work for number in (1, 2)}
    collection = collect_files(files | {"s3_3_9_a.ipynb": build_submission(masters[1])})
    assert list_counts(collection)[2:] == [("s3", "small", 0), ("s3", "second", 1)]
    assert [item.is_unexpected for item in collection.assignments] == [False] * 3 + [True]
    assert collection.assignments[2].other_files[0].homework_names == ["second"]


def test_notebook_without_checks_is_identified_by_its_text(tmp_path, masters, work):
    work.cells = [cell for cell in work.cells if cell.cell_type != "code"]
    work.cells.append(new_code_cell("total = 1"))
    collection = collect_submissions(write_tree(tmp_path, {"s1/a.ipynb": work}), masters)
    assert list_counts(collection) == [("s1", "small", 1)]


def test_lone_student_with_a_directory_per_homework(tmp_path, masters, work):
    write_tree(tmp_path, {"s1/a/a.ipynb": work, "s1/b/b.ipynb": build_submission(masters[1])})
    counts = list_counts(collect_submissions(tmp_path, masters))
    assert counts == [("s1", "small", 1), ("s1", "second", 1)]


def test_empty_directory_is_a_student_and_unselected_homework_is_listed(tmp_path, masters, work):
    write_tree(tmp_path, {"s1/a.ipynb": work, "s1/b.ipynb": build_submission(masters[1])})
    (tmp_path / "s2").mkdir()
    collection = collect_submissions(tmp_path, masters[:1])
    assert list_counts(collection) == [("s1", "small", 1), ("s2", "small", 0)]
    assert collection.skipped == ["s1/b.ipynb: second, which is not being graded"]


def test_no_submission_raises_value_error(tmp_path, masters):
    with pytest.raises(ValueError, match="has no notebook of small, second"):
        collect_submissions(write_tree(tmp_path, {"s1/small.pdf": b""}), masters)


@pytest.mark.parametrize(
    "contents", [b"", b"[]", b"\x89PNG\xff", b'{"cells": 3}', b'{"cells": [{"cell_type": "code"}]}']
)
def test_invalid_notebook_is_reported_as_corrupt(tmp_path, masters, work, contents):
    write_tree(tmp_path, {"s1/small.ipynb": contents, "s2/small.ipynb": work})
    assignment = collect_submissions(tmp_path, masters).assignments[0]
    assert assignment.candidates == []
    assert assignment.other_files[0].error.startswith("corrupt")


def test_zip_entry_outside_the_zip_is_reported_and_not_written(tmp_path, masters, work):
    (tmp_path / "inner").mkdir()
    files = dict.fromkeys(["s1/a.ipynb", "../b.ipynb", f"{tmp_path}/c.ipynb"], work)
    collection = collect_submissions(write_zip(tmp_path / "inner/a.zip", files), masters)
    assert list_counts(collection) == [("s1", "small", 1)]
    assert sum("outside the zip" in line for line in collection.skipped) == 2
    assert not list(tmp_path.rglob("*.ipynb"))


def test_zip_name_in_utf8_without_the_flag(tmp_path, masters, work):
    path = write_zip(tmp_path / "a.zip", {"XXucja/a.ipynb": work})
    path.write_bytes(path.read_bytes().replace(b"XXucja", "Łucja".encode()))
    assert list_counts(collect_submissions(path, masters)) == [("Łucja", "small", 1)]


def test_size_limits(tmp_path, masters, work, monkeypatch):
    monkeypatch.setattr(archives, "MAX_FILE_BYTES", 10**6)
    large = bytes(2 * 10**6)
    nested = write_zip(BytesIO(), {"a.ipynb": large}).getvalue()
    path = write_zip(tmp_path / "a.zip", {"s1/a": work, "s2/a": large, "s3/a.zip": nested})
    _, *oversized = collect_submissions(path, masters).assignments
    errors = [item.other_files[0].error for item in oversized]
    assert errors == ["unreadable: it holds 2 MB; the limit is 1 MB"] * 2
    monkeypatch.setattr(archives, "MAX_ZIP_BYTES", 10**6)
    with pytest.raises(ValueError, match="the limit is 1 MB"):
        collect_submissions(path, masters)
