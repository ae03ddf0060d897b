"""Plotting chores that a result's figures share."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, DateLocator
from matplotlib.figure import Figure

from helpers.aliases import Array
from helpers.inputs.observations import Observations
from helpers.inputs.time_axis import TimeAxis
from helpers.plots import GRAY

MAX_VECTOR_POINTS = 20_000


class ResultFigure(Figure):
    def _repr_mimebundle_(self, **_: Any) -> None:
        if "inline" in plt.get_backend():  # or a cell that ends in result.plot() shows it twice
            plt.close(self)


def make_panels(layout: list[Any]) -> tuple[Figure, list[Axes]]:
    """Start a figure from rows of panel names. The first row is the tallest."""
    heights = [3.6] + [2.4] * (len(layout) - 1)
    figure = plt.figure(figsize=(8.6, sum(heights)), layout="constrained", FigureClass=ResultFigure)
    return figure, list(figure.subplot_mosaic(layout, height_ratios=heights).values())


def plot_points(ax: Axes, x: Array, y: Array, **style: Any) -> None:
    is_dense = len(x) > MAX_VECTOR_POINTS
    size = 6 if len(x) < 500 else 2
    ax.plot(
        x, y, "," if is_dense else ".", color=GRAY, ms=size, mew=0, rasterized=is_dense, **style
    )


def label_axes(ax: Axes, xlabel: str, ylabel: str) -> None:
    """Set the labels as plain text, since a column's name may hold dollar signs."""
    ax.set_xlabel(xlabel, parse_math=False)
    ax.set_ylabel(ylabel, parse_math=False)
    if isinstance(ax.xaxis.get_major_locator(), DateLocator):
        locator = AutoDateLocator(minticks=3, maxticks=7)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))


def add_legend_above(ax: Axes) -> None:
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=5, frameon=False, fontsize=9)


def get_time_label(data: Observations) -> str:
    return data.labels[0] + (f" ({data.axis.unit}s)" if _is_duration(data.axis) else "")


def convert_for_plot(times: Array, axis: TimeAxis) -> Array:
    if _is_duration(axis):  # which Matplotlib cannot label
        return np.asarray(times + axis.origin.total_seconds() / axis.unit_seconds)
    return times if axis.origin is None else np.asarray(axis.to_times(times).tz_localize(None))


def _is_duration(axis: TimeAxis) -> bool:
    return hasattr(axis.origin, "total_seconds")
