"""Run a notebook and save it in place, so that a diff shows only meaningful changes."""

import json
import re
from base64 import b64decode
from contextlib import suppress
from copy import deepcopy
from hashlib import sha256
from io import BytesIO
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbval.plugin import get_sanitize_patterns
lazy from matplotlib.image import imread

from helpers.course import notebooks, prose
from helpers.course.execution import execute_notebook
from helpers.course.safe_writes import replace_file
from helpers.solutions import expand_outputs

SANITIZER_PATH = Path(__file__).with_name("sanitize.cfg")
KERNEL_SPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}


def refresh_notebook(path: Path) -> bool:
    """Run a notebook, and store its new outputs and the cell metadata that they imply.

    Parameters
    ----------
    path : Path
        The notebook. It is replaced atomically, and only if every cell ran.

    Returns
    -------
    bool
        Whether the file changed.
    """
    old_bytes = path.read_bytes()
    notebook = notebooks.read_notebook(path)
    stored_outputs = [cell.get("outputs", []) for cell in notebook.cells]
    old_stdout = "\n".join(prose.get_stdout(cell) for cell in notebook.cells)
    execute_notebook(notebook, path)
    if not notebooks.get_lecture_number(path):
        prose.mark_stale_numbers(notebook, old_stdout)
    notebook.metadata.pop("widgets", None)
    notebook.metadata.update(kernelspec=KERNEL_SPEC, language_info={"name": "python"})
    for cell, old_outputs in zip(notebook.cells, stored_outputs, strict=True):
        if cell.cell_type == "code":
            _normalize_cell(cell)
            if _compute_fingerprint(cell.outputs) == _compute_fingerprint(old_outputs):
                cell.outputs = old_outputs
    new_bytes = (nbformat.writes(notebook) + "\n").encode()
    if path.read_bytes() != old_bytes:
        raise ValueError(f"{path.name} was saved while it ran, and is left as saved: try again")
    if new_bytes != old_bytes:
        replace_file(path.resolve(), new_bytes)
    return new_bytes != old_bytes


def list_stale_sentences(path: Path) -> list[str]:
    """List the sentences of a refreshed notebook that quote numbers it does not print.

    Parameters
    ----------
    path : Path
        A lecture or a homework master.

    Returns
    -------
    list of str
        A report for each cell to revise.
    """
    notebook = notebooks.read_notebook(path)
    if notebooks.get_lecture_number(path):
        return prose.find_stale_sentences(path.name, notebook)
    return prose.find_marked_sentences(path.name, notebook)


def _normalize_cell(cell: NotebookNode) -> None:
    """Remove per-run state, and set the metadata that JupyterLab, nbval and the site read."""
    cell.metadata.pop("execution", None)
    if notebooks.is_solution(cell):
        _add_tag(cell, "hide-cell")
        cell.metadata.pop("collapsed", None)
        cell.metadata["jupyter"] = {"source_hidden": True}
    if notebooks.is_slider(cell):
        _add_tag(cell, "nbval-ignore-output")
    for output in expand_outputs(cell.outputs):
        output.get("data", {}).pop(notebooks.WIDGET_MIME_TYPE, None)
        figure = output.get("metadata", {}).get("figure")
        if figure:
            options = cell.metadata.setdefault("mystnb", NotebookNode())
            options["image"] = options.get("image", {}) | {"alt": figure["description"]}


def _add_tag(cell: NotebookNode, tag: str) -> None:
    cell.metadata["tags"] = list(dict.fromkeys([*cell.metadata.get("tags", []), tag]))


def _compute_fingerprint(outputs: list[NotebookNode]) -> str:
    """Serialize outputs without timestamps or PNG compression, which varies between machines."""
    output_types = [output.output_type for output in outputs]  # differ if only one is collapsed
    outputs = deepcopy(expand_outputs(outputs))
    for data in (output.get("data", {}) for output in outputs):
        with suppress(KeyError, ValueError, OSError, SyntaxError):  # no image, or a corrupt one
            pixels = imread(BytesIO(b64decode(data["image/png"])))
            data["image/png"] = [pixels.shape, sha256(pixels.tobytes()).hexdigest()]
    text = json.dumps([output_types, outputs], sort_keys=True)
    for pattern, replacement in get_sanitize_patterns(SANITIZER_PATH.read_text(encoding="utf-8")):
        text = re.sub(pattern, replacement, text)
    return text
