"""Convert the table of grades to the CSV files that Canvas and Moodle import."""

from collections import Counter, defaultdict

from helpers.course.gradebook import get_points
from helpers.course.spreadsheets import Row, escape_text, format_csv, unescape_text


def build_import_files(rows: list[Row], lms: str) -> dict[str, bytes]:
    """Build one import file per homework.

    Parameters
    ----------
    rows : list of dict
        The table. Rows without points are left out: an empty mark would erase one in Canvas.
    lms : {"canvas", "moodle"}

    Returns
    -------
    dict of str to bytes
        The contents of each file, by the name of its homework.
    """
    rows_by_homework = defaultdict(list)
    for row in rows:
        if row["homework"] and get_points(row) is not None:  # a row of totals has no homework
            rows_by_homework[row["homework"]].append(row)
    return {name: _format_file(name, group, lms) for name, group in rows_by_homework.items()}


def _format_file(homework: str, rows: list[Row], lms: str) -> bytes:
    keys = Counter(row["id"] or row["student"] for row in rows)
    duplicates = [key for key, count in keys.items() if count > 1]
    if duplicates:
        raise ValueError(f"{duplicates[0]} has two rows for {homework}: delete one")
    if lms == "canvas":
        header = {"Student": "    Points Possible", homework: rows[0]["max_points"]}
        records = [_build_canvas_record(row) for row in rows]
        return format_csv(list(records[0]), [header, *records])
    records = [_build_moodle_record(row) for row in rows]
    return format_csv(list(records[0]), records)


def _build_canvas_record(row: Row) -> Row:
    """Canvas matches a student by ID, then SIS User ID, then SIS Login ID, then name."""
    return {
        "Student": row["student"],
        "ID": _get_id(row, "canvas", "directory", ""),
        "SIS User ID": _get_id(row, "gradescope"),
        "SIS Login ID": _get_login(row),
        "Section": "",
        row["homework"]: f"{get_points(row):g}",
    }


def _build_moodle_record(row: Row) -> Row:
    """A grading worksheet matches by Identifier. The gradebook's import can use the others."""
    participant = _get_id(row, "moodle")
    return {
        "Identifier": f"Participant {participant}" if participant else "",
        "Full name": row["student"],
        "ID number": _get_id(row, "gradescope", "directory", ""),
        "Username": _get_login(row),
        "Grade": f"{get_points(row):g}",
        "Maximum grade": row["max_points"],
        "Last modified (grade)": "-",
    }


def _get_id(row: Row, *sources: str) -> str:
    """Return the ID only if it is from one of `sources`: in another LMS it is someone else's."""
    return _format_identifier(row["id"]) if row["source"] in sources else ""


def _get_login(row: Row) -> str:
    return _format_identifier(row["student"]) if row["source"] in ("directory", "") else ""


def _format_identifier(field: str) -> str:
    """An LMS needs 007 without its apostrophe, but a formula stays escaped."""
    value = unescape_text(field)
    return value if value.isalnum() else escape_text(value)
