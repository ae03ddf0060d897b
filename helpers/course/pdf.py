"""Print the lectures to one PDF with headless Chromium."""

import tempfile
from html import escape
from itertools import groupby
from pathlib import Path

from tqdm import tqdm

from helpers.course.assets import copy_assets
from helpers.course.browser import launch_chromium
from helpers.course.rendering import render_cell, render_page
from helpers.course.static_lecture import get_title, is_solution_part, read_static_lecture

TITLE = "Nonlinear regression for time series"
# No remaining time: the stages differ too much in duration for tqdm to estimate it.
BAR_FORMAT = "{l_bar}{bar}| {n}/{total} [{elapsed}{postfix}]"


def write_pdf(lectures: list[Path], output_path: Path) -> None:
    """Write printable notes from the lectures' stored outputs.

    Parameters
    ----------
    lectures : list of Path
        The notebooks. Each one's solutions follow it, on a new page.
    output_path : Path
        The PDF file.
    """
    if output_path.suffix.lower() != ".pdf":
        raise ValueError(f"--out must name a .pdf file, got {output_path}")
    with (
        tempfile.TemporaryDirectory() as directory,
        tqdm(total=3, desc=output_path.name, postfix="reading", bar_format=BAR_FORMAT) as progress,
    ):
        copy_assets(Path(directory))
        chapters = [_render_lecture(lecture) for lecture in lectures]
        html_path = Path(directory, "notes.html")
        html = render_page("notes.html.j2", title=TITLE, lectures=chapters)
        html_path.write_text(html, encoding="utf-8")
        _start_stage(progress, "typesetting")
        with launch_chromium() as browser:
            page = browser.new_page()
            page.goto(html_path.as_uri(), timeout=120_000)
            page.evaluate("window.mathReady")
            _start_stage(progress, "printing")
            pdf = page.pdf(
                prefer_css_page_size=True, print_background=True, outline=True, tagged=True
            )
        _start_stage(progress, "done")
    output_path.parent.mkdir(parents=True, exist_ok=True)
    output_path.write_bytes(pdf)


def _start_stage(progress: tqdm, stage_name: str) -> None:
    progress.update()
    progress.set_postfix_str(stage_name)


def _render_lecture(path: Path) -> dict[str, str]:
    notebook = read_static_lecture(path)
    body = []
    solutions = []
    heading = ""
    for is_solution, cells in groupby(notebook.cells, is_solution_part):
        blocks = [block for cell in cells for block in render_cell(cell)]
        html = "\n".join(block.html for block in blocks)
        if is_solution:
            solutions.append(f"<h3>{escape(heading)}</h3>\n{html}")
        else:
            body.append(html)
            headings = [block.text.lstrip("# ") for block in blocks if block.kind == "heading"]
            heading = [heading, *headings][-1]
    return {
        "title": get_title(notebook) or path.stem,
        "body": "\n".join(body),
        "solutions": "\n".join(solutions),
    }
