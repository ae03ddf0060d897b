"""Read a homework master, and reject one that would leak a solution or grade wrongly."""

import ast
import math
import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
from nbformat import NotebookNode

from helpers.checks import RIGHT, encode_hints, get_verdict, hash_answer
from helpers.course import notebooks
from helpers.course.data_files import find_data_files

# How nbgrader, otter-grader and authors mark a solution inside a cell.
SOLUTION_MARKER = re.compile(
    r"""^\W* (begin|start|end) [ _-]* (solution|answer|hidden[ ]tests|mark[ ]scheme) s? \W*$
    | [^\s\#] [ ]* \#+ [ ]* solution ([ ]no[ ]prompt)? [ ]*$
    | ^[\#*_> ]* (solution|model[ ]answer) s? [*_ ]* ([:.][*_]*|$) (?=\s*[^\s*_])
    | <summary> (\W|<\w+>)* solution""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
NUMBER = re.compile(r"(?<![\w.])(?<!problem )(?<!lecture )\d*\.?\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    """One call of `check`, with its values hashed."""

    name: str
    hashes: str
    within: float
    points: float | None
    encoded_hints: str

    def format_call(self, function: str = "check") -> str:
        """Return the source of the call in a handout, with `function` as the callee."""
        arguments = [f'"{self.name}"', f'"{self.hashes}"', f"within={self.within}"]
        if self.points is not None:
            arguments.append(f"points={self.points}")
        if self.encoded_hints:
            arguments.append(f'encoded_hints="{self.encoded_hints}"')
        return f"{function}({', '.join(arguments)})"


@dataclass(frozen=True)
class Check:
    """A cell tagged `check`. Its points are earned when all its answers are right."""

    cell: NotebookNode
    answers: list[Answer]

    @property
    def points(self) -> float:
        return next((answer.points for answer in self.answers if answer.points is not None), 1)


@dataclass(frozen=True)
class Master:
    """A homework with its solutions. `data_files` are relative to the directory of `path`."""

    path: Path
    cells: list[NotebookNode]
    checks: list[Check]
    data_files: list[Path]

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def answers(self) -> list[Answer]:
        return [answer for check in self.checks for answer in check.answers]

    def read_data_files(self) -> dict[Path, bytes]:
        """Return the contents of each data file, by relative path."""
        return {path: (self.path.parent / path).read_bytes() for path in self.data_files}


def get_role(cell: NotebookNode) -> str:
    """Classify a cell of a master by its tags, allowing for case, plurals and typos.

    Parameters
    ----------
    cell : NotebookNode
        A cell of a master.

    Returns
    -------
    str
        "check", "solution" or "public".
    """
    tags = re.findall(r"[\w-]+", str(cell.metadata.get("tags", "")).lower())
    if "check" in tags or "checks" in tags:
        return "check"
    words = re.findall(r"[a-z]+", " ".join(tags))
    is_solution = (
        any(get_close_matches(word, ["solution", "answer", "soln"], cutoff=0.8) for word in words)
        or any("solution" in word for word in words)
        or cell.metadata.get("nbgrader", {}).get("solution")
    )
    return "solution" if is_solution else "public"


def find_masters(directory: Path | None = None) -> list[Path]:
    """List the masters in a directory.

    Parameters
    ----------
    directory : Path, optional
        Default: the course's `notebooks/homework`.

    Returns
    -------
    list of Path
        Absolute paths, sorted.
    """
    directory = directory or notebooks.get_notebook_directory() / "homework"
    paths = sorted(directory.resolve().glob("[!.]*.ipynb"))
    if not paths:
        raise ValueError(f"there are no homework masters in {directory}")
    return paths


def read_masters(directory: Path | None = None, names: list[str] | None = None) -> list[Master]:
    """Read and validate masters.

    Parameters
    ----------
    directory : Path, optional
        Default: the course's `notebooks/homework`.
    names : list of str, optional
        Names of the masters to read. Default: all.

    Returns
    -------
    list of Master
    """
    return [
        read_master(path)
        for path in notebooks.select_notebooks(find_masters(directory), names or [])
    ]


def read_master(path: Path) -> Master:
    """Read and validate one master.

    Parameters
    ----------
    path : Path
        The notebook.

    Returns
    -------
    Master

    Raises
    ------
    ValueError
        If a check is invalid, or a cell that would be handed out holds part of a solution.
    """
    cells = notebooks.read_notebook(path).cells
    public_cells = [cell for cell in cells if get_role(cell) == "public"]
    solution_cells = [cell for cell in cells if get_role(cell) == "solution"]
    try:
        checks = [_parse_check(cell) for cell in cells if get_role(cell) == "check"]
        data_files = find_data_files(path.parent, public_cells, solution_cells)
        master = Master(path, cells, checks, data_files)
        _validate_master(master)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    return master


def get_displayed_text(outputs: list[NotebookNode]) -> list[str]:
    """Extract what a cell displayed.

    Parameters
    ----------
    outputs : list of NotebookNode
        The cell's outputs.

    Returns
    -------
    list of str
        The plain text of each display. For a check cell, these are its verdicts.
    """
    return [output.data.get("text/plain", "") for output in outputs if "data" in output]


def _validate_master(master: Master) -> None:
    if not master.checks:
        raise ValueError("no cell is tagged 'check'")
    names = [answer.name for answer in master.answers]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"{name} is checked twice: give each answer a unique name")
    answer_pattern = re.compile(rf"\bcheck\(|\b({'|'.join(names)})\b")
    for number, cell in enumerate(master.cells, 1):
        leak = SOLUTION_MARKER.search(cell.source)
        if cell.cell_type == "code":
            leak = leak or answer_pattern.search(cell.source)
        if leak and get_role(cell) == "public":
            raise ValueError(
                f"cell {number} holds {leak[0].strip()!r} and would be handed out as it is: "
                "tag it 'solution' or 'check'"
            )


def _parse_check(cell: NotebookNode) -> Check:
    try:
        calls = [_parse_call(statement) for statement in ast.parse(cell.source).body]
        answers = [_build_answer(*arguments, **keywords) for arguments, keywords in calls]
    except SyntaxError, TypeError:
        answers = []
    if not answers:
        raise ValueError(
            'a check cell may hold only lines like check("slope", 0.25, within=0.01), with literal '
            f"values, within > 0, and optionally points, hint and mistakes, not {cell.source!r}"
        )
    first_name = answers[0].name
    if sum(answer.points is not None for answer in answers) > 1:
        raise ValueError(
            f"the check of {first_name} sets points more than once: points are the value of the "
            "whole cell, so set them on one line, or split the cell"
        )
    # Grading expects these outputs, so a stored "not right" would reward wrong answers.
    expected_verdicts = [f"{answer.name}: {RIGHT}" for answer in answers]
    if get_displayed_text(cell.get("outputs", [])) != expected_verdicts:
        raise ValueError(f"the check of {first_name} must be run, and saved saying '{RIGHT}'")
    return Check(cell, answers)


def _parse_call(statement: ast.stmt) -> tuple[list[Any], dict[str, Any]]:
    """Return the arguments of a call of `check`. Raise TypeError for any other statement."""
    match statement:
        case ast.Expr(ast.Call(ast.Name("check"), arguments, keywords)):
            try:
                return (
                    [ast.literal_eval(argument) for argument in arguments],
                    {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in keywords},
                )
            except ValueError as error:
                raise TypeError("an argument is not a literal") from error
    raise TypeError("the statement is not a call of check")


def _build_answer(
    name: str,
    expected: Any,
    *,
    within: float,
    points: float | None = None,
    hint: str = "",
    mistakes: dict[str, Any] | None = None,
) -> Answer:
    mistakes = mistakes or {}
    if not (str.isidentifier(name) and within > 0 and isinstance(mistakes, dict)):
        raise TypeError("invalid name, within or mistakes")
    if isinstance(expected, str):
        raise TypeError("expected is text, as in a handout")
    if points is not None and not 0 <= points < math.inf:
        raise ValueError(f"the check of {name} has points={points}: it must be 0 or more")
    hashes = hash_answer(name, expected, within)
    for text, value in mistakes.items():
        if get_verdict(name, value, hashes, within) == RIGHT:
            raise ValueError(f"the mistake {text!r} of {name} has a value that passes the check")
    for text in [hint, *mistakes]:
        for number in NUMBER.findall(text):
            if float(number) and np.any(np.abs(np.abs(expected) - float(number)) <= within):
                raise ValueError(f"a hint of {name} holds {number}, which is its answer: {text!r}")
    return Answer(name, hashes, within, points, encode_hints(name, within, hint, mistakes))
