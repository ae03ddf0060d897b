"""The homework commands of `python -m helpers`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

lazy from helpers.course.batch import grade_assignments
lazy from helpers.course.collection import collect_submissions
lazy from helpers.course.feedback import get_feedback_directory, save_record, write_pages
lazy from helpers.course.gradebook import format_row, merge_grade, read_gradebook, write_gradebook
lazy from helpers.course.grading import Limits
lazy from helpers.course.handouts import build_handout_files
lazy from helpers.course.lms_export import build_import_files
lazy from helpers.course.masters import read_masters
lazy from helpers.course.release import build_student_edition
lazy from helpers.course.safe_writes import write_files


def run_release(args: Namespace) -> None:
    """Write the student edition: lectures, data, package and handouts, without the masters."""
    paths = write_files(build_student_edition(read_masters(args.masters, args.homework)), args.out)
    for path in paths:
        if path.is_relative_to(args.out / "homework"):
            print(f"wrote {path}")
    print(f"wrote the student edition, {len(paths)} files in all, to {args.out}")


def run_handouts(args: Namespace) -> None:
    """Write the students' copies of the homework, without its solutions."""
    files = build_handout_files(read_masters(args.masters, args.homework))
    for path in write_files(files, args.out):
        print(f"wrote {path}")


def run_grade(args: Namespace) -> None:
    """Grade a zip or a directory of submissions. This runs the students' code with your rights."""
    if args.out.suffix in (".ipynb", ".zip", ".xlsx") or args.out.is_dir():
        raise ValueError(f"--out must name a table such as grades.csv, not {args.out}")
    read_gradebook(args.out)  # fail now, not after the run, if it is unreadable
    feedback_directory = get_feedback_directory(args.out)
    masters = read_masters(args.masters, args.homework)
    excluded = [args.out, feedback_directory, masters[0].path.parent]
    collection = collect_submissions(args.submissions, masters, args.due, excluded)
    limits = Limits(args.timeout, args.total_timeout)
    grades = grade_assignments(collection.assignments, limits, args.jobs)
    rows = read_gradebook(args.out)  # again, as it may have been edited during the run
    merged = [(grade, *merge_grade(rows, grade)) for grade in grades]
    try:
        write_gradebook(rows, args.out)
        for grade, row, is_accepted in merged:
            if is_accepted:
                save_record(grade, row, feedback_directory)
        write_pages(rows, feedback_directory)
    finally:  # if a spreadsheet has the table locked, the marks are still shown
        for grade, row, is_accepted in merged:
            remark = f"  (earlier mark kept; this run: {grade.format_note() or 'no note'})"
            _print_text(format_row(row) + ("" if is_accepted else remark))
        for line in collection.skipped:
            _print_text(f"skipped {line}")
    review_count = sum(bool(row["review"]) for _, row, _ in merged)
    print(f"wrote {len(grades)} grades to {args.out}, {review_count} flagged for review")
    print(f"wrote the feedback pages and the written answers to {feedback_directory}")


def run_export(args: Namespace) -> None:
    """Write the marks as Canvas or Moodle imports them, and update the feedback pages."""
    rows = read_gradebook(args.table)
    files = build_import_files(rows, args.to)
    if not files:
        raise ValueError(f"there are no marks in {args.table}: run grade first")
    for homework, contents in files.items():
        path = args.table.with_name(f"{args.table.stem}-{args.to}-{homework}.csv")
        path.write_bytes(contents)
        _print_text(f"wrote {path}")
    for row in rows:
        if not row["points"]:
            _print_text(f"left out {row['student']}, {row['homework']}: points is empty")
    write_pages(rows, get_feedback_directory(args.table))


def register_homework_commands(add_parser: Callable[..., ArgumentParser]) -> None:
    """Add the homework commands. Each sets `run`, a function of the parsed arguments.

    Parameters
    ----------
    add_parser : callable
        The method of that name of the top-level parser's subparsers.
    """

    def add_command(name: str, run: Callable[[Namespace], None]) -> Callable[..., object]:
        parser = add_parser(name, help=run.__doc__, description=run.__doc__)
        parser.set_defaults(run=run)
        return parser.add_argument

    out = {"type": Path, "metavar": "DIR", "help": "where to write (default: %(default)s)"}
    masters = {"type": Path, "metavar": "DIR", "help": "the masters (default: notebooks/homework)"}
    homework = {"action": "append", "metavar": "NAME", "help": "only this one (default: all)"}
    seconds = {"type": _parse_positive_integer, "metavar": "SECONDS"}

    for name, run, default in [
        ("release", run_release, "student-edition"),
        ("handouts", run_handouts, "handouts"),
    ]:
        add = add_command(name, run)
        add("--out", default=default, **out)
        add("--homework", **homework)
        add("--masters", **masters)

    add = add_command("grade", run_grade)
    add(
        "submissions",
        type=Path,
        metavar="PATH",
        help="a download from Canvas, Moodle or Gradescope, or a directory per student",
    )
    add(
        "--out",
        default="grades.csv",
        type=Path,
        metavar="FILE",
        help="the table to create or update (default: grades.csv)",
    )
    add("--homework", **homework)
    add("--masters", **masters)
    add("--due", type=_parse_deadline, metavar="TIME", help="the deadline, for Gradescope")
    add("--timeout", default=60, help="limit for a cell (default: 60)", **seconds)
    add("--total-timeout", default=600, help="limit for a submission (default: 600)", **seconds)
    add(
        "--jobs",
        type=_parse_positive_integer,
        metavar="N",
        help="submissions at once (default: one per core)",
    )

    add = add_command("export", run_export)
    add("table", nargs="?", default="grades.csv", type=Path, help="default: grades.csv")
    add("--to", required=True, choices=["canvas", "moodle"])


def _print_text(line: str) -> None:
    """Print text from students without control characters, which a terminal would interpret."""
    print("".join(character if character.isprintable() else "?" for character in line))


def _parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def _parse_deadline(text: str) -> datetime:
    """A time with no UTC offset is local. A date alone is rejected, as its time is ambiguous."""
    try:
        if ":" in text:
            return datetime.fromisoformat(text).astimezone()
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a time such as 2027-01-15T23:59:59-08:00")
