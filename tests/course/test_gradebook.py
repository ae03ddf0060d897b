"""Merge grades into a table that a person edits between runs, and export it."""

import pandas as pd
import pytest

from helpers.course.batch import Grade
from helpers.course.gradebook import format_row, merge_grade, read_gradebook, write_gradebook
from helpers.course.grading import CheckResult, RunResult
from helpers.course.layouts import Student
from helpers.course.lms_export import build_import_files
from tests.course.small_homework import read_csv, save_master

STUDENT = Student("s1")


@pytest.fixture
def table(tmp_path):
    return tmp_path / "grades.csv"


@pytest.fixture
def record_grade(tmp_path, table):
    def record_grade(passed_count, student=STUDENT, homework="small"):
        master = save_master(tmp_path / "masters", name=homework)
        grade = Grade(student, master)
        if passed_count is not None:
            checks = [
                CheckResult(index < passed_count, check.points, ["x: not right"])
                for index, check in enumerate(master.checks)
            ]
            grade = Grade(student, master, RunResult(checks, [], []), is_provisional=False)
        rows = read_gradebook(table)
        merge_grade(rows, grade)
        write_gradebook(rows, table)
        return read_csv(table)

    return record_grade


def edit_first_row(table, **fields):
    rows = read_csv(table)
    rows[0].update(fields)
    write_gradebook(rows, table)


def test_table_keeps_original_columns_first(record_grade, table):
    record_grade(2, Student("=1+1", "007", "gradescope"))
    header, row = table.read_text().splitlines()
    assert header.startswith("student,homework,passed,total,note,id,points,max_points,review,late,")
    assert row.startswith("'=1+1,small,2,3,check 3 failed (x: not right),'007,2,4.5,,,1,1,0,")


def test_other_homework_and_same_name_get_new_rows(record_grade):
    record_grade(1, Student("s1", "1", "canvas"))
    record_grade(2, Student("s1", "2", "canvas"))
    rows = record_grade(3, Student("s1", "1", "canvas"), "second")
    assert [row["passed"] for row in rows] == ["1", "2", "3"]


def test_regrade_matches_row_by_id_source_and_homework(record_grade):
    student = Student("s1", "007", "gradescope")
    record_grade(1, student, "second")
    record_grade(1, Student("s1", "007", "moodle"))
    record_grade(1, student)
    rows = record_grade(3, Student("renamed", "007", "gradescope"))
    assert [row["passed"] for row in rows] == ["1", "1", "3"]


def test_regrade_updates_unedited_row_and_flags_lower_mark(record_grade):
    record_grade(None)
    record_grade(1)
    [row] = record_grade(3)
    assert (row["points"], row["note"], row["review"]) == ("4.5", "", "")
    [row] = record_grade(2)
    assert (row["points"], row["review"]) == ("2", "lowered from 4.5")


def test_missing_submission_keeps_earlier_mark(record_grade):
    assert record_grade(2) == record_grade(None)


@pytest.mark.parametrize("column", ["points", "passed", "check_3"])
def test_edited_mark_survives_regrading(record_grade, table, column):
    record_grade(1)
    edit_first_row(table, **{column: "2.25"})
    assert read_csv(table) == record_grade(1)
    for passed_count in 2, 3, 3:
        [row] = record_grade(passed_count)
        assert row[column] == "2.25"
        assert "the edited mark was kept" in row["review"]


def test_edited_note_and_added_column_survive_while_mark_updates(record_grade, table):
    record_grade(1)
    edit_first_row(table, note="Extension granted", bonus="=A1", points="1,0", total="3.00")
    [row] = record_grade(3)
    assert (row["note"], row["bonus"], row["points"]) == ("Extension granted", "=A1", "4.5")


def test_five_column_table_keeps_its_marks(record_grade, table):
    table.write_text(
        "student,homework,passed,total,note\n"
        "s1,small,2,3,agreed in office hours\n"
        "s2,small,0,3,missing: there is no small.ipynb\n"
        "s3,small,1,3,\n"
    )
    for name in "s1", "s2", "s3":
        rows = record_grade(1, Student(name))
    assert [(row["points"], row["check_1"]) for row in rows] == [("2", ""), ("1", "1"), ("1", "1")]
    assert rows[0]["note"] == "agreed in office hours"
    assert [bool(row["review"]) for row in rows] == [True, False, False]


def test_table_resaved_by_pandas_is_not_taken_for_edited(record_grade, table):
    student = Student("s1", "1001", "canvas")
    record_grade(1, student)
    record_grade(None, Student("s2"))
    frame = pd.read_csv(table).rename(columns={"max_points": "Max Points"})
    frame.to_csv(table, index=False, sep=";", decimal=",")
    row, _ = record_grade(3, student)
    assert (row["id"], row["points"], row["review"]) == ("1001", "4.5", "")


def test_unrelated_file_raises_value_error(table):
    table.write_text("name,mark\ns1,3\n")
    with pytest.raises(ValueError, match="lacks the columns student, homework, passed"):
        read_gradebook(table)


def test_format_row_shows_points_and_review(record_grade):
    record_grade(3)
    [row] = record_grade(2)
    assert format_row(row) == (
        "s1, small: 2/4.5  check 3 failed (x: not right)  [review: lowered from 4.5]"
    )


@pytest.mark.parametrize(
    ("lms", "expected"),
    [
        (
            "canvas",
            [
                "Student,ID,SIS User ID,SIS Login ID,Section,small",
                "    Points Possible,,,,,4.5",
                "'=a,11,,,,1",
                "b,,,,,1",
                "c,,007,,,1",
                "d,,,d,,1",
            ],
        ),
        (
            "moodle",
            [
                "Identifier,Full name,ID number,Username,Grade,Maximum grade,Last modified (grade)",
                ",'=a,,,1,4.5,-",
                "Participant 22,b,,,1,4.5,-",
                ",c,007,,1,4.5,-",
                ",d,,d,1,4.5,-",
            ],
        ),
    ],
)
def test_import_file_uses_each_id_only_where_it_is_valid(record_grade, table, lms, expected):
    for student in [("=a", "11", "canvas"), ("b", "22", "moodle"), ("c", "007", "gradescope")]:
        record_grade(1, Student(*student))
    record_grade(1, Student("d"))
    record_grade(None, Student("missing"))
    assert build_import_files(read_gradebook(table), lms)["small"].decode().splitlines() == expected


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"passed": "2"}, "edit points to match"),
        ({"check_2": "1"}, "edit points to match"),
        ({"points": "six"}, "not a number"),
    ],
)
def test_export_of_inconsistent_row_raises_value_error(record_grade, table, fields, message):
    record_grade(1)
    edit_first_row(table, **fields)
    with pytest.raises(ValueError, match=f"s1, small .*{message}"):
        build_import_files(read_gradebook(table), "canvas")
