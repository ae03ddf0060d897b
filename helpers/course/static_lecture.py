"""Prepare a lecture for the formats that have no kernel: the site, the slides and the PDF."""

import re
from pathlib import Path

from nbformat import NotebookNode

from helpers.course import notebooks

# A sentence ends at a line break, or at punctuation and closing markup before whitespace.
SENTENCE = re.compile(r"[^\s].*?(?:[.?!][*_\")]*(?:[ \t]+|$)|$)", re.MULTILINE)
SOLUTION_PREAMBLE = re.compile(r"^(?:# Solution.*\n)?plots\.collapse_output\(\)\s*", re.MULTILINE)
# Sentences about controls that only a notebook has: sliders, and the toggles of solutions.
NOTEBOOK_ONLY = re.compile(r"\bsliders?\b|collapsed parts|when you click it", re.IGNORECASE)


def read_static_lecture(path: Path) -> NotebookNode:
    """Read a lecture with its solutions expanded and without references to its sliders.

    Parameters
    ----------
    path : Path
        The lecture.

    Returns
    -------
    NotebookNode
        Solution cells have the tag "hide-cell". Slider cells remain, for the caller to replace.
    """
    notebook = notebooks.read_expanded_notebook(path)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _remove_notebook_only_sentences(cell.source)
        elif notebooks.is_solution(cell):
            cell.source = SOLUTION_PREAMBLE.sub("", cell.source)
            cell.metadata.tags = list({*cell.metadata.get("tags", []), "hide-cell"})
    return notebook


def get_title(notebook: NotebookNode) -> str | None:
    """Return the text of the first top-level heading, if there is one."""
    text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    match = re.search(r"^# (.*)", text, re.MULTILINE)
    return match[1] if match else None


def is_solution_part(cell: NotebookNode) -> bool:
    """Return whether `cell` is the code or the explanation of a solution."""
    return "hide-cell" in cell.metadata.get("tags", []) or cell.source.startswith("<details>")


def _remove_notebook_only_sentences(text: str) -> str:
    def replace_sentence(match: re.Match[str]) -> str:
        is_removed = NOTEBOOK_ONLY.search(match[0]) and not match[0].startswith("#")
        return "" if is_removed else match[0]

    return SENTENCE.sub(replace_sentence, text)
