"""Write a feedback page for each student, and a page of all written answers for the grader.

Each grade is stored as a record. The pages are rendered from the records and the table, so they
show manual corrections, and grading one late submission keeps everyone else's answers.
"""

import json
import re
from collections import defaultdict
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from tqdm import tqdm

from helpers.course.batch import Grade
from helpers.course.spreadsheets import Row, parse_number, unescape_text

RECORD_FORMAT_VERSION = 1
TEMPLATES = Environment(
    loader=PackageLoader("helpers.course"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def get_feedback_directory(gradebook_path: Path) -> Path:
    """Return the directory of a table's feedback pages.

    Parameters
    ----------
    gradebook_path : Path

    Returns
    -------
    Path
        `grades-feedback` for `grades.csv`.
    """
    return gradebook_path.with_name(f"{gradebook_path.stem}-feedback")


def save_record(grade: Grade, row: Row, directory: Path) -> None:
    """Store what a grade's pages show.

    Parameters
    ----------
    grade : Grade
    row : dict
        Its row in the table.
    directory : Path
        The feedback directory.
    """
    record = asdict(grade.result) if grade.result else {"checks": [], "errors": [], "images": []}
    record |= {
        "format": RECORD_FORMAT_VERSION,
        "file_name": grade.origin.file_name if grade.origin else "",
        "file_notes": grade.file_notes,
        "written_answers": [asdict(answer) for answer in grade.written_answers],
    }
    _write_text(_get_record_path(row, directory), json.dumps(record))


def write_pages(rows: list[Row], directory: Path) -> None:
    """Render the pages of every row that has a record.

    Parameters
    ----------
    rows : list of dict
        The table.
    directory : Path
        The feedback directory.
    """
    pages_by_homework = defaultdict(list)
    for row in tqdm(rows, desc="feedback pages", unit="row"):
        record_path = _get_record_path(row, directory)
        if not record_path.exists():
            continue
        page = json.loads(record_path.read_bytes())
        page["row"] = {name: unescape_text(value) for name, value in row.items()}
        page["link"] = f"{record_path.parent.name}/{record_path.stem}.html"
        earned = sum(check["max_points"] for check in page["checks"] if check["passed"])
        page["is_adjusted"] = (parse_number(row["points"]) or 0) != round(earned, 6)
        _write_text(directory / page["link"], _render_template("feedback.html.j2", page))
        del page["images"]
        pages_by_homework[record_path.parent.name].append(page)
    for homework, pages in pages_by_homework.items():
        html = _render_template("answers.html.j2", _group_by_question(homework, pages))
        _write_text(directory / f"{homework}-answers.html", html)


def _group_by_question(homework: str, pages: list[dict[str, Any]]) -> dict[str, Any]:
    questions = defaultdict(list)
    for page in pages:
        for index, answer in enumerate(page["written_answers"]):
            questions[index, answer["question"]].append(page | answer)
    return {"homework": homework, "pages": pages, "questions": list(questions.values())}


def _get_record_path(row: Row, directory: Path) -> Path:
    """A name may be unsafe in a path, or differ only in case, so it is slugged and hashed."""
    name = unescape_text(row["student"].strip())
    student_id = unescape_text(row["id"])
    has_lms_id = student_id and row["source"] != "directory"
    key = f"{row['source']} {student_id if has_lms_id else name}"
    digest = sha256(key.encode()).hexdigest()[:8]
    homework_directory = directory / ".records" / _slugify(unescape_text(row["homework"]))
    # The grader may have corrected the name in the table since the record was saved.
    default = homework_directory / f"{_slugify(name)}-{digest}.json"
    return next(homework_directory.glob(f"*-{digest}.json"), default)


def _slugify(name: str) -> str:
    return re.sub(r"\W+", "-", name)[:50].strip("-") or "unnamed"


def _render_template(name: str, context: dict[str, Any]) -> str:
    return TEMPLATES.get_template(name).render(context)


def _write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="replace")
