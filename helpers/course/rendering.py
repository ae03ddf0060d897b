"""Render cells as HTML blocks, for the slides and the PDF."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from helpers.course import notebooks
from helpers.course.assets import WEB_DIRECTORY
from helpers.course.execution import ANSI_COLOR

MARKDOWN = MarkdownIt().enable("table").use(dollarmath_plugin, double_inline=True)
FORMATTER = HtmlFormatter(cssclass="code")
# Comments, and the tags that collapse a solution.
HIDDEN_MARKUP = re.compile(r"</?details>|<summary>.*?</summary>|<!--.*?-->\n?", re.DOTALL)
RELATIVE_LINK = re.compile(r'<a href="(?!https?:)[^>]*>(.*?)</a>', re.DOTALL)

type BlockKind = Literal["heading", "text", "formula", "code", "stream", "table", "figure"]


@dataclass(frozen=True)
class Block:
    """A paragraph, a cell's code or one output. `text` is its source or plain-text form."""

    kind: BlockKind
    text: str
    html: str


def render_cell(cell: NotebookNode) -> Iterator[Block]:
    """Render a cell.

    Parameters
    ----------
    cell : NotebookNode
        A cell of a notebook from `read_static_lecture`.

    Yields
    ------
    Block
        Its blocks in order. A slider has none.
    """
    if cell.cell_type == "markdown":
        yield from _render_markdown(cell)
    elif cell.cell_type == "code" and cell.source.strip() and not notebooks.is_slider(cell):
        yield Block("code", cell.source, highlight(cell.source, PythonLexer(), FORMATTER))
        yield from map(_render_output, cell.outputs)


def render_page(template_name: str, **context: Any) -> str:
    """Render a template of `web/`, escaping `context` except where the template marks it safe."""
    environment = Environment(loader=FileSystemLoader(WEB_DIRECTORY), autoescape=True)
    template = environment.get_template(template_name)
    return template.render(highlight_css=FORMATTER.get_style_defs(".code"), **context)


def _render_markdown(cell: NotebookNode) -> Iterator[Block]:
    source = HIDDEN_MARKUP.sub("", cell.source)
    kinds: dict[str, BlockKind] = {"heading": "heading", "math_block": "formula", "table": "table"}
    for node in SyntaxTreeNode(MARKDOWN.parse(source)).children:
        html = MARKDOWN.renderer.render(node.to_tokens(), MARKDOWN.options, {})
        html = RELATIVE_LINK.sub(r"\1", html)  # their targets are not part of the output
        for name, bundle in cell.get("attachments", {}).items():
            mime_type, data = next(iter(bundle.items()))
            url = MARKDOWN.normalizeLink(f"attachment:{name}")
            html = html.replace(url, f"data:{mime_type};base64,{data}")
        start, end = node.map or (0, 0)
        yield Block(kinds.get(node.type, "text"), "\n".join(source.split("\n")[start:end]), html)


def _render_output(output: NotebookNode) -> Block:
    data = output.get("data", {})
    text = output.get("text") or data.get("text/plain", "")
    if output.output_type == "error":
        text = f"{output.ename}: {output.evalue}"
    kind: BlockKind
    if "image/png" in data:
        kind = "figure"
        alt = escape(output.metadata.get("image/png", {}).get("alt", "A figure."))
        html = f'<img alt="{alt}" src="data:image/png;base64,{escape(data["image/png"])}">'
    elif "text/html" in data:
        kind = "table"
        html = data["text/html"]
    elif "text/markdown" in data:
        kind = "stream"
        html = MARKDOWN.render(data["text/markdown"])
    else:
        kind = "stream"
        html = f"<pre>{escape(ANSI_COLOR.sub('', text))}</pre>"
    return Block(kind, text, f'<div class="output">{html}</div>')
