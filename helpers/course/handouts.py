"""Build the students' copies of the homework.

A handout is a new notebook that takes only the source of the master's public cells, so that no
output or metadata can carry a solution into it.
"""

from itertools import dropwhile, takewhile
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

from helpers.course.masters import Master, get_role
from helpers.course.refresh import KERNEL_SPEC

# Students keep handouts for months. Increment this when they change, and still grade the old ones.
FORMAT_VERSION = 2
CODE_PLACEHOLDER = "# Your work here."
TEXT_PLACEHOLDER = "*Your answer, in words.*"
CELL_CONSTRUCTORS = {"code": new_code_cell, "markdown": new_markdown_cell, "raw": new_raw_cell}


def build_handout_files(masters: list[Master]) -> dict[Path, bytes]:
    """Build the handouts and collect their data files.

    Parameters
    ----------
    masters : list of Master

    Returns
    -------
    dict of Path to bytes
        The contents of each file, by relative path.
    """
    files = {}
    for master in masters:
        files[Path(master.path.name)] = (nbformat.writes(build_handout(master)) + "\n").encode()
        files.update(master.read_data_files())
    return files


def build_handout(master: Master) -> NotebookNode:
    """Replace a master's solutions with placeholders, and its expected values with hashes.

    Parameters
    ----------
    master : Master

    Returns
    -------
    NotebookNode
        The same notebook on every call.
    """
    cells = []
    checks = iter(master.checks)
    has_placeholder = False
    for index, cell in enumerate(master.cells):
        role = get_role(cell)
        metadata = {"tags": [role]}
        if role == "check":
            calls = "\n".join(answer.format_call() for answer in next(checks).answers)
            cells.append(new_code_cell(calls, metadata=metadata))
            has_placeholder = False
        elif role == "public":
            cells.append(CELL_CONSTRUCTORS[cell.cell_type](cell.source))
            if "attachments" in cell:  # images pasted into the text
                cells[-1].attachments = cell.attachments
        elif cell.cell_type != "code":
            cells.append(new_markdown_cell(TEXT_PLACEHOLDER, metadata=metadata))
        elif not has_placeholder:  # one per problem, however many cells its solution takes
            cells.append(new_code_cell(_format_placeholder(master, index), metadata=metadata))
            has_placeholder = True
    for number, cell in enumerate(cells, 1):
        cell.id = f"cell-{number}"  # not random, so that a second run writes the same bytes
    return new_notebook(
        cells=cells, metadata={"kernelspec": KERNEL_SPEC, "homework": {"format": FORMAT_VERSION}}
    )


def _format_placeholder(master: Master, index: int) -> str:
    """Name the answers of the first run of check cells after `master.cells[index]`."""
    code_cells = (cell for cell in master.cells[index:] if cell.cell_type == "code")
    from_first_check = dropwhile(lambda cell: get_role(cell) != "check", code_cells)
    check_cells = list(takewhile(lambda cell: get_role(cell) != "solution", from_first_check))
    checks = [check for check in master.checks if check.cell in check_cells]
    assignments = [f"{answer.name} = ..." for check in checks for answer in check.answers]
    return "\n".join([CODE_PLACEHOLDER, *assignments])
