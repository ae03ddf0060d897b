"""A result as text: one line for its repr, and the summary."""

import textwrap
from collections.abc import Iterator

import numpy as np

from helpers.engine.estimation import Estimate
from helpers.results.analysis import Analysis
from helpers.results.formatting import LINE_WIDTH, format_estimate, format_probability, format_table
from helpers.results.notes import format_c, format_outliers, list_notes
from helpers.results.table import build_table
from helpers.terms.base import make_suffixes


class Summary(str):
    """Text that a notebook shows as it is, without quotes."""

    def __repr__(self) -> str:
        return str(self)


def format_headline(analysis: Analysis) -> str:
    """Return one line, without starting a sampler."""
    estimate = analysis.estimate
    parts = [f"c = [{format_c(analysis, estimate.c)}]"] if analysis.has_c else []
    if estimate.density:
        ends = analysis.posterior.compute_intervals(0.95)
        values = np.append(analysis.to_user_units(estimate.c), ends)
        c, low, high = format_estimate(values, analysis.axes[0])
        parts = [f"c = {c} (95% interval {low} to {high})"]
    parts += [
        f"RSS {_format_rss(estimate)}",
        f"{len(analysis.data.t)} rows",
        f"{estimate.noise.model.label} errors",
    ]
    if estimate.noise.outliers:
        parts.append(format_outliers(analysis))
    return f"<{estimate.model.name}: {', '.join(parts)}>"


def format_summary(analysis: Analysis, level: float) -> Summary:
    estimate = analysis.estimate
    data = analysis.data
    rows = build_table(analysis, level)
    table = [["", "estimate", f"[{(1 - level) / 2:g}", f"{(1 + level) / 2:g}]"]]
    labels = dict(zip(analysis.parameter_names, _label_parameters(analysis), strict=True))
    for row in rows:
        is_bounded = np.isfinite(row.values).all()
        cells = format_estimate(row.values, row.axis) if is_bounded else ["unbounded", "", ""]
        table.append([labels.get(row.name) or row.name, *cells])
    facts = [
        ["Dep. variable:", data.labels[1], "Observations:", str(len(data.t))],
        ["Model:", estimate.model.name, "Rows left out:", str(data.input_row_count - len(data.t))],
        ["Terms:", str(len(estimate.model.terms)), "RSS:", _format_rss(estimate)],
        ["Errors:", estimate.noise.model.label, "R-squared:", f"{analysis.rsquared:z.3f}"],
    ]
    if analysis.has_c:
        facts.append(["", "", "p-value (no c terms):", format_probability(analysis.pvalue)])
    lines = ["Nonlinear Regression Results".center(LINE_WIDTH).rstrip(), "=" * LINE_WIDTH]
    left_width = max(37, *(len(fact[0]) + len(fact[1]) + 1 for fact in facts))
    for key, value, right_key, right_value in facts:
        right = f"{right_key} {right_value:>{max(LINE_WIDTH - 4 - left_width - len(right_key), 0)}}"
        lines.append(f"{key}{value:>{left_width - len(key)}}   {right}")
    lines += format_table(table)
    if analysis.comparisons:
        lines += format_table(_tabulate_comparisons(analysis))
    lines += ["=" * LINE_WIDTH, "Notes:"]
    for number, note in enumerate(list_notes(analysis, rows, level), 1):
        lines += textwrap.wrap(f"[{number}] {note}", LINE_WIDTH, subsequent_indent="    ")
    return Summary("\n".join(lines))


def _label_parameters(analysis: Analysis) -> Iterator[str]:
    """Yield "change at", "rate 2" and the like for built-in terms, and else an empty string."""
    labels = [term.parameter_label for term in analysis.owners]
    for index, label in enumerate(labels):
        yield label.format(make_suffixes(labels.count(label))[labels[:index].count(label)])


def _tabulate_comparisons(analysis: Analysis) -> list[list[str]]:
    table = [["number of terms", "RSS", "errors", "against", "p-value"]]
    for estimate, baseline_count, pvalue in analysis.comparisons:
        name = f"{len(estimate.model.terms)}{' (kept)' * (estimate is analysis.estimate)}"
        test = [str(baseline_count), format_probability(pvalue)]
        cells = ["", ""] if baseline_count is None else test
        table.append([name, _format_rss(estimate), estimate.noise.model.label, *cells])
    return table


def _format_rss(estimate: Estimate) -> str:
    return "0" if estimate.is_exact else f"{estimate.rss:.7g}"
