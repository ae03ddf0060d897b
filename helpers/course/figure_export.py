"""Runs inside a lecture's kernel: attach exported files to each figure that it displays."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import Collection
from matplotlib.colors import to_rgb, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from helpers import plots

MIME_TYPE = "application/vnd.helpers.figure-files+json"
EXPORT_PARAMS: dict[Any, object] = {
    "pdf.fonttype": 42,  # TrueType; publishers reject the default, Type 3
    "svg.hashsalt": "helpers",  # makes element IDs reproducible
}
LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114])  # ITU-R BT.601
COLOR_PROPERTIES = {
    Line2D: ["color", "markerfacecolor", "markeredgecolor"],
    Collection: ["facecolor", "edgecolor"],
    Patch: ["facecolor", "edgecolor"],
    Text: ["color"],
}


@dataclass(frozen=True)
class ExportOptions:
    """The options of the `figures` command. `size` is (width, height) in inches."""

    formats: tuple[str, ...] = ("png", "pdf")
    size: tuple[float, float] | None = None
    dpi: int = 300
    style: str | None = None


def register_exporter(shell: Any, options: ExportOptions) -> None:
    """Add MIME_TYPE, a dict of format to base64 contents, to the display data of every figure.

    Parameters
    ----------
    shell : InteractiveShell
        The kernel's shell.
    options : ExportOptions
        How to export.
    """
    if options.style:
        plots.STYLE_OVERRIDES.append(options.style)
        plt.style.use(options.style)
    shell.display_formatter.mimebundle_formatter.for_type(
        Figure, lambda figure, **_: {MIME_TYPE: _export_figure(figure, options)}
    )


def _export_figure(figure: Figure, options: ExportOptions) -> dict[str, str]:
    if max(to_rgb(figure.get_facecolor())) < 0.5:
        _lighten_dark_colors(figure)
    if options.size:
        figure.set_size_inches(options.size)
    bounding_box = "standard" if options.size else "tight"
    files = {}
    with plt.rc_context(EXPORT_PARAMS | {"savefig.bbox": bounding_box}):
        for file_format in options.formats:
            buffer = BytesIO()
            figure.savefig(buffer, format=file_format, dpi=options.dpi)
            files[file_format] = b64encode(buffer.getvalue()).decode()
    return files


def _lighten_dark_colors(figure: Figure) -> None:
    """Lighten what a lecture draws in dark colors, which a dark background would hide."""
    for artist, name in _iterate_color_properties(figure):
        colors = to_rgba_array(plt.getp(artist, name)).copy()
        rgb = colors[:, :3]
        is_dark_gray = (np.ptp(rgb, axis=1) < 0.01) & (rgb[:, 0] < 0.5)
        is_dark_hue = ~is_dark_gray & (rgb @ LUMA_WEIGHTS < 0.3)
        if is_dark_gray.any() or is_dark_hue.any():
            rgb[is_dark_gray] = 1 - rgb[is_dark_gray]
            rgb[is_dark_hue] = (1 + rgb[is_dark_hue]) / 2
            artist.set(**{name: colors if isinstance(artist, Collection) else tuple(colors[0])})


def _iterate_color_properties(figure: Figure) -> Iterator[tuple[Any, str]]:
    for ax in figure.axes:
        legend = ax.get_legend()
        handles = legend.legend_handles if legend else []
        for artist in [*ax.lines, *ax.collections, *ax.patches, *ax.texts, *handles]:
            for artist_class, names in COLOR_PROPERTIES.items():
                if isinstance(artist, artist_class):
                    yield from ((artist, name) for name in names)
