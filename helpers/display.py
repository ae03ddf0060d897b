"""Show a figure with a name, alt text, and numbers that nbval can compare.

nbval skips images but compares a figure's plain text, so `show` puts statistics of everything
plotted there. A wrong curve then fails like a wrong number.
"""

import re
from collections.abc import Iterator

import matplotlib.pyplot as plt
import numpy as np
from IPython.core.getipython import get_ipython
from IPython.display import publish_display_data
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

type Array = NDArray[np.float64]

SIGNIFICANT_DIGITS = 5  # of each curve's range: finer than a pixel, coarser than rounding error
ROUNDING_OFFSET = 1e-3 / np.pi  # shifts rounding boundaries away from round data values


def show(name: str, description: str) -> None:
    """Display the current figure and close it.

    Parameters
    ----------
    name : str
        Letters, digits, '_' and '-'. The `figures` command uses it in the file name.
    description : str
        One sentence, which becomes the alt text.
    """
    if not re.fullmatch(r"[\w-]+", name):
        raise ValueError(f"figure name {name!r} may contain only letters, digits, '_' and '-'")
    if not description.strip():
        raise ValueError(f"figure {name!r} needs a description, which is its alt text")
    if not plt.get_fignums():
        raise ValueError(f"there is no figure to show as {name!r}: draw it in the same cell")
    figure = plt.gcf()
    shell = get_ipython()
    add_legends(figure)
    if shell is None or shell.display_formatter is None:
        plt.show()
    else:
        data, metadata = shell.display_formatter.format(figure)
        data["text/plain"] = f"{description}\n{describe_figure(figure)}"
        metadata.setdefault("image/png", {})["alt"] = description
        metadata["figure"] = {"name": name, "description": description}
        publish_display_data(data, metadata)
    plt.close(figure)


def add_legends(figure: Figure) -> None:
    """Add a legend to each axes that has several labeled artists and no legend.

    Parameters
    ----------
    figure : Figure
        Modified in place.
    """
    for ax in figure.axes:
        if ax.get_legend() is None and len(ax.get_legend_handles_labels()[1]) > 1:
            ax.legend()


def describe_figure(figure: Figure) -> str:
    """Summarize a figure as text.

    Parameters
    ----------
    figure : Figure
        The figure.

    Returns
    -------
    str
        For each axes, its labels and then a line of rounded statistics per artist.
    """
    lines = []
    for ax in figure.axes:
        lines.append(f"panel: x = {ax.get_xlabel()}; y = {ax.get_ylabel()}")
        finite = [(kind, xy[np.isfinite(xy).all(axis=1)]) for kind, xy in _extract_points(ax)]
        nonempty = [(kind, xy) for kind, xy in finite if len(xy)]
        for kind, xy in nonempty:
            # A flat curve's own range is rounding error, so the panel sets a minimum.
            min_scale = 1e-3 * np.max([np.abs(other).max(axis=0) for _, other in nonempty], axis=0)
            lines.append(f"  {kind} of {len(xy)}: {_format_statistics(xy, min_scale)}")
    return "\n".join(lines)


def _extract_points(ax: Axes) -> Iterator[tuple[str, Array]]:
    """Yield the (x, y) points of everything in a panel."""
    for line in ax.lines:
        yield "line", np.asarray(line.get_xydata(), dtype=float)
    for collection in ax.collections:
        if isinstance(collection, PathCollection):
            yield "scatter", np.ma.filled(np.ma.asarray(collection.get_offsets(), float), np.nan)
        elif collection.get_paths():
            paths = collection.get_paths()
            yield "collection", _deduplicate_vertices([np.asarray(path.vertices) for path in paths])
    if ax.patches:
        polygons = [p.get_patch_transform().transform(p.get_path().vertices) for p in ax.patches]
        yield "patches", _deduplicate_vertices(polygons)


def _deduplicate_vertices(polygons: list[Array]) -> Array:
    # Matplotlib's versions differ in which vertices of a polygon they repeat.
    return np.array([point for xy in polygons for point in dict.fromkeys(map(tuple, xy))])


def _format_statistics(xy: Array, min_scale: Array) -> str:
    x, y = xy.T
    x_scale, y_scale = np.maximum(np.ptp(xy, axis=0), min_scale + np.finfo(float).tiny)
    # Ranges and means are invariant to a reversal or a phase shift. A sum whose weights vary
    # irregularly with x is not.
    weights = np.cos(1 + 20 * ((x - x.min()) / x_scale) ** 2)
    checksum = weights @ (y - y.mean()) / np.sqrt(len(y))
    xs = [_format_rounded(value, x_scale) for value in (x.min(), x.max(), x.mean())]
    ys = [_format_rounded(value, y_scale) for value in (y.min(), y.max(), y.mean(), checksum)]
    return "x {} to {}, mean {}; y {} to {}, mean {}, checksum {}".format(*xs, *ys)


def _format_rounded(value: float, scale: float) -> str:
    decimals = min(SIGNIFICANT_DIGITS - 1 - int(np.floor(np.log10(scale) + ROUNDING_OFFSET)), 300)
    return f"{round(float(value) + ROUNDING_OFFSET * 10.0**-decimals, decimals):z.12g}"
