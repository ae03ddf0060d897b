"""Merge new grades into the table of grades, keeping earlier marks and manual edits.

Each row stores a checksum of each group of fields as grading last computed them. A group that
no longer matches its checksum was edited, and is never overwritten.
"""

import re
from hashlib import sha256
from pathlib import Path

from helpers.course.batch import Grade
from helpers.course.safe_writes import replace_file
from helpers.course.spreadsheets import (
    Row,
    escape_text,
    format_csv,
    parse_number,
    read_rows,
    unescape_text,
)

ORIGINAL_COLUMNS = ["student", "homework", "passed", "total", "note"]
LEADING_COLUMNS = [*ORIGINAL_COLUMNS, "id", "points", "max_points", "review", "late"]
TRAILING_COLUMNS = ["submitted_at", "source", "auto_points", "checksum"]
CHECK_COLUMN = re.compile(r"check_\d+")
FIELD_GROUPS = {
    "marks": re.compile(r"passed|total|points|max_points|check_\d+"),
    "note": re.compile("note"),
    "late": re.compile("late"),
}


def read_gradebook(path: Path) -> list[Row]:
    """Read a table that this or an earlier release wrote, and that a person may have edited.

    Parameters
    ----------
    path : Path

    Returns
    -------
    list of dict
        Empty if the file is absent or empty. Each row has all the standard columns.
    """
    if not path.exists() or not path.stat().st_size:
        return []
    return [_normalize_row(row) for row in read_rows(path, ["student", "homework", "passed"])]


def write_gradebook(rows: list[Row], path: Path) -> None:
    """Replace the table atomically. Columns that a person added come last.

    Parameters
    ----------
    rows : list of dict
    path : Path
    """
    names = list(dict.fromkeys(name for row in rows for name in row))
    checks = sorted(filter(CHECK_COLUMN.fullmatch, names), key=lambda name: (len(name), name))
    columns = list(dict.fromkeys(LEADING_COLUMNS + checks + TRAILING_COLUMNS + names))
    replace_file(path, format_csv(columns, rows))


def merge_grade(rows: list[Row], grade: Grade) -> tuple[Row, bool]:
    """Add a grade to the table, or update the row of its student and homework.

    Parameters
    ----------
    rows : list of dict
        The table, which is modified.
    grade : Grade

    Returns
    -------
    row : dict
        The student's row.
    is_accepted : bool
        False if the grade is provisional and an earlier mark stands.
    """
    new = _build_row(grade)
    old = _find_matching_row(rows, new)
    if old is None:
        rows.append(new)
        return new, True
    if grade.is_provisional and old["points"] and old["checksum"] != new["checksum"]:
        return old, False
    if old["checksum"] != new["checksum"]:
        _update_row(old, new)
    return old, True


def get_points(row: Row) -> float | None:
    """Return a row's final mark.

    Parameters
    ----------
    row : dict

    Returns
    -------
    float or None
        None if `points` is empty.

    Raises
    ------
    ValueError
        If `points` is not a number, or another mark was edited and `points` was not.
    """
    points = parse_number(row["points"])
    label = f"the row of {row['student']}, {row['homework']}"
    if points is None and row["points"]:
        raise ValueError(f"{label} has points={row['points']!r}, which is not a number")
    if points == parse_number(row["auto_points"]) and _is_edited(row, "marks"):
        values = [parse_number(row[name]) for name in row if CHECK_COLUMN.fullmatch(name)]
        earned = [value for value in values if value]
        implied = (len(earned), round(sum(earned), 6)) if earned else (points or 0, points or 0)
        if implied != (parse_number(row["passed"]) or 0, points or 0):
            raise ValueError(f"{label} has an edited passed or check column: edit points to match")
    return points


def format_row(row: Row) -> str:
    """Format a row as one line for the console.

    Parameters
    ----------
    row : dict

    Returns
    -------
    str
    """
    student = unescape_text(row["student"])
    review = f"[review: {row['review']}]" if row["review"] else ""
    line = f"{student}, {row['homework']}: {row['points'] or '-'}/{row['max_points']}"
    return "  ".join(filter(None, [line, row["note"], review]))


def _normalize_row(stored: Row) -> Row:
    """Undo reformatting of the standard columns, and fill in those that are absent."""
    row = dict.fromkeys(LEADING_COLUMNS + TRAILING_COLUMNS, "")
    for name, value in stored.items():
        key = name.lower().replace(" ", "_")
        is_standard = key in row or CHECK_COLUMN.fullmatch(key)
        if is_standard and (key == name or key not in stored):
            row[key] = value.strip()
        else:
            row[name] = value
    row["id"] = re.sub(r"^(\d+)[.,]0+$", r"\1", row["id"])  # pandas reads IDs as floats
    row["source"] = row["source"].lower()
    if not row["checksum"] and not row["points"]:  # an earlier release's, or added manually
        is_missing = row["note"].startswith("missing:") and parse_number(row["passed"]) == 0
        row["points"] = row["auto_points"] = "" if is_missing else row["passed"]
        row["max_points"] = row["max_points"] or row["total"]
        row["checksum"] = _compute_checksum(row) if is_missing else ""
    return row


def _build_row(grade: Grade) -> Row:
    result = grade.result
    origin = grade.origin
    student_id = grade.student.id
    points = f"{result.points:g}" if result else ""
    is_late = origin.is_late if origin else None
    submitted_at = origin.submitted_at if origin else None
    row = {
        "student": escape_text(grade.student.name),
        "homework": escape_text(grade.master.name),
        "passed": str(result.passed_count if result else 0),
        "total": str(len(grade.master.checks)),
        "note": escape_text(grade.format_note()),
        # A spreadsheet preserves an integer of up to 11 digits.
        "id": student_id if re.fullmatch(r"[1-9]\d{,10}", student_id) else escape_text(student_id),
        "points": points,
        "max_points": f"{sum(check.points for check in grade.master.checks):g}",
        "review": ", ".join(grade.review_reasons),
        "late": {True: "yes", False: "no", None: ""}[is_late],
        "submitted_at": submitted_at.isoformat(timespec="seconds") if submitted_at else "",
        "source": grade.student.source,
        "auto_points": points,
    }
    for number, check in enumerate(result.checks if result else [], 1):
        row[f"check_{number}"] = f"{check.max_points * check.passed:g}"
    row["checksum"] = _compute_checksum(row)
    return row


def _find_matching_row(rows: list[Row], new: Row) -> Row | None:
    """Return the first row with the student and the homework of `new`."""
    key = "id" if new["id"] else "student"
    identifier = unescape_text(new[key]).strip()
    homework = unescape_text(new["homework"]).strip()
    for row in rows:
        if (
            unescape_text(row[key]) == identifier
            and unescape_text(row["homework"]) == homework
            and row["source"] in ("", new["source"])
        ):
            return row
    return None


def _update_row(old: Row, new: Row) -> None:
    """Copy each group of fields that has changed, unless a person edited it."""
    reasons = [new["review"]]
    old_points = parse_number(old["points"])
    new_points = parse_number(new["points"])
    for group, pattern in FIELD_GROUPS.items():
        if _hash_group(new, group) in old["checksum"].split("-"):
            continue
        is_marks = group == "marks"
        is_same_mark = old_points == new_points and parse_number(old["passed"]) == int(
            new["passed"]
        )
        if _is_edited(old, group) and not (is_marks and is_same_mark):
            if is_marks:
                reasons.append(f"now earns {new['points']}, but the edited mark was kept")
            continue
        old.update({name: new.get(name, "") for name in old | new if pattern.fullmatch(name)})
        if is_marks:
            old["auto_points"] = new["auto_points"]
            if (old_points or 0) > (new_points or 0):
                reasons.append(f"lowered from {old_points:g}")
    old["review"] = ", ".join(filter(None, reasons))
    old.update({name: new[name] for name in ("submitted_at", "source", "checksum")})


def _is_edited(row: Row, group: str) -> bool:
    if not row["checksum"]:  # anything in such a row may be a person's
        return any(row[name] for name in row if FIELD_GROUPS[group].fullmatch(name))
    return _hash_group(row, group) not in row["checksum"].split("-")


def _compute_checksum(row: Row) -> str:
    return "-".join(_hash_group(row, group) for group in FIELD_GROUPS)


def _hash_group(row: Row, group: str) -> str:
    """Hash a group of fields, ignoring how a spreadsheet reformats numbers and spaces."""
    fields = []
    for name in sorted(filter(FIELD_GROUPS[group].fullmatch, row)):
        number = parse_number(row[name])
        if row[name].strip():
            fields.append((name, unescape_text(row[name]).split() if number is None else number))
    return group[0] + sha256(ascii(fields).encode()).hexdigest()[:6]
