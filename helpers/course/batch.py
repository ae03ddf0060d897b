"""Grade a class's submissions in parallel."""

import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from textwrap import shorten

from tqdm import tqdm

from helpers.checks import RIGHT
from helpers.course.collection import Assignment, SubmittedFile
from helpers.course.grading import Limits, RunResult, grade_code, verify_master
from helpers.course.layouts import Origin, Student
from helpers.course.masters import Master
from helpers.course.submissions import Submission
from helpers.course.written_answers import WrittenAnswer, extract_written_answers

type RunKey = tuple[str, tuple[str, ...]]  # a homework's name, and a submission's code


@dataclass
class Grade:
    """One student's result for one homework. `result` is None if no notebook could be run."""

    student: Student
    master: Master
    result: RunResult | None = None
    origin: Origin | None = None
    written_answers: list[WrittenAnswer] = field(default_factory=list)
    file_notes: list[str] = field(default_factory=list)
    review_reasons: list[str] = field(default_factory=list)
    is_provisional: bool = True  # it must not replace an earlier grade

    def format_note(self) -> str:
        """Summarize the errors, the failed checks and the files."""
        parts = [self.result.format_note() if self.result else ""]
        parts += [shorten(note, 200) for note in self.file_notes]
        return " | ".join(filter(None, parts))


def grade_assignments(
    assignments: list[Assignment], limits: Limits, job_count: int | None = None
) -> list[Grade]:
    """Run every submitted notebook, and keep each student's best for each homework.

    Parameters
    ----------
    assignments : list of Assignment
    limits : Limits
    job_count : int, optional
        Notebooks to run at once. Default: the number of cores.

    Returns
    -------
    list of Grade
        One per assignment.
    """
    masters = {assignment.master.name: assignment.master for assignment in assignments}
    keys = dict.fromkeys(  # a group's members, and copies of a file, share a run
        (assignment.master.name, submission.code)
        for assignment in assignments
        for _, submission in _select_notebooks(assignment)
    )
    with ThreadPoolExecutor(job_count or os.process_cpu_count()) as pool:
        try:
            verifications = [pool.submit(verify_master, m, limits) for m in masters.values()]
            runs = {key: pool.submit(grade_code, key[1], masters[key[0]], limits) for key in keys}
            futures = [*verifications, *runs.values()]
            with tqdm(total=len(runs), desc="grading", unit="notebook") as progress:
                for future in as_completed(futures):  # type: ignore[arg-type,var-annotated]
                    future.result()
                    progress.update(future not in verifications)
        finally:  # after Ctrl-C too: each thread kills its own processes
            limits.abort_event.set()
            pool.shutdown(cancel_futures=True)
    results = {key: future.result() for key, future in runs.items()}
    return [_build_grade(assignment, results) for assignment in assignments]


def _select_notebooks(assignment: Assignment) -> list[tuple[SubmittedFile, Submission]]:
    """Leave out the blank handouts, unless there is nothing else."""
    files = [file for file in assignment.candidates if not file.is_blank] or assignment.candidates
    return [(file, file.submission) for file in files if file.submission]


def _build_grade(assignment: Assignment, results: dict[RunKey, RunResult]) -> Grade:
    grade = Grade(assignment.student, assignment.master)
    if assignment.candidates:
        _record_best_notebook(grade, assignment, results)
    else:
        grade.review_reasons.append("not graded")
    unreadable = [file for file in assignment.other_files if file.error]
    other_names = [
        " is ".join([file.origin.file_name, *file.homework_names[:1]])
        for file in assignment.other_files
        if not file.error
    ]
    if not assignment.candidates and not any(file.homework_names for file in unreadable):
        grade.file_notes.append(f"missing: no notebook of {assignment.master.name}")
    grade.file_notes += [f"{file.error} ({file.origin.file_name})" for file in unreadable[:3]]
    other_names += [file.origin.file_name for file in unreadable[3:]]
    if other_names:
        grade.file_notes.append(f"other files: {', '.join(other_names)}")
    if unreadable and grade.result and grade.result.passed_count < len(grade.master.checks):
        grade.review_reasons.append("unrecognized file")
    return grade


def _record_best_notebook(
    grade: Grade, assignment: Assignment, results: dict[RunKey, RunResult]
) -> None:
    master = assignment.master

    def rank_notebook(notebook: tuple[SubmittedFile, Submission]) -> tuple[float, int, bool, int]:
        file, submission = notebook
        result = results[master.name, submission.code]
        answers = extract_written_answers(submission, master)
        answer_count = sum(bool(answer.text) for answer in answers)
        return result.points, answer_count, not file.origin.is_late, -len(result.errors)

    notebooks = _select_notebooks(assignment)
    file, submission = max(notebooks, key=rank_notebook)
    result = results[master.name, submission.code]
    grade.result = result
    grade.origin = file.origin
    grade.written_answers = extract_written_answers(submission, master)
    grade.is_provisional = file.is_blank or assignment.is_unexpected
    other_names = [other.origin.file_name for other in assignment.candidates if other is not file]
    if other_names:
        grade.file_notes.append(f"counted {file.origin.file_name}, not {', '.join(other_names)}")
    passed_when_saved = any(
        all(f"{answer.name}: {RIGHT}" in submission.saved_verdicts for answer in check.answers)
        for check, check_result in zip(master.checks, result.checks, strict=True)
        if not check_result.passed
    )
    conditions = {
        "errors": bool(result.errors),
        "a failed check was saved as right": passed_when_saved,
        "several notebooks": len(notebooks) > 1,
        "blank handout": file.is_blank,
        "student unknown: named after the file": file.is_loose,
        "submitted for another homework": assignment.is_unexpected,
        "late": bool(file.origin.is_late),
    }
    grade.review_reasons += [reason for reason, holds in conditions.items() if holds]
