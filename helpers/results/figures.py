"""A result as a figure: the fit, the posterior of c, and the residuals."""

from dataclasses import replace
from itertools import batched
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from helpers.engine.estimation import Estimate
from helpers.engine.prediction import predict_curve_band, predict_mean
from helpers.inputs.observations import NewRows, Observations
from helpers.plots import COLORS
from helpers.results.analysis import Analysis
from helpers.results.axes import (
    add_legend_above,
    convert_for_plot,
    get_time_label,
    label_axes,
    make_panels,
    plot_points,
)

MAX_CYCLES = 60  # that the eye can follow across one panel
MAX_PANELS_PER_ROW = 3
ESTIMATE_STYLE: dict[str, Any] = {"color": "black", "ls": "--", "lw": 1}


def plot_overview(analysis: Analysis) -> Figure:
    """Entries of c share a panel if they are of one kind, such as two times of change."""
    data = analysis.data
    groups: dict[str, list[int]] = {}
    unit = f"unit of {data.labels[0]}" if data.axis.origin is None else data.axis.unit
    for index, term in enumerate(analysis.owners):
        label = term.axis_label.format(time=get_time_label(data), unit=unit)
        groups.setdefault(analysis.parameter_names[index] if term.is_vector else label, []).append(
            index
        )
    cells = [*map(str, range(max(len(groups), 1))), "residuals"]
    width = min(len(cells), MAX_PANELS_PER_ROW)
    cells += ["residuals"] * (-len(cells) % width)
    layout = [["fit"] * width, *map(list, batched(cells, width, strict=True))]
    figure, (top, *panels, last) = make_panels(layout)
    plot_fit(analysis, top)
    add_legend_above(top)
    for ax, (label, indexes) in zip(panels, groups.items(), strict=False):
        _plot_posteriors(analysis, ax, indexes)
        label_axes(ax, label, "posterior density")
    if groups:
        add_legend_above(panels[0])
        panels[0].get_legend().set_in_layout(False)  # type: ignore[union-attr]
    else:
        panels[0].text(0.5, 0.5, "no term in c", ha="center", transform=panels[0].transAxes)
        panels[0].set(xlabel="c", ylabel="posterior density", xticks=[], yticks=[])
    plot_points(last, convert_for_plot(data.t, data.axis), analysis.estimate.residuals)
    last.axhline(0, color="black", lw=0.8)
    if data.axis.origin is None:
        last.locator_params(axis="x", nbins=5)
    last.set_title(" ")  # leaves room for the posterior's legend
    label_axes(last, get_time_label(data), "residual")
    return figure


def plot_fit(analysis: Analysis, ax: Axes) -> Figure:
    estimate = analysis.estimate
    data = _adjust_for_categories(estimate)
    period = _find_shortest_period(estimate)
    folded = np.ptp(data.t) > MAX_CYCLES * period and _fold(estimate, data, period)
    if folded:
        data = folded
        ax.set_title("every cycle, folded onto the first", loc="right", fontsize=9)
    rows = _choose_rows(data, period)
    if rows.t[-1] < data.t.max():
        ax.set_title("the start of the series", loc="right", fontsize=9)
    mean, low, high = predict_curve_band(analysis.posterior, rows, 0.95)
    x = convert_for_plot(rows.t, data.axis)
    is_shown = data.t <= rows.t[-1]
    times = convert_for_plot(data.t, data.axis)
    plot_points(ax, times[is_shown], data.y[is_shown], label="observed")
    ax.plot(x, mean, color=COLORS[0], lw=1.5, label="fitted curve")
    ax.fill_between(x, low, high, color=COLORS[0], alpha=0.25, lw=0, label="95% band for the curve")
    for index, term in enumerate(analysis.owners):
        if term.is_time:
            is_first = term.name not in [other.name for other in analysis.owners[:index]]
            [time] = convert_for_plot(estimate.c[[index]], data.axis)
            ax.axvline(time, label=term.name if is_first else None, **ESTIMATE_STYLE)
    outliers = [row for row in estimate.noise.outliers if is_shown[row]]
    if outliers:
        points = times[outliers], data.y[outliers]
        ax.plot(*points, "o", color=COLORS[1], mfc="none", ms=9, label="outlier")
    label_axes(ax, get_time_label(data), data.labels[1])
    ax.legend(fontsize=9)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def _adjust_for_categories(estimate: Estimate) -> Observations:
    """Move every row to each covariate's commonest category, or offsets could hide the curve."""
    data = estimate.model.data
    columns = data.covariate_columns.copy()
    names = []
    for covariate, block in data.split_covariate_columns(columns):
        if covariate.categories:
            commonest = block.sum(axis=1).argmax()
            block[:] = np.arange(len(block))[:, None] == commonest
            names.append(covariate.column_names[commonest])
    if not names:
        return data
    mean = predict_mean(estimate, NewRows(data.t, columns))
    sd, old_sd = map(estimate.family.compute_sd, (mean, estimate.working_fit.curve))
    y = mean + estimate.residuals * (sd / old_sd) ** 2  # for counts, y times the ratio of means
    label = f"{data.labels[1]},\nadjusted to {' and '.join(names)}"
    return replace(data, y=y, covariate_columns=columns, labels=(data.labels[0], label))


def _find_shortest_period(estimate: Estimate) -> float:
    terms = estimate.model.terms
    fixed = [term for term in estimate.model.components if not term.parameter_count]
    periods = [term.get_period(c) for term, c in zip(terms, terms.split(estimate.c), strict=True)]
    return min([np.inf, *periods, *(term.get_period(np.empty(0)) for term in fixed)])


def _fold(estimate: Estimate, data: Observations, period: float) -> Observations | None:
    """Return the rows moved into the first cycle, if the curve repeats exactly."""
    t = data.t[0] + (data.t - data.t[0]) % period
    mean, folded = (predict_mean(estimate, NewRows(x, data.covariate_columns)) for x in (data.t, t))
    is_periodic = np.abs(folded - mean).max() < 1e-4 * np.ptp(mean)
    has_only_categories = all(covariate.categories for covariate in data.covariates)
    return replace(data, t=t) if is_periodic and has_only_categories else None


def _choose_rows(data: Observations, period: float) -> NewRows:
    """Return times that resolve the curve. Between rows, a covariate moves in a straight line."""
    last = min(data.t.max(), max(data.t[0] + MAX_CYCLES * period, data.t[:50][-1]))
    t = np.linspace(data.t[0], last, int(np.clip(16 * (last - data.t[0]) / period, 400, 4000)))
    columns = [np.interp(t, data.t, column) for column in data.covariate_columns]
    return NewRows(t, np.reshape(columns, (-1, len(t))))


def _plot_posteriors(analysis: Analysis, ax: Axes, indexes: list[int]) -> None:
    estimate = analysis.estimate
    intervals = analysis.posterior.compute_intervals(0.95)
    modes = analysis.to_user_units(estimate.c)
    probabilities = (np.arange(20_000) + 0.5) / 20_000
    for order, index in enumerate(indexes):
        axis = analysis.axes[index]
        quantiles = analysis.posterior.densities[index].compute_quantiles(probabilities)
        c = analysis.owners[index].to_user_units(quantiles)
        start, stop = np.interp([0.005, 0.995], probabilities, c)
        if stop - start > 1e-11 * np.abs(c).max():
            margin = (stop - start) / 5
            edges = np.linspace(max(start - margin, c[0]), min(stop + margin, c[-1]), 400)
            x = (edges[1:] + edges[:-1]) / 2
            density = np.diff(np.interp(edges, c, probabilities)) / np.diff(edges)
            color = COLORS[order % len(COLORS)]
            ax.plot(convert_for_plot(x, axis), density, color=color, lw=1.2)
            inside = np.linspace(intervals[index, 0], intervals[index, 1], len(x))
            outline = convert_for_plot(inside, axis), np.interp(inside, x, density)
            label = None if order else "95% interval"
            ax.fill_between(*outline, color=color, alpha=0.25, lw=0, label=label)
        mode = convert_for_plot(modes[index : index + 1], axis)[0]
        ax.axvline(mode, label=None if order else "estimate", **ESTIMATE_STYLE)
    ax.set_ylim(bottom=0)
    ax.set_yticks([])
    if analysis.axes[indexes[0]].origin is None:
        ax.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
        ax.ticklabel_format(axis="x", useOffset=False)
