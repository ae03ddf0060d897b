"""Find the course's notebooks, and read one."""

import re
from pathlib import Path

lazy import nbformat
lazy from nbformat import NotebookNode

lazy from helpers.solutions import expand_outputs

ROOT = Path(__file__).resolve().parents[2]
WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
SOLUTION_CALL = re.compile(r"^plots\.collapse_output\(\)", re.MULTILINE)
SLIDER_CALL = re.compile(r"^plots\.slider\(", re.MULTILINE)


def get_notebook_directory() -> Path:
    """Return `notebooks/` of the checkout that contains this package."""
    directory = ROOT / "notebooks"
    if not any(get_lecture_number(path) for path in directory.glob("*.ipynb")):
        raise ValueError(
            "this command requires the course's notebooks, which are not installed with helpers: "
            "run it from the root directory of a clone of the course"
        )
    return directory


def find_lectures() -> list[Path]:
    """Return the paths of the lectures, in numerical order."""
    paths = filter(get_lecture_number, get_notebook_directory().glob("*.ipynb"))
    return sorted(paths, key=lambda path: (int(get_lecture_number(path) or 0), path.name))


def find_homework() -> list[Path]:
    """Return the paths of the homework masters."""
    return sorted(get_notebook_directory().glob("homework/*.ipynb"))


def find_notebooks(directory: Path) -> list[Path]:
    """Return the paths of the notebooks in `directory`, or raise ValueError if there are none."""
    paths = sorted(directory.glob("*.ipynb"))
    if not paths:
        raise ValueError(f"there is no .ipynb file in {directory}")
    return paths


def select_notebooks(paths: list[Path], names: list[str]) -> list[Path]:
    """Select notebooks by lecture number, name or path.

    Parameters
    ----------
    paths : list of Path
        The candidates.
    names : list of str
        Such as "2", "02", "02_corn_yield" or "notebooks/02_corn_yield.ipynb".

    Returns
    -------
    list of Path
        The matches without duplicates, or all of `paths` if `names` is empty.
    """
    selected = []
    for name in names:
        matches = [
            path
            for path in paths
            if name in (path.stem, path.name)
            or name.zfill(2) == get_lecture_number(path)
            or Path(name).resolve() == path.resolve()
        ]
        if not matches:
            choices = ", ".join(get_lecture_number(path) or path.stem for path in paths)
            raise ValueError(f"there is no notebook {name!r}: choose from {choices}")
        selected += matches
    return list(dict.fromkeys(selected)) or paths


def get_lecture_number(path: Path) -> str | None:
    """Return the number that starts a lecture's file name.

    Parameters
    ----------
    path : Path
        A notebook.

    Returns
    -------
    str or None
        At least two digits, such as "02" or "10". None if `path` is not a lecture.
    """
    match = re.match(r"[0-9]+", path.name)
    return match[0].zfill(2) if match and path.parent.name == "notebooks" else None


def read_notebook(path: Path) -> NotebookNode:
    """Read a notebook as it is stored.

    Parameters
    ----------
    path : Path
        An .ipynb file.

    Returns
    -------
    NotebookNode
        The notebook, in nbformat version 4.
    """
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} is not a readable notebook: {error}") from error


def read_expanded_notebook(path: Path) -> NotebookNode:
    """Read a notebook, replacing each collapsed output by the outputs that it contains.

    Parameters
    ----------
    path : Path
        An .ipynb file.

    Returns
    -------
    NotebookNode
        The notebook, in which solution cells have ordinary streams and figures.
    """
    return expand_notebook(read_notebook(path))


def expand_notebook(notebook: NotebookNode) -> NotebookNode:
    """Replace each collapsed output of `notebook` in place, and return `notebook`."""
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = expand_outputs(cell.outputs)
    return notebook


def is_solution(cell: NotebookNode) -> bool:
    """Return whether `cell` is the code of an exercise's solution."""
    return cell.cell_type == "code" and bool(SOLUTION_CALL.search(cell.source))


def is_slider(cell: NotebookNode) -> bool:
    """Return whether `cell` displays a slider."""
    return cell.cell_type == "code" and bool(SLIDER_CALL.search(cell.source))
