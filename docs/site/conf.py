"""Sphinx settings for `make site`, which reads the pages from their locations in the checkout."""

import re
import shutil
from pathlib import Path

import nbformat
from docutils import nodes
from nbformat.v4 import new_markdown_cell
from sphinx import addnodes
from sphinx.application import Sphinx

from helpers.course import notebooks
from helpers.course.assets import copy_assets
from helpers.course.slides import write_slides
from helpers.course.static_lecture import read_static_lecture

project = html_title = "Nonlinear regression for time series"
author = "the course's authors"
extensions = ["myst_nb"]

LECTURES = notebooks.find_lectures()

root_doc = "README"
# An allowlist, so that the homework masters, which contain solutions, are never published.
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "docs/**.md",
    "datasets/README.md",
    *(f"notebooks/{lecture.name}" for lecture in LECTURES),
]
exclude_patterns = [".*", "**/.*", "build"]

nb_execution_mode = "off"  # nbval has checked the stored outputs
nb_mime_priority_overrides = [("html", notebooks.WIDGET_MIME_TYPE, None)]
nb_code_prompt_show = "Solution: the code and its output"
nb_code_prompt_hide = "Solution: the code and its output"
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 3

html_theme = "sphinx_book_theme"
html_theme_options = {"use_download_button": False, "navbar_persistent": []}  # one search box
html_copy_source = False
html_show_copyright = False
html_static_path = ["site.css"]
html_css_files = ["assets/katex/katex.min.css", "site.css"]
html_js_files = ["assets/katex/katex.min.js"]
mathjax_path = "assets/render_math.js"  # Sphinx loads this, in place of MathJax, on pages with math


def format_toctree(caption: str, pages: list[str]) -> str:
    return "\n".join(["\n\n```{toctree}", f":caption: {caption}", ":hidden:", "", *pages, "```"])


def add_navigation(app: Sphinx, page: str, source: list[str]) -> None:
    if page == root_doc:
        lectures = [f"notebooks/{lecture.stem}" for lecture in LECTURES]
        others = app.env.found_docs - {root_doc, *lectures}
        manual = sorted(others, key=lambda name: (not name.startswith("docs/"), name))
        source[0] += format_toctree("Lectures", lectures) + format_toctree("Manual", manual)


def prepare_lecture(app: Sphinx, page: str, source: list[str]) -> None:
    """Link a lecture to its notebook and its deck, and replace each slider by a link."""
    path = Path(app.env.doc2path(page))
    if path.suffix != ".ipynb":
        return
    notebook = read_static_lecture(path)
    download = f'<a href="{path.name}" download>Download the notebook</a>'
    links = (
        f'<p class="lecture-links">{download} <a href="../slides/{path.stem}.html">Slides</a></p>'
    )
    for index, cell in enumerate(notebook.cells):
        if notebooks.is_slider(cell):
            notebook.cells[index] = new_markdown_cell(f"{download} to try this with a slider.")
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and re.search(r"(?m)^# ", cell.source):
            cell.source = re.sub(r"(?m)^# .*", rf"\g<0>\n\n{links}\n", cell.source, count=1)
            break
    source[0] = nbformat.writes(notebook)


def unlink_unpublished(app: Sphinx, tree: nodes.document) -> None:
    """Make plain text of links to directories, and to the homework, which Sphinx would copy."""
    directory = app.env.doc2path(app.env.docname).parent
    for link in [*tree.findall(addnodes.download_reference), *tree.findall(addnodes.pending_xref)]:
        target = Path(directory, link["reftarget"]).resolve()
        if target.is_dir() or target.parent.name == "homework":  # a notebook's suffix is stripped
            link.replace_self(link.children)


def label_table_cells(app: Sphinx, tree: nodes.document) -> None:
    """Repeat each column's heading in its cells, for phones, where site.css stacks them."""
    for table in tree.findall(nodes.tgroup):
        header, *rows = table.findall(nodes.row)
        for row in rows:
            for heading, entry in zip(header.children[1:], row.children[1:], strict=False):
                if heading.astext() and entry.astext():
                    label = nodes.inline("", "", *heading[0].deepcopy().children)
                    label["classes"] += ["column-label", "no-search"]
                    entry[0].insert(0, label)


def write_extra_files(app: Sphinx, error: Exception | None) -> None:
    if error is not None:
        return
    site = Path(app.outdir)
    shutil.copyfile(site / "README.html", site / "index.html")
    copy_assets(site / "_static")
    for lecture in LECTURES:
        shutil.copyfile(lecture, site / "notebooks" / lecture.name)
        write_slides(lecture, site / "slides")


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_navigation)
    app.connect("source-read", prepare_lecture)
    app.connect("doctree-read", unlink_unpublished, priority=100)  # before downloads are collected
    app.connect("doctree-read", label_table_cells, priority=101)
    app.connect("build-finished", write_extra_files)
