"""Run the lectures and write each figure to files."""

import math
from base64 import b64decode
from pathlib import Path

import matplotlib.style
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from helpers.course import notebooks
from helpers.course.execution import execute_notebook
from helpers.course.figure_export import MIME_TYPE, ExportOptions

FORMATS = ("png", "pdf", "svg")
MAX_PIXELS_PER_SIDE = 12_000
LARGEST_DEFAULT_SIZE = 10  # inches; an upper bound for the lectures' figures


def parse_options(formats: str, size: str | None, dpi: int, style: str | None) -> ExportOptions:
    """Validate the options of the `figures` command.

    Parameters
    ----------
    formats : str
        Such as "png,svg".
    size : str or None
        Such as "8x4.5", in inches. None keeps each figure's own size.
    dpi : int
        The resolution of PNG files.
    style : str or None
        "dark", the name of a Matplotlib style, or the path of a style file.

    Returns
    -------
    ExportOptions
        The parsed options.
    """
    format_names = tuple(dict.fromkeys(name.strip() for name in formats.lower().split(",")))
    if not set(format_names) <= set(FORMATS):
        raise ValueError(f"--format must be from {', '.join(FORMATS)}, got {formats!r}")
    dimensions = None if size is None else _parse_size(size)
    max_dpi = int(MAX_PIXELS_PER_SIDE / max(dimensions or [LARGEST_DEFAULT_SIZE]))
    if not 10 <= dpi <= max_dpi:
        raise ValueError(f"--dpi must be from 10 to {max_dpi} at this size, got {dpi}")
    return ExportOptions(format_names, dimensions, dpi, style and _resolve_style(style))


def write_figures(lecture: Path, output_directory: Path, options: ExportOptions) -> list[str]:
    """Run a lecture, and write files such as `02_line_fit.png`.

    Parameters
    ----------
    lecture : Path
        The notebook, which is not modified.
    output_directory : Path
        Created if necessary. Files of the same names are replaced.
    options : ExportOptions
        The formats, size, resolution and style.

    Returns
    -------
    list of str
        The figures' names, without suffixes.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    notebook = notebooks.read_notebook(lecture)
    setup = (
        "from helpers.course.figure_export import ExportOptions, register_exporter\n"
        f"register_exporter(get_ipython(), {options!r})"
    )
    notebook.cells.insert(0, new_code_cell(setup))
    execute_notebook(notebook, lecture)
    figures = _collect_figures(notebooks.expand_notebook(notebook), lecture)
    for name, files in figures.items():
        for suffix, contents in files.items():
            (output_directory / f"{name}.{suffix}").write_bytes(b64decode(contents))
    return list(figures)


def _parse_size(size: str) -> tuple[float, float]:
    try:
        width, height = map(float, size.lower().split("x"))
    except ValueError:
        width = height = math.nan
    if not (1 <= width <= 100 and 1 <= height <= 100):
        raise ValueError(f"--size must be WIDTHxHEIGHT, each from 1 to 100 inches, got {size!r}")
    return width, height


def _resolve_style(style: str) -> str:
    names = ["dark", "default", *matplotlib.style.available]
    if style in names:
        return "dark_background" if style == "dark" else style
    if not Path(style).is_file():
        raise ValueError(f"--style {style!r} is neither a file nor one of {', '.join(names)}")
    return str(Path(style).resolve())  # the kernel has another working directory


def _collect_figures(notebook: NotebookNode, lecture: Path) -> dict[str, dict[str, str]]:
    figures = {}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            files = output.get("data", {}).get(MIME_TYPE)
            figure = output.get("metadata", {}).get("figure")
            if files and not figure:
                raise ValueError(
                    f"{lecture.name} has a figure with no name. End this cell with "
                    f"plots.show(name, description):\n{cell.source}"
                )
            if not figure:
                continue
            name = f"{notebooks.get_lecture_number(lecture)}_{figure.name}"
            if name in figures:
                raise ValueError(f"{lecture.name} has two figures named {name}")
            if not files:
                errors = [item.evalue for item in cell.outputs if item.output_type == "error"]
                cause = errors[0] if errors else "its cell is skipped"
                raise ValueError(f"{lecture.name} could not export {name}: {cause}")
            figures[name] = files
    return figures
