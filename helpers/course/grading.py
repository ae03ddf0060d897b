"""Run one submission's code with the master's checks."""

import re
import threading
import time
from dataclasses import dataclass, field
from textwrap import shorten

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from helpers import checks
from helpers.course.masters import Check, Master
from helpers.course.runner import CellResult, run_cells

MAX_ATTEMPTS = 6  # a submission is run again after each crash
MAX_ERRORS_IN_NOTE = 2
MAX_IMAGES = 60
PRELUDE = (
    "__import__('importlib').import_module('helpers.course.kernel_setup').configure_kernel({})"
)
# Loaded from its file each time, in case the notebook has redefined `check`.
RELOADED_CHECK = f"__import__('runpy').run_path({checks.__file__!r})['check']"


@dataclass(frozen=True)
class Limits:
    """Timeouts in seconds, and an event that aborts all grading."""

    cell_timeout: float = 60
    total_timeout: float = 600
    abort_event: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Step:
    """A cell to run: the prelude, one of the student's, or one of the master's checks."""

    cell: NotebookNode
    label: str
    check_index: int | None = None


@dataclass(frozen=True)
class CheckResult:
    """The result of one check. `messages` are its verdicts, or the reason that it has none."""

    passed: bool
    max_points: float
    messages: list[str]


@dataclass(frozen=True)
class CellError:
    """An exception, timeout or crash, and the source of the cell in which it occurred."""

    message: str
    source: str


@dataclass(frozen=True)
class RunResult:
    """The result of one submission. `images` are data URIs."""

    checks: list[CheckResult]
    errors: list[CellError]
    images: list[str]

    @property
    def passed_count(self) -> int:
        return sum(check.passed for check in self.checks)

    @property
    def points(self) -> float:
        return sum(check.max_points for check in self.checks if check.passed)

    def format_note(self) -> str:
        """Summarize the first errors, and then the failed checks."""
        parts = [shorten(error.message, 130) for error in self.errors[:MAX_ERRORS_IN_NOTE]]
        if len(self.errors) > MAX_ERRORS_IN_NOTE:
            parts.append(f"{len(self.errors) - MAX_ERRORS_IN_NOTE} more in the feedback page")
        failed = {n: check for n, check in enumerate(self.checks, 1) if not check.passed}
        if len(failed) > 2:
            return " | ".join([*parts, f"checks {', '.join(map(str, failed))} failed"])
        for number, check in failed.items():
            first_lines = [message.partition("\n")[0] for message in check.messages]
            reasons = [line for line in first_lines if not line.endswith(f": {checks.RIGHT}")]
            parts.append(f"check {number} failed ({shorten(', '.join(reasons), 130)})")
        return " | ".join(parts)


def grade_code(
    code: tuple[str, ...], master: Master, limits: Limits, continue_on_error: bool = True
) -> RunResult:
    """Run a submission's code cells, with the master's checks inserted.

    Parameters
    ----------
    code : tuple of str
        The source of each code cell.
    master : Master
    limits : Limits
    continue_on_error : bool
        Whether the rest of a cell runs after one of its top-level statements raises.

    Returns
    -------
    RunResult
    """
    prelude = Step(new_code_cell(PRELUDE.format(continue_on_error)), "starting Python")
    steps = [prelude, *_insert_checks(code, master.checks)]
    results, errors = _run_with_restarts(steps, master, limits)
    student_results = [(step, result) for step, result in results if step.check_index is None]
    errors += [
        CellError(f"{step.label} {message[:2000]}", step.cell.source)
        for step, result in student_results
        for index, message in enumerate(result.errors)
        if index == 0 or not message.startswith("raised NameError")  # these follow from the first
    ]
    images = [image for _, result in student_results for image in result.images]
    check_results = [
        _combine_results(check, [result for step, result in results if step.check_index == index])
        for index, check in enumerate(master.checks)
    ]
    return RunResult(
        check_results, list(dict.fromkeys(errors)), list(dict.fromkeys(images))[:MAX_IMAGES]
    )


def verify_master(master: Master, limits: Limits) -> None:
    """Grade a master, so that a broken installation or a short timeout cannot fail a class.

    Parameters
    ----------
    master : Master
    limits : Limits

    Raises
    ------
    ValueError
        If one of its checks fails.
    """
    code = tuple(cell.source for cell in master.cells if cell.cell_type == "code")
    result = grade_code(code, master, limits, continue_on_error=False)
    if result.passed_count < len(master.checks):
        raise ValueError(
            f"nothing graded, as the master {master.path} fails here: {result.format_note()}"
        )


def _insert_checks(code: tuple[str, ...], master_checks: list[Check]) -> list[Step]:
    """List the student's cells, with each check after their last copy of it and again at the end.

    The first position is where the student saw it pass, even if a later cell reuses the name.
    The second covers a check that was deleted or moved.
    """
    positions = [_find_last_call(check, code) for check in master_checks]
    steps = []
    for number, source in enumerate(code, 1):
        steps.append(Step(new_code_cell(source), f"code cell {number}"))
        steps += [
            _build_check_step(index, check)
            for index, check in enumerate(master_checks)
            if positions[index] == number
        ]
    return steps + [_build_check_step(index, check) for index, check in enumerate(master_checks)]


def _build_check_step(index: int, check: Check) -> Step:
    source = "\n".join(answer.format_call(RELOADED_CHECK) for answer in check.answers)
    cell = new_code_cell(source, outputs=check.cell.outputs, execution_count=1)
    return Step(cell, f"check {index + 1}", index)


def _find_last_call(check: Check, code: tuple[str, ...]) -> int | None:
    call = re.compile(rf"""check\(\s*["']{check.answers[0].name}["']""")
    numbers = (number for number, source in enumerate(code, 1) if call.search(source))
    return max(numbers, default=None)


def _run_with_restarts(
    steps: list[Step], master: Master, limits: Limits
) -> tuple[list[tuple[Step, CellResult]], list[CellError]]:
    """Run the steps. If one kills the kernel, run them again without it."""
    deadline = time.monotonic() + limits.total_timeout

    def should_abort() -> bool:
        return limits.abort_event.is_set() or time.monotonic() > deadline

    data_files = master.read_data_files()
    all_results: list[tuple[Step, CellResult]] = []
    errors = []
    for attempt in range(1, MAX_ATTEMPTS + 1):
        cells = [step.cell for step in steps]
        results, idle_seconds = run_cells(cells, data_files, limits.cell_timeout, should_abort)
        all_results += zip(steps, results, strict=False)
        if len(results) == len(steps):
            break
        step = steps[len(results)]
        is_student_cell = bool(results) and step.check_index is None
        source = step.cell.source if is_student_cell else ""
        if should_abort():
            message = f"timed out after {limits.total_timeout:g} s in all, at {step.label}"
            errors.append(CellError(message, source))
            break
        if results and idle_seconds > limits.cell_timeout:
            message = f"{step.label} timed out after {limits.cell_timeout:g} s and had to be killed"
            errors.append(CellError(message, source))
        elif results or attempt == MAX_ATTEMPTS:  # kernels that start together may share a port
            errors.append(CellError(f"{step.label} crashed the kernel", source))
        if is_student_cell:
            steps = [other for other in steps if other is not step]
    return all_results, errors


def _combine_results(check: Check, results: list[CellResult]) -> CheckResult:
    """A check passes if any of its runs does."""
    if not results:
        return CheckResult(False, check.points, ["never reached"])
    result = next((result for result in results if result.passed), results[-1])
    return CheckResult(result.passed, check.points, result.errors or result.verdicts)
