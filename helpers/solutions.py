"""Keep a solution's output collapsed when its cell runs.

JupyterLab expands a cell's output area on every execution, and previews the first line of a
collapsed one. An HTML <details> element stays closed in both cases, in trusted notebooks or not.
"""

import sys
from html import escape
from typing import Any

lazy from IPython.core.getipython import get_ipython
lazy from IPython.display import publish_display_data
lazy from IPython.utils.capture import CapturedIO, capture_output

METADATA_KEY = "collapsed_outputs"


def collapse_output() -> None:
    """Put the rest of this cell's output behind a "Solution: the output" toggle.

    Printed text comes first, then figures and tables. Exceptions and warnings stay visible.
    Outside IPython, this does nothing.
    """
    shell = get_ipython()
    if shell is None:
        return
    capture = capture_output(stderr=False)
    captured = capture.__enter__()

    def publish_outputs(_result: object) -> None:
        shell.events.unregister("post_run_cell", publish_outputs)
        displayhook = sys.displayhook  # IPython has already restored it
        capture.__exit__(None, None, None)
        sys.displayhook = displayhook
        outputs = _convert_to_outputs(captured)
        if outputs:
            publish_display_data(_build_mime_bundle(outputs), {METADATA_KEY: outputs})

    shell.events.register("post_run_cell", publish_outputs)


def expand_outputs(outputs: list[Any]) -> list[Any]:
    """Undo `collapse_output`.

    Parameters
    ----------
    outputs : list of dict
        A cell's outputs, in nbformat.

    Returns
    -------
    list of dict
        The same, with each collapsed output replaced by the outputs that it contains.
    """
    return [
        inner for outer in outputs for inner in outer.get("metadata", {}).get(METADATA_KEY, [outer])
    ]


def _convert_to_outputs(captured: CapturedIO) -> list[dict[str, Any]]:
    stream = {"output_type": "stream", "name": "stdout", "text": captured.stdout}
    displays = [
        {"output_type": "display_data", "data": output.data, "metadata": output.metadata}
        for output in captured.outputs
    ]
    return [stream, *displays] if captured.stdout else displays


def _build_mime_bundle(outputs: list[dict[str, Any]]) -> dict[str, str]:
    body = "\n".join(_render_html(output) for output in outputs)
    summary = '<summary style="cursor: pointer">Solution: the output</summary>'
    return {
        "text/html": f"<details>{summary}\n{body}\n</details>",
        "text/plain": "Solution: the output",
    }


def _render_html(output: dict[str, Any]) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        alt = escape(output["metadata"].get("image/png", {}).get("alt", "A figure."))
        return f'<img alt="{alt}" src="data:image/png;base64,{data["image/png"].strip()}">'
    if "text/html" in data:
        return data["text/html"]
    text = escape(output.get("text") or data.get("text/plain", ""))
    return f'<pre style="margin: 0.5em 0">{text}</pre>'
