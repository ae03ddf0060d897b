"""The summary's notes: what was assumed and why, and any cautions."""

from collections.abc import Iterator

import numpy as np

from helpers.aliases import Array
from helpers.engine.sampler import MIN_EFFECTIVE_SIZE, TARGET_SIZE
from helpers.engine.selection import MANY_TERMS_LEVEL, SIGNIFICANCE_LEVEL
from helpers.results.analysis import Analysis
from helpers.results.formatting import format_estimate, format_value
from helpers.results.table import Row

MAX_LISTED_PIECES = 4
MIN_PIECE_PROBABILITY = 0.01


def list_notes(analysis: Analysis, rows: list[Row], level: float) -> Iterator[str]:
    yield from _describe_noise(analysis)
    yield from _describe_data(analysis)
    yield from _describe_range(analysis, level)
    yield from _describe_pieces(analysis, level)
    if not all(np.isfinite(row.values).all() for row in rows):
        yield "The interval for c includes 0, so the quantities that divide by c are unbounded."
    yield from _describe_terms(analysis)


def format_c(analysis: Analysis, c: Array) -> str:
    return ", ".join(map(format_value, analysis.to_user_units(c), analysis.axes, strict=True))


def format_outliers(analysis: Analysis) -> str:
    data = analysis.data
    rows = sorted(analysis.estimate.noise.outliers)
    names = [
        f"row {data.input_rows[row]} ({data.labels[0]} = {format_value(data.t[row], data.axis)})"
        for row in rows
    ]
    return f"outlier{'s' * (len(rows) > 1)} in {' and '.join(names)}"


def _describe_noise(analysis: Analysis) -> Iterator[str]:
    estimate = analysis.estimate
    noise = estimate.noise
    yield from estimate.family.describe_fit(estimate.working_fit.curve)
    yield f"The intervals assume {noise.model.label} errors, {noise.correlation_reason}."
    if noise.is_correlated:
        yield noise.model.describe_parameters()
    has_yerr = analysis.data.yerr is not None
    if noise.scale and has_yerr:
        yield f"The size of the noise {noise.scale.description}, since yerr alone does not fit it."
    elif noise.scale:
        yield (
            f"The size of the noise {noise.scale.description}, by a factor of "
            f"{noise.row_scale.max() / noise.row_scale.min():.3g}, so rows are weighted. The "
            "table gives it for a typical row."
        )
    if has_yerr:
        yield "Rows are weighted by yerr, and sigma is the factor that scales it."
    if noise.outliers:
        yield f"The estimates disregard the {format_outliers(analysis)}. Rows count from 0."
    if (estimate.c != estimate.least_squares_c).any():
        plain_c = format_c(analysis, estimate.least_squares_c)
        yield (
            f"The estimate is the posterior mode under this noise. With errors='iid', "
            f"{estimate.family.plain_method} gives c = {plain_c}."
        )


def _describe_data(analysis: Analysis) -> Iterator[str]:
    data = analysis.data
    if data.input_row_count > len(data.t):
        missing_count = data.input_row_count - len(data.t)
        yield f"Rows left out for a missing value: {missing_count} of {data.input_row_count}."
    if data.axis.origin is not None:
        yield f"Time is counted in {data.axis.unit}s since {format_value(0, data.axis)}."
    else:
        yield from filter(
            None, {term.describe_origin(): None for term in analysis.estimate.model.components}
        )


def _describe_range(analysis: Analysis, level: float) -> Iterator[str]:
    """Warn where the range of c, and not the data, limits the estimate or its interval."""
    estimate = analysis.estimate
    intervals = analysis.posterior.find_intervals(level)
    for side, ends in zip(("lower", "upper"), estimate.model.terms.bounds, strict=True):
        for index, (end, interval) in enumerate(zip(ends, intervals, strict=True)):
            is_at_end = abs(estimate.c[index] - end) <= 1e-3 * np.ptp(interval)
            if is_at_end or np.abs(interval - end).min() <= 0.02 * np.ptp(interval):
                limit = format_value(analysis.to_user_units(ends)[index], analysis.axes[index])
                yield (
                    f"The {'estimate is at' if is_at_end else 'interval reaches'} the {side} end "
                    f"of the range of {analysis.parameter_names[index]}, {limit}, so the range "
                    "limits it."
                )
                break


def _describe_pieces(analysis: Analysis, level: float) -> Iterator[str]:
    """List the parts of a highest-density set whose gaps are wider than they are."""
    for index, density in enumerate(analysis.posterior.densities):
        ends = density.find_highest_density_set(level)
        widths = ends[:, 1] - ends[:, 0]
        gaps: Array = ends[1:, 0] - ends[:-1, 1]
        is_split: Array = (gaps > widths[1:]) & (gaps > widths[:-1])
        splits = np.flatnonzero(is_split) + 1
        groups = [(group[0, 0], group[-1, 1]) for group in np.split(ends, splits)]
        if len(groups) < 2:
            continue
        pieces = sorted([(density.compute_probability(*x), x) for x in groups], reverse=True)
        if pieces[1][0] < MIN_PIECE_PROBABILITY:
            continue
        texts = []
        for probability, group in pieces[:MAX_LISTED_PIECES]:
            values = analysis.owners[index].to_user_units(np.array(group))
            low, high = format_estimate(values, analysis.axes[index])
            texts.append(f"{low} to {high} ({probability:.0%})")
        more = f", and {len(pieces) - len(texts)} more" * (len(pieces) > len(texts))
        yield (
            f"The likely values of {analysis.parameter_names[index]} are in separate pieces: "
            f"{', '.join(texts)}{more}."
        )


def _describe_terms(analysis: Analysis) -> Iterator[str]:
    estimate = analysis.estimate
    is_informative = len(estimate.c) and analysis.pvalue >= 1e-4
    if is_informative and analysis.test_noises[0].model.name != estimate.noise.model.name:
        yield (
            f"The p-value allows for {analysis.test_noises[0].model.label} errors, since a term "
            "can absorb correlation that the noise has."
        )
    if len(estimate.c) and analysis.pvalue > 0.05:
        yield "Noise alone could give this fit (see the p-value), so c may mean nothing."
    if analysis.comparisons:
        yield (
            f"One or two further terms are kept if their p-value is under {SIGNIFICANCE_LEVEL}, "
            f"and more at once if it is under {MANY_TERMS_LEVEL}."
        )
        if estimate is analysis.comparisons[-1].estimate and not estimate.is_exact:
            yield "No more terms than these were tried. The data may call for more."
    size = analysis.posterior.sample.effective_size if len(estimate.c) > 1 else np.inf
    if size < MIN_EFFECTIVE_SIZE:
        yield "The sampler did NOT converge, so do not trust the intervals."
    elif size < TARGET_SIZE:
        yield f"The intervals are rough: they rest on about {round(size, -2):.0f} effective draws."
