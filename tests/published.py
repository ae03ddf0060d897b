"""The tables that the tests' check values were computed from, and the lectures run on them.

`published_tables/` is never updated, so an update of `datasets/` invalidates no check value.
"""

import filecmp
from functools import cache
from pathlib import Path

from nbformat.v4 import new_code_cell

from helpers.course import notebooks
from helpers.course.execution import execute_notebook

PUBLISHED_TABLES = Path(__file__).with_name("published_tables")
CURRENT_TABLES = notebooks.ROOT / "datasets"


def find_updated_tables():
    return [
        path.stem
        for path in sorted(PUBLISHED_TABLES.glob("*.csv"))
        if not filecmp.cmp(path, CURRENT_TABLES / path.name, shallow=False)
    ]


@cache
def read_published_lecture(number):
    """Return lecture `number` with the outputs that it gives on the published tables.

    These are its stored outputs, unless it names an updated table. Solutions are expanded.
    """
    (path,) = notebooks.select_notebooks(notebooks.find_lectures(), [number])
    notebook = notebooks.read_notebook(path)
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    if any(name in code for name in find_updated_tables()):
        setup = (
            "import pathlib, helpers.datasets\n"
            f"helpers.datasets.TABLE_DIRECTORY = pathlib.Path({str(PUBLISHED_TABLES)!r})"
        )
        notebook.cells.insert(0, new_code_cell(setup))
        execute_notebook(notebook, path)
        del notebook.cells[0]
    return notebooks.expand_notebook(notebook)
