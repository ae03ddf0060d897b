"""The lectures' plotting utilities: a style, labeled axes and a slider.

Functions that start a figure return its axes, so the rest is ordinary Matplotlib.
A figure ends with `show(name, description)`.
"""

from collections.abc import Callable, Iterable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from helpers.display import show
from helpers.solutions import collapse_output
lazy from helpers.widgets import SliderPanel

__all__ = [
    "bundle",
    "collapse_output",
    "contours",
    "curve",
    "fit_beside_rss",
    "intervals",
    "mark",
    "mark_all",
    "panels",
    "residuals",
    "series",
    "shade",
    "show",
    "slider",
    "use_style",
]

# Okabe and Ito's palette for color-blind readers, without its low-contrast yellow.
COLORS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
GRAY = "#555555"
# Matplotlib styles that take precedence over the course's. The `figures` command fills this.
STYLE_OVERRIDES: list[str] = []


def use_style() -> None:
    """Set the course's figure size and colors in `rcParams`."""
    plt.rcParams.update(
        {
            "figure.figsize": (7.2, 3.6),
            "figure.dpi": 90,
            "figure.constrained_layout.use": True,
            "axes.prop_cycle": cycler(color=COLORS),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.formatter.useoffset": False,
            "axes.formatter.limits": (-5, 8),
            "lines.linewidth": 1.8,
            "legend.fontsize": 9,
            "legend.framealpha": 0.9,
            "legend.edgecolor": "none",
        }
    )
    plt.style.use(STYLE_OVERRIDES)


def _create_labeled_axes(xlabel: str, ylabel: str, ax: Axes | None = None) -> Axes:
    ax = ax or plt.subplots()[1]
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return ax


def panels(count: int) -> list[Axes]:
    """Start a figure of side-by-side panels.

    Parameters
    ----------
    count : int
        The number of panels.

    Returns
    -------
    list of Axes
        Pass each as the `ax` of `series` or `curve`.
    """
    return list(plt.subplots(1, count, figsize=(8.6, 3.2), squeeze=False)[1][0])


def series(
    t: ArrayLike,
    y: ArrayLike,
    xlabel: str,
    ylabel: str,
    *,
    joined: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Plot observations as gray dots, which reserves the colors for fitted curves.

    Parameters
    ----------
    t, y : array_like, shape (n,)
        Times and values.
    xlabel, ylabel : str
        Axis labels, with units.
    joined : bool, default False
        Whether to connect the observations with a line.
    ax : Axes, optional
        The target axes. By default, those of a new figure.

    Returns
    -------
    Axes
        The axes of the plot.
    """
    ax = _create_labeled_axes(xlabel, ylabel, ax)
    style = ".-" if joined else "."
    ax.plot(t, y, style, color=GRAY, ms=5 if joined else 7, mew=0, lw=0.6, label="observed")
    return ax


def residuals(t: ArrayLike, resid: ArrayLike, xlabel: str, ylabel: str) -> Axes:
    """Plot residuals around a line at zero.

    Parameters
    ----------
    t, resid : array_like, shape (n,)
        Times and residuals.
    xlabel, ylabel : str
        Axis labels, with units.

    Returns
    -------
    Axes
        The axes of the plot.
    """
    ax = series(t, resid, xlabel, ylabel, joined=True)
    ax.axhline(0, color="black", lw=0.8)
    return ax


def curve(
    x: ArrayLike, y: ArrayLike, xlabel: str, ylabel: str, *, ax: Axes | None = None, **style: Any
) -> Axes:
    """Plot a function, such as RSS against c.

    Parameters
    ----------
    x, y : array_like, shape (n,)
        Arguments and values.
    xlabel, ylabel : str
        Axis labels, with units.
    ax : Axes, optional
        The target axes. By default, those of a new figure.
    **style
        Passed to `Axes.plot`.

    Returns
    -------
    Axes
        The axes of the plot.
    """
    ax = _create_labeled_axes(xlabel, ylabel, ax)
    ax.plot(x, y, **style)
    return ax


def shade(ax: Axes, low: float, high: float, label: str) -> None:
    """Shade an interval under the first curve on the axes.

    Parameters
    ----------
    ax : Axes
        The target axes.
    low, high : float
        The interval's endpoints.
    label : str
        The legend entry.
    """
    x, y = np.asarray(ax.lines[0].get_xydata()).T
    x_interval = np.r_[low, x[(low < x) & (x < high)], high]
    ax.fill_between(x_interval, np.interp(x_interval, x, y), alpha=0.25, label=label)


def mark(ax: Axes, x: float, label: str | None = None, color: str = "black") -> None:
    """Mark one value on the horizontal axis with a dashed line.

    Parameters
    ----------
    ax : Axes
        The target axes.
    x : float
        The value.
    label : str, optional
        The legend entry.
    color : str, default "black"
        A Matplotlib color.
    """
    ax.axvline(x, color=color, ls="--", lw=1, label=label)


def mark_all(ax: Axes, x: ArrayLike, label: str) -> None:
    """Mark thousands of values with translucent lines, which shows their density.

    Parameters
    ----------
    ax : Axes
        The target axes.
    x : array_like, shape (n,)
        The values.
    label : str
        The legend entry.
    """
    style = {"color": COLORS[1], "alpha": 0.01, "lw": 1, "zorder": 0}
    ax.vlines(x, 0, 1, transform=ax.get_xaxis_transform(), **style)  # type: ignore[arg-type]
    ax.plot([], [], color=COLORS[1], label=label)  # an opaque legend handle


def bundle(ax: Axes, x: ArrayLike, curves: Iterable[ArrayLike], label: str) -> None:
    """Plot many translucent curves as one collection.

    Parameters
    ----------
    ax : Axes
        The target axes.
    x : array_like, shape (n,)
        The arguments, which all curves share.
    curves : iterable of array_like, each of shape (n,)
        The values.
    label : str
        The legend entry.
    """
    lines = [np.column_stack([x, y]) for y in curves]
    ax.add_collection(LineCollection(lines, color=COLORS[0], alpha=0.1, lw=1, zorder=0))
    ax.plot([], [], color=COLORS[0], label=label)
    ax.autoscale_view()


def intervals(ends: ArrayLike, truth: float, xlabel: str) -> Axes:
    """Stack intervals, and highlight those that exclude the true value.

    Parameters
    ----------
    ends : array_like, shape (n, 2)
        A (low, high) row for each interval.
    truth : float
        The true value.
    xlabel : str
        The axis label, with units.

    Returns
    -------
    Axes
        The axes of the plot.
    """
    low, high = np.asarray(ends, dtype=float).T
    row_numbers = np.arange(1, len(low) + 1)
    covers = (low <= truth) & (truth <= high)
    ax = _create_labeled_axes(xlabel, "Simulated series")
    groups = [(covers, COLORS[0], 1.2, "covers"), (~covers, COLORS[1], 2.8, "misses")]
    for rows, color, width, label in groups:
        ax.hlines(row_numbers[rows], low[rows], high[rows], color=color, lw=width, label=label)
    mark(ax, truth, "truth")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return ax


def contours(
    x: ArrayLike, y: ArrayLike, z: ArrayLike, xlabel: str, ylabel: str, levels: dict[str, float]
) -> Axes:
    """Plot a labeled contour for each level.

    Parameters
    ----------
    x : array_like, shape (m,)
        The horizontal grid.
    y : array_like, shape (n,)
        The vertical grid.
    z : array_like, shape (m, n)
        z[i, j] is the value at (x[i], y[j]).
    xlabel, ylabel : str
        Axis labels, with units.
    levels : dict of str to float
        Each contour's legend entry and value.

    Returns
    -------
    Axes
        The axes of the plot.
    """
    ax = _create_labeled_axes(xlabel, ylabel)
    colors = plt.colormaps["viridis"](np.linspace(0, 0.85, len(levels)))
    for (label, level), color in zip(levels.items(), colors, strict=True):
        # Redrawn as lines: rounding decides whether a closed contour repeats its first vertex,
        # which would change a collection's statistics.
        contour_set = ax.contour(x, y, np.transpose(z), [level])
        for segment in contour_set.allsegs[0]:
            ax.plot(*segment.T, color=color, lw=1.5)
        contour_set.remove()
        ax.plot([], [], color=color, label=label)
    return ax


def fit_beside_rss(
    data: tuple[ArrayLike, ArrayLike, str, str],
    fitted: tuple[ArrayLike, ArrayLike],
    search: tuple[ArrayLike, ArrayLike, str, str],
    point: tuple[float, float],
    *,
    joined: bool = False,
    label: str = "c",
) -> Axes:
    """Plot one fit over the data, and beside it that fit's point on the RSS curve.

    Parameters
    ----------
    data, search : tuple
        (x, y, xlabel, ylabel) of the observations, and of the RSS curve.
    fitted : tuple of array_like
        (x, y) of the fitted curve.
    point : tuple of float
        (parameter, RSS) of this fit. The legend gives the RSS.
    joined : bool, default False
        Whether to connect the observations with a line.
    label : str, default "c"
        The parameter's name in the legends.

    Returns
    -------
    Axes
        The axes of the data.
    """
    _, (left, right) = plt.subplots(1, 2, figsize=(8.6, 3.4), width_ratios=(2, 1))
    series(*data, joined=joined, ax=left)
    left.margins(y=0.15)
    left.set_ylim(left.get_ylim())  # fixed limits while a slider moves the fit
    left.plot(*fitted, lw=1.4, label=f"fit at this {label}")
    curve(*search, ax=right, lw=1.2, label=f"RSS({label})")
    right.plot(*point, "o", label=f"RSS = {_format_rss(point[1])}")
    right.locator_params(axis="x", nbins=4)
    for ax in (left, right):
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, columnspacing=1)
    return left


def _format_rss(rss: float) -> str:
    return f"{rss:,.0f}" if 1e3 <= rss < 1e9 else f"{rss:#.4g}"


def slider(
    draw: Callable[[Any], object],
    low: float,
    high: float,
    step: float,
    c: float,
    *,
    label: str = "c",
) -> SliderPanel:
    """Create a slider above a figure that follows it.

    Parameters
    ----------
    draw : callable
        `draw(value)` creates the figure, and does not call `show`.
    low, high, step : float
        The range and the increment. If these and `c` are integers, so is `value`.
    c : float
        The initial value.
    label : str, default "c"
        The parameter's name, shown beside the slider.

    Returns
    -------
    SliderPanel
        A widget. Make it the last expression of a cell.
    """
    return SliderPanel(draw, low, high, step, c, label)
