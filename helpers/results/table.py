"""The table of estimates, which `to_frame`, `conf_int` and the summary all read."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from helpers.aliases import Array
from helpers.engine.estimation import Estimate
from helpers.engine.model import Coefficients
from helpers.inputs.time_axis import TimeAxis
from helpers.numerics.density import extend_interval
from helpers.results.analysis import Analysis
from helpers.terms.base import Draws, Quantity

UNBOUNDED = np.array([-np.inf, np.inf])


class Row(NamedTuple):
    name: str
    values: Array  # the estimate, low and high
    std_err: float
    axis: TimeAxis


def build_table(analysis: Analysis, level: float) -> list[Row]:
    """Return rows for c, the derived quantities, the coefficients and the noise."""
    estimate = analysis.estimate
    draws = analysis.posterior.fixed_draws
    c = np.column_stack([estimate.c, draws.c])
    coefficients = estimate.model.convert_coefficients(c, np.column_stack([estimate.b, draws.b]))
    c = analysis.to_user_units(c)
    intervals = analysis.posterior.compute_intervals(level)
    is_time = [term.is_time for term in analysis.owners]
    quantities = [
        *map(Quantity, analysis.parameter_names, c, intervals, is_time, strict=True),
        *_derive_quantities(analysis, c, intervals, coefficients),
        *_list_coefficients(estimate, intervals, coefficients),
        *_list_noise_parameters(analysis),
    ]
    return [_summarize(quantity, level, analysis.data.axis) for quantity in quantities]


def _derive_quantities(
    analysis: Analysis, c: Array, intervals: Array, coefficients: Coefficients
) -> Iterator[Quantity]:
    """Ask one term of each name, with the parameters of all the terms of its class."""
    estimate = analysis.estimate
    terms = estimate.model.terms
    b = np.concatenate([c[:0], *coefficients.varying])
    for term in {(type(x), x.name): x for x in estimate.model.components}.values():
        is_own = np.array([type(other) is type(term) for other in terms], bool)
        entries = is_own.repeat([other.parameter_count for other in terms])
        columns = is_own.repeat([other.column_count for other in terms])
        linear = b[columns], coefficients.fixed[term], coefficients.trend
        draws = Draws(c[entries], *linear, intervals[entries], estimate.family.to_mean)
        for quantity in term.derive_quantities(draws):
            yield quantity._replace(name=analysis.qualify_name(quantity.name, term.name))


def _list_coefficients(
    estimate: Estimate, intervals: Array, coefficients: Coefficients
) -> Iterator[Quantity]:
    terms = estimate.model.terms
    unbounded = []
    for term, ends, block in zip(terms, terms.split(intervals), coefficients.varying, strict=True):
        if term.has_unbounded_coefficients(ends):
            unbounded += [coefficients.trend[0], *block]
    for name, values in coefficients.named.items():
        is_unbounded = any(np.array_equal(values, other) for other in unbounded)
        yield Quantity(name, values, UNBOUNDED if is_unbounded else None)


def _list_noise_parameters(analysis: Analysis) -> Iterator[Quantity]:
    estimate = analysis.estimate
    noise = estimate.noise
    sigma = np.array([estimate.mode_profile.estimate_sigma(estimate.c)])
    modes = estimate.family.name_scale(sigma, noise.innovation_sd)
    modes |= noise.model.name_parameters(noise.theta)
    for name, draws in analysis.posterior.fixed_draws.noise_parameters.items():
        yield Quantity(analysis.qualify_name(name, "noise"), np.append(modes[name], draws))


def _summarize(quantity: Quantity, level: float, axis: TimeAxis) -> Row:
    draws = quantity.values[1:]
    ends = quantity.interval
    with np.errstate(all="ignore"):
        if ends is None:
            ends = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], method="hazen")
        scale = np.abs(draws).max() or 1  # the squares might overflow
        std_err = float((draws / scale).std() * scale) if np.isfinite(ends).all() else np.inf
    values = extend_interval(quantity.values[0], ends)
    return Row(quantity.name, values, std_err, axis if quantity.is_time else TimeAxis())
