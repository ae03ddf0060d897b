"""Split a lecture into slides, and write them as a reveal.js deck."""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path

from nbformat import NotebookNode

from helpers.course.assets import copy_assets
from helpers.course.rendering import Block, render_cell, render_page
from helpers.course.static_lecture import get_title, is_solution_part, read_static_lecture

WIDTH = 1280
HEIGHT = 720
MAX_SCALED_HEIGHT = 900  # a slide may be this tall, and scaled down, to keep code with its output
# Estimated heights in pixels under slides.html.j2, which scales down a slide that overflows.
LINE_HEIGHTS = {
    "heading": 56,
    "text": 34,
    "formula": 80,
    "code": 22,
    "stream": 22,
    "table": 36,
    "figure": 360,
}
MARGIN = 18
CHARACTERS_PER_LINE = 105
SOLUTION_HEADING = Block("heading", "### Solution", "<h3>Solution</h3>")


def write_slides(lecture: Path, output_directory: Path) -> Path:
    """Write a lecture's deck from its stored outputs.

    Parameters
    ----------
    lecture : Path
        The notebook.
    output_directory : Path
        Receives the deck, and the directory `assets` that all decks share.

    Returns
    -------
    Path
        The deck.
    """
    notebook = read_static_lecture(lecture)
    html = render_page(
        "slides.html.j2",
        title=get_title(notebook) or lecture.stem,
        slides=split_into_slides(notebook.cells),
        width=WIDTH,
        height=HEIGHT,
    )
    copy_assets(output_directory)
    path = output_directory / f"{lecture.stem}.html"
    path.write_text(html, encoding="utf-8")
    return path


def split_into_slides(cells: list[NotebookNode]) -> list[list[Block]]:
    """Fill slides greedily. A heading or a solution starts one, and "Predict first" ends one.

    Parameters
    ----------
    cells : list of NotebookNode
        The cells of a notebook from `read_static_lecture`.

    Returns
    -------
    list of list of Block
        The blocks of each slide. Headings are always followed by content on the same slide.
    """
    blocks = list(_render_blocks(cells))
    while blocks and blocks[-1].kind == "heading":
        blocks.pop()
    groups = [blocks[:1]] if blocks else []  # runs of blocks that belong on the same slide
    for previous, block in pairwise(blocks):
        is_attached = _is_attached(previous, block)
        if previous.kind == "heading" or (
            is_attached and _estimate_height([*groups[-1], block]) <= MAX_SCALED_HEIGHT
        ):
            groups[-1].append(block)
        else:
            groups.append([block])
    slides: list[list[Block]] = []
    for group in groups:
        if slides and _can_append(slides[-1], group):
            slides[-1] += group
        else:
            slides.append(group)
    return slides


def _render_blocks(cells: list[NotebookNode]) -> Iterator[Block]:
    for is_solution, group in groupby(cells, is_solution_part):
        if is_solution:
            yield SOLUTION_HEADING
        for cell in group:
            yield from render_cell(cell)


def _is_attached(previous: Block, block: Block) -> bool:
    """Return whether `block` continues or explains `previous`."""
    if block.kind in ("heading", "code"):
        return False
    if previous.kind == "formula":
        return block.text[:1].islower()
    if previous.kind == "text":
        return previous.text.rstrip().endswith(":") or block.kind == "formula"
    return previous.kind != "code" or block.kind != "text"


def _can_append(slide: list[Block], group: list[Block]) -> bool:
    ends_with_question = "Predict first" in slide[-1].text  # its answer comes next
    if group[0].kind == "heading" or ends_with_question:
        return False
    return _estimate_height(slide + group) <= HEIGHT


def _estimate_height(blocks: list[Block]) -> int:
    return sum(LINE_HEIGHTS[block.kind] * _count_lines(block) + MARGIN for block in blocks)


def _count_lines(block: Block) -> int:
    if block.kind == "figure":
        return 1
    if block.kind == "formula":
        return 1 + block.text.count("\\\\") // 2
    lines = block.text.splitlines()
    padding = 1 if block.kind == "code" else 0
    return padding + sum(max(1, math.ceil(len(line) / CHARACTERS_PER_LINE)) for line in lines)
