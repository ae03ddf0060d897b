"""Parse a student's notebook, and identify its homework by its content."""

import json
import re
from dataclasses import dataclass
from pathlib import PurePath
from statistics import fmean
from typing import Any, NamedTuple

from helpers.course.handouts import FORMAT_VERSION, build_handout
from helpers.course.masters import Master, get_role
from helpers.course.runner import extract_images


@dataclass(frozen=True)
class SubmittedCell:
    """The parts of a student's cell that grading uses."""

    is_code: bool
    source: str
    is_tagged_solution: bool
    attached_images: list[str]


@dataclass(frozen=True)
class Submission:
    """A student's notebook. `saved_verdicts` are the displays that it was saved with."""

    cells: list[SubmittedCell]
    saved_verdicts: set[str]

    @property
    def code(self) -> tuple[str, ...]:
        return tuple(cell.source for cell in self.cells if cell.is_code)


class MatchScore(NamedTuple):
    """The fractions of a master that a notebook holds, in decreasing order of importance."""

    names: float
    hashes: float
    cells: float
    is_in_file_name: bool

    @property
    def is_content_match(self) -> bool:
        # A lecture may share a few names or cells with a homework, but none of its hashes.
        return self.names >= 0.5 or self.hashes > 0 or self.cells > 0.5


def parse_submission(contents: bytes) -> Submission:
    """Parse a notebook, without nbformat, which requires IDs and metadata that some editors drop.

    Parameters
    ----------
    contents : bytes
        The file.

    Returns
    -------
    Submission

    Raises
    ------
    ValueError
        If the file is not a notebook, or is in a newer handout format.
    """
    try:
        notebook = json.loads(contents.decode(json.detect_encoding(contents), errors="replace"))
        version = int((notebook.get("metadata") or {}).get("homework", {}).get("format", 1))
        if version <= FORMAT_VERSION:
            cells = notebook["cells"]
            outputs = [output for cell in cells for output in cell.get("outputs") or []]
            texts = {"".join(output.get("data", {}).get("text/plain", "")) for output in outputs}
            verdicts = {text for text in texts if re.fullmatch(r"\w+: right", text)}
            return Submission([_parse_cell(cell) for cell in cells], verdicts)
    except Exception as error:  # JSON of any other shape
        raise ValueError(f"corrupt: not a notebook ({type(error).__name__}: {error})") from error
    raise ValueError(
        f"handout format {version}, and this release reads up to {FORMAT_VERSION}. "
        "Update the course and grade again."
    )


def identify_homework(
    submission: Submission | None, path: PurePath, masters: list[Master]
) -> list[Master]:
    """Find the homework that a file holds. Its name matters only if its content does not decide.

    Parameters
    ----------
    submission : Submission or None
        None if the file could not be parsed.
    path : PurePath
        The file's path.
    masters : list of Master

    Returns
    -------
    list of Master
        Empty if none matches. Several if one notebook holds several homeworks.
    """
    cells = submission.cells if submission else []
    code = "\n".join(cell.source for cell in cells if cell.is_code)
    words = set(re.findall(r"\w+", code))
    sources = {cell.source.strip() for cell in cells}

    def get_names(master: Master) -> set[str]:
        return {answer.name for answer in master.answers}

    def compute_score(master: Master) -> MatchScore:
        public_cells = [cell for cell in master.cells if get_role(cell) == "public"]
        return MatchScore(
            names=fmean(answer.name in words for answer in master.answers),
            hashes=fmean(answer.hashes in code for answer in master.answers),
            cells=fmean([cell.source.strip() in sources for cell in public_cells] or [0]),
            is_in_file_name=master.name.casefold() in path.name.casefold(),
        )

    scores = {master.name: compute_score(master) for master in masters}
    matches = [master for master in masters if scores[master.name].is_content_match]
    if not matches and path.suffix.lower() == ".ipynb":
        matches = [master for master in masters if scores[master.name].is_in_file_name]
    if not matches:
        return []
    best = max(matches, key=lambda master: scores[master.name])
    return [
        master
        for master in matches
        if master is best
        or 2 * len((get_names(master) - get_names(best)) & words) >= len(master.answers)
    ]


def is_blank_handout(submission: Submission, master: Master) -> bool:
    """Test whether a notebook has no code but the handout's.

    Parameters
    ----------
    submission : Submission
    master : Master

    Returns
    -------
    bool
    """
    handout_lines = {
        line.strip() for cell in build_handout(master).cells for line in cell.source.splitlines()
    }
    lines = (line.strip() for source in submission.code for line in source.splitlines())
    return all(not line or line in handout_lines or line.startswith("check(") for line in lines)


def _parse_cell(cell: dict[str, Any]) -> SubmittedCell:
    source = "".join(cell["source"]).encode(errors="replace").decode()  # drop lone surrogates
    return SubmittedCell(
        is_code=cell["cell_type"] == "code",
        source=source.replace("\r\n", "\n"),
        is_tagged_solution="solution" in ((cell.get("metadata") or {}).get("tags") or []),
        attached_images=extract_images(list((cell.get("attachments") or {}).values())),
    )
