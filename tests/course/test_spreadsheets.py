import pytest

from helpers.course.spreadsheets import escape_text, format_csv, read_rows, unescape_text


@pytest.mark.parametrize(
    "name",
    ["=SUM(A1)", "+a", "-x", "@a", " =1", "'a", "TRUE", "007", "1e5", "1.50", "(12)", "5%"]
    + ["20261234567890123", "3-4", "mar-1", "MARCH1", "1sep", "December 3", "9 am"],
)
def test_value_that_a_spreadsheet_converts_is_escaped(name):
    assert escape_text(name) == f"'{name}"
    assert unescape_text(escape_text(name)) == name


@pytest.mark.parametrize(
    "name",
    ["student-01", "s007", "2026-group-b", "may", "e1", "a, b", 'a "b"', "élève", "学生", ""],
)
def test_ordinary_name_is_unchanged(name, tmp_path):
    row = {"student": escape_text(name), "points": "1"}
    (tmp_path / "a.csv").write_bytes(format_csv(list(row), [row]))
    assert read_rows(tmp_path / "a.csv", ["student"]) == [{"student": name, "points": "1"}]


def test_formula_after_semicolon_or_tab_is_escaped():
    assert escape_text("\t=1") == "'\t'=1"
    assert escape_text("a;=1+1") == "a;'=1+1"


def test_byte_order_mark_is_written_only_for_non_ascii():
    assert format_csv(["student"], [{"student": "a"}]).startswith(b"student")
    assert format_csv(["student"], [{"student": "é"}]).startswith(b"\xef\xbb\xbfstudent")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("name", ["élève", "élèves"])
def test_resaved_table_keeps_every_field(tmp_path, encoding, delimiter, name):
    text = f'student|points|\r\n{name}|"2,5"|a remark\r\n||\r\n'.replace("|", delimiter)
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    rows = read_rows(tmp_path / "a.csv", ["student", "points"])
    assert rows == [{"student": name, "points": "2,5", "column 3": "a remark"}]
